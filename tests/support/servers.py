"""Redis and PostgreSQL on loopback, and a link to either that can be cut."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.support.streams import free_port, program
from tests.support.waiting import until

PASSWORD = "marker-of-the-server"


def _accepts(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class _Server:
    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class RedisServer(_Server):
    """It stores nothing, so it starts empty each time."""

    def __init__(self):
        self._program, self.port = program("redis-server"), free_port()
        self.url = self.url_at(self.port)

    def url_at(self, port):
        return f"redis://:{PASSWORD}@127.0.0.1:{port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", PASSWORD]
        self._process = subprocess.Popen([self._program, *options], stdout=subprocess.DEVNULL)
        until(lambda: _accepts(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()


class PostgresServer(_Server):
    def __init__(self):
        found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
        self._bin = Path(found or pytest.skip("PostgreSQL is not installed")).parent
        self._folder, self.port = tempfile.mkdtemp(prefix="facelearn-postgres-"), free_port()
        self._databases = []
        self._options = {"cwd": self._folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._options["user"] = "nobody"
        initdb = [self._bin / "initdb", "-D", "data", "-U", "facelearn", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, check=True, **self._options)

    def url(self, database="postgres"):
        return f"postgresql://facelearn:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, encoding="UTF8", *, template="template0", is_kept=False):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            # Copying the files is what earlier versions do, and is quicker than logging each page.
            strategy = "STRATEGY FILE_COPY" if connection.info.server_version >= 150000 else ""
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template} ENCODING {encoding} {strategy}")
        if not is_kept:
            self._databases.append(name)
        return self.url(name)

    def drop_databases(self):
        """Each has hundreds of files, which are slow to delete once the system has written them to the disk."""
        while self._databases:
            with psycopg.connect(self.url(), autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {self._databases.pop()} WITH (FORCE)")

    def start(self):
        # The tests kill processes and not the machine, so the system's cache is durable enough.
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self._process = subprocess.Popen([self._bin / "postgres", *options], **self._options)
        is_ready = [self._bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        until(lambda: subprocess.run(is_ready, check=False).returncode == 0)

    def stop(self):
        """As a crash: it recovers from its log at the next start."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


class Link(_Server):
    """Passes connections on to a port, until it is stopped."""

    def __init__(self, target):
        self._target, self.port, self._sockets = target, free_port(), []
        self.is_dropping = False
        """Whether it loses what is sent, and tells neither end."""

    def start(self):
        self._sockets.append(socket.create_server(("127.0.0.1", self.port)))
        threading.Thread(target=self._accept, args=self._sockets[-1:], daemon=True).start()

    def stop(self):
        while self._sockets:
            with self._sockets.pop(0) as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.is_dropping:
                    sink.sendall(data)
