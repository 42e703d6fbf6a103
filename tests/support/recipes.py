"""A reader who follows a recipe of the manual: they run each block in a real shell, and compare what it prints."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psutil

from facelearn.models.artmap.kernels import warm_up
from tests.support.datasets import model_dir
from tests.support.running import FACELEARN, Api
from tests.support.waiting import until

PAGES = Path(__file__).parents[2] / "docs" / "start"
PATIENCE = 200
"""Seconds for one block. It only keeps a failure from hanging."""
PASSED_ON = ("FACELEARN_CAPTURE_PROCESSES", "HF_HUB_OFFLINE", "NUMBA_CACHE_DIR", "OPENBLAS_NUM_THREADS")
STAND_INS = ("systemctl", "loginctl")
"""They would change the machine that runs the tests, so they only note their arguments in the file `asked`."""
NOT_OURS = re.compile(r"://(?!127\.0\.0\.1:)|--host (?!127\.0\.0\.1\b)|:8000\b|--port\b|\b(pip install|sudo|crontab)\b")
"""What no block may still hold when it runs: another host, the default port, a download or a change to the machine."""
VARYING = {r"[0-9a-f]{8}-?…": r"[0-9a-f-]+", r"…": r".*?", r"[+-]\d\d:\d\d": r"[+-]\d\d:\d\d", r"\d+": r"\d+"}
"""What stands on a page, and what a command may print in its place: ids, omissions, offsets and numbers."""


@dataclass
class Block:
    language: str
    code: str
    shown: str = ""
    """The output that the page shows under it."""


def blocks_of(page):
    """Every fenced block. One marked `text` is the output of the block before it."""
    text, blocks = page.read_text(encoding="utf-8"), []
    fenced = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    assert 2 * len(fenced) == len(re.findall("```|~~~", text)), f"{page.name} has a block that cannot be read"
    assert "\n\n    " not in re.sub("```.*?```", "", text, flags=re.S), f"{page.name} has a block without a fence"
    for language, code in fenced:
        if language == "text":
            assert not blocks[-1].shown, f"This is the output of no command: {code}"
            blocks[-1].shown = code
        else:
            blocks.append(Block(language, code))
    return blocks


def is_shown_in(printed, shown):
    """Whether the output holds what the page shows in one piece, whatever its spacing, ids and numbers."""
    parts = re.split(f"({'|'.join(VARYING)})", " ".join(shown.replace("\n…\n", "…").split()))
    pattern = "".join(
        next((printable for written, printable in VARYING.items() if re.fullmatch(written, part)), re.escape(part))
        for part in parts
    )
    return re.search(pattern, " ".join(printed.split())) is not None


def zone_at_midday():
    """A time zone in which no day ends while a test runs. These zones' names have the opposite sign."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


