"""The commands on a data folder or a database that takes no write."""

import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager

import psycopg
import pytest

from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.opening import open_context
from facelearn.service.cli.drafts import draft_folder
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings
from facelearn.service.store.dialects.sqlite import Sqlite
from tests.support.running import FACELEARN, cli

BOUND_BY_MODES = """
import ctypes, os, sys
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
assert os.geteuid() or ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_ROOM = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
os.execv(sys.argv[1], sys.argv[1:])
"""
ADD_A_KEY = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("INSERT INTO keys (id, name, role, digest, created_at) VALUES ('k', 'Last', 'viewer', 'd', 0)")
connection.close() if sys.argv[2] == "stopped" else os._exit(0)
"""
KILLED_WITH_A_DRAFT = """
import os, pathlib, sys
from facelearn.service.cli.drafts import draft_folder
with draft_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "backup").write_text("faces")
    os._exit(9)
"""


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=200)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def names_in(backup, table):
    with zipfile.ZipFile(backup) as archive:
        return [json.loads(line)["name"] for line in archive.read(f"{table}.jsonl").splitlines()]


@pytest.fixture
def data(new_sqlite_store, tmp_path):
    new_sqlite_store(tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.slow
@pytest.mark.parametrize("state", ["stopped", "killed", "killed, and without its -shm file"])
def test_a_read_only_folder_is_backed_up_with_its_last_commit(data, out, state):
    python(ADD_A_KEY, data / "facelearn.db", state)
    if "without" in state:
        (data / "facelearn.db-shm").unlink()
    assert (data / "facelearn.db-wal").exists() == (state != "stopped")
    with read_only(data):
        result = python(BOUND_BY_MODES, FACELEARN, "backup", out / "backup.zip")
    assert result.returncode == 0, result.stderr
    assert "(Permission denied). The backup goes on, but the audit lacks its entry: store.backup" in result.stderr
    assert names_in(out / "backup.zip", "keys") == ["Last"]
    assert list(out.iterdir()) == [out / "backup.zip"]


def test_a_store_that_can_be_read_is_not_copied(data, out):
    with closing(Sqlite(data / "facelearn.db")) as database, database.readable(out):
        assert list(out.iterdir()) == []


def test_a_copy_is_not_trusted_if_the_store_changes_meanwhile(data, out, monkeypatch):
    def copy_and_change(source, target, copy=shutil.copyfile):
        copy(source, target)
        python(ADD_A_KEY, source, "killed")

    monkeypatch.setattr(Sqlite, "_can_be_read", lambda _: False)
    monkeypatch.setattr(shutil, "copyfile", copy_and_change)
    with pytest.raises(Refusal, match="changed while"), Sqlite(data / "facelearn.db").readable(out):
        pass


@pytest.mark.slow
def test_a_file_that_is_no_database_is_not_blamed_on_the_disk(data, out):
    (data / "facelearn.db").write_text("Not a database. " * 100)
    assert cli("backup", out / "backup.zip").stderr.endswith("facelearn.db: file is not a database.\n")


@pytest.mark.slow
def test_a_read_only_postgresql_is_backed_up_and_refuses_a_start_by_name(new_postgres_store, out):
    url = new_postgres_store()
    assert cli("keys", "add", "Last", "--database-url", url).returncode == 0
    with psycopg.connect(url) as connection:
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET default_transaction_read_only = on")
    result = cli("backup", out / "backup.zip", "--database-url", url)
    assert "read-only transaction. The backup goes on" in result.stderr
    assert names_in(out / "backup.zip", "keys") == ["Last"]
    with pytest.raises(Refusal, match=r"Cannot write to the PostgreSQL database: .* read-only transaction"):
        open_context(Settings(database_url=url))


@pytest.mark.slow
@pytest.mark.parametrize("state", ["stopped", "killed"])
def test_a_start_without_room_names_the_cause(data, state):
    python(ADD_A_KEY, data / "facelearn.db", state)
    result = python(WITHOUT_ROOM, FACELEARN, "serve", "--port", "0", "--api-key", "key")
    assert result.returncode == 1
    assert result.stderr.endswith("facelearn.db: disk I/O error (File too large).\n"), result.stderr


@pytest.mark.slow
def test_a_backup_without_room_names_where_it_is_lacking_and_keeps_the_last_one(data, out):
    (out / "backup.zip").write_text("The last one.")
    assert (
        f"to {out}, to read it there: File too" in python(WITHOUT_ROOM, FACELEARN, "backup", out / "backup.zip").stderr
    )
    with closing(Sqlite(data / "facelearn.db")) as running:
        running.upgrade()
        assert "backup.zip: File too large" in python(WITHOUT_ROOM, FACELEARN, "backup", out / "backup.zip").stderr
    assert [file.read_text() for file in out.iterdir()] == ["The last one."]


@pytest.mark.slow
def test_a_first_start_without_room_names_its_file_and_leaves_no_draft(tmp_path):
    result = python(WITHOUT_ROOM, FACELEARN, "serve", "--port", "0")
    assert result.stderr.endswith("api-key: File too large.\n"), result.stderr
    assert list((tmp_path / "data").iterdir()) == []


def test_the_key_file_is_for_its_owner_alone(data):
    key = DataFolder(data).make_key()
    assert ((data / "api-key").stat().st_mode & 0o077, DataFolder(data).stored_key()) == (0, key)


@pytest.mark.slow
def test_a_backup_clears_a_killed_ones_draft_and_spares_a_living_ones_and_other_folders(data, out):
    (out / "facelearn-draft-of-mine").mkdir()
    with draft_folder(out) as living:
        assert living.stat().st_mode & 0o077 == 0
        python(KILLED_WITH_A_DRAFT, out)
        assert len(list(out.glob("*/backup"))) == 1
        assert cli("backup", out / "backup.zip").returncode == 0
        assert (living.exists(), list(out.glob("*/backup"))) == (True, [])
    assert sorted(path.name for path in out.iterdir()) == ["backup.zip", "facelearn-draft-of-mine"]