class Terminal:
    """One shell, which keeps its folder, variables and functions from block to block. It ends when a command fails."""

    def __init__(self, folder, environment):
        folder.mkdir()
        self._script, self._typed, self._output, self._done = (folder / n for n in ("script", "in", "out", "done"))
        self._shell = subprocess.Popen(
            ["/bin/sh", "-e"],
            stdin=subprocess.PIPE,
            text=True,
            cwd=environment["HOME"],
            env=environment,
            start_new_session=True,
        )

    def enter(self, code, typed=""):
        self._script.write_text(code, encoding="utf-8")
        self._typed.write_text(typed)
        self._output.write_text("")
        self._done.unlink(missing_ok=True)
        files = (shlex.quote(str(path)) for path in (self._script, self._typed, self._output, self._done))
        print(". {} < {} > {} 2>&1; : > {}".format(*files), file=self._shell.stdin, flush=True)

    @property
    def printed(self):
        has_failed = self._shell.poll() is not None
        printed = self._output.read_text(encoding="utf-8", errors="replace")
        assert not has_failed, f"This failed:\n{self._script.read_text(encoding='utf-8')}\n{printed}"
        return printed

    def wait(self):
        until(lambda: self._done.exists() or self._shell.poll() is not None, PATIENCE)
        return self.printed

    def press_ctrl_c(self):
        """Interrupts the command, and waits until it has ended. The shell must have been told to `trap` that."""
        os.killpg(self._shell.pid, signal.SIGINT)
        self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Kills what the shell still runs. The shell collects those processes, and ends with its input."""
        if self._shell.poll() is None:
            for command in psutil.Process(self._shell.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    command.kill()
        self._shell.communicate()


class Reader(ExitStack):
    """Takes a page's blocks in their order. Leaving it fails if a block is left over."""

    def __init__(self, page, folder):
        super().__init__()
        warm_up()
        self._blocks, self._folder, self._terminals = blocks_of(PAGES / page), folder, 0
        self.home, self.asked, stand_ins = folder / "home", folder / "asked", folder / "bin"
        self.faces, self.zone = self.home / "faces", zone_at_midday()
        self.home.mkdir()
        stand_ins.mkdir()
        for name in STAND_INS:
            (stand_ins / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {shlex.quote(str(self.asked))}\n')
            (stand_ins / name).chmod(0o755)
        self._environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ} | {
            "HOME": str(self.home),
            "PATH": f"{stand_ins}:/usr/bin:/bin",
            "TZ": self.zone,
            "FACELEARN_PORT": "0",
            "FACELEARN_MODEL_DIR": str(model_dir()),
        }
        self.own = {"192.0.2.10": "127.0.0.1", "/home/grace": str(self.home), "Europe/Oslo": self.zone}
        """What the page tells its reader to replace, and with what."""
        self._terminal = self.new_terminal()

    def new_terminal(self):
        self._terminals += 1
        return self.enter_context(Terminal(self._folder / f"terminal-{self._terminals}", self._environment))

    def take(self, words, language="sh"):
        """The next block, which must hold these words, with the reader's own addresses and ids in it."""
        assert self._blocks, f"The page ends before {words!r}."
        block = self._blocks.pop(0)
        assert (block.language, words in block.code) == (language, True), f"Expected {words!r}:\n{block.code}"
        code = self._made_own(block.code)
        assert not NOT_OURS.search(code), f"This must not run as it stands:\n{code}"
        return Block(language, code, block.shown)

    def run(self, words, typed=""):
        """Runs the next block, checks its output against the page's, and returns that output."""
        block = self.take(words)
        self._terminal.enter(block.code, typed)
        return self._compared(self._terminal.wait(), block)

    def install(self, package):
        """Links the facelearn under test into a new environment, since .ci/run covers what pip would do."""
        self.own["python3 -m venv"] = f"{shlex.quote(sys.executable)} -m venv --without-pip"
        self.own[f"~/faces/env/bin/pip install {package}\n"] = f"ln -s {shlex.quote(str(FACELEARN))} ~/faces/env/bin\n"
        self.run("pip install")

    def serve(self, block):
        """Runs a block in a terminal of its own. Returns that terminal and a client, once the service is ready."""
        terminal, data = self.new_terminal(), self.home / ".facelearn"
        terminal.enter(f"trap : INT\n{block.code}")
        until(lambda: "Ready." in terminal.printed and "The key is in" in terminal.printed, PATIENCE)
        url, key = ((data / name).read_text().strip() for name in ("url", "api-key"))
        self.own["http://192.0.2.10:8000"] = url
        # The log and the greeting come from different threads, in either order.
        for line in block.shown.splitlines():
            until(lambda line=line: is_shown_in(terminal.printed, self._made_own(line)), 10)
        api = self.enter_context(Api(url, key))
        api.wait_until_ready()
        until(lambda: {"capture", "learn", "match"} <= {w["kind"] for w in api.get("/v1/status").json()["workers"]})
        return terminal, api

    def _made_own(self, text):
        longest_first = sorted(self.own, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda found: self.own[found[0]], text)

    def _compared(self, printed, block):
        shown = self._made_own(block.shown)
        assert is_shown_in(printed, shown), f"{block.code}\nThe page shows:\n{shown}\nIt printed:\n{printed}"
        return printed

    def __exit__(self, kind, *details):
        super().__exit__(kind, *details)
        assert kind or not self._blocks, f"No test runs this block:\n{self._blocks[0].code}"
