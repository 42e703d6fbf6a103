"""Heavy uploads, and stopping in the middle of work."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image

from facelearn.pipeline.media.weighing import weight_of
from facelearn.service.api.http import workshop
from tests.support.pictures import clip, frames, portrait, saved
from tests.support.running import problem
from tests.support.uploads import LIMITS
from tests.support.waiting import until


def test_an_upload_weighs_its_pixels_and_not_its_bytes():
    files = saved(Image.new("1", (6000, 5000)), "PNG"), portrait("hopper"), clip(frames("hopper")[:2]), b"junk"
    large, small, video, junk = (weight_of(io.BytesIO(file), LIMITS, may_be_clip=True) for file in files)
    assert (large, small, junk) == (30_000_000, 512 * 600, 0)
    assert video > workshop.SMALL


def test_heavy_work_takes_turns_and_small_work_passes_it(monkeypatch):
    monkeypatch.setenv("FACELEARN_CORES", "8")
    shop, may_end, running, most = workshop.Workshop(LIMITS, threading.Event()), threading.Event(), [], []

    def heavy():
        running.append(1)
        may_end.wait(60)
        most.append(len(running))
        running.pop()

    async def together():
        waiting = [asyncio.ensure_future(shop.run(60_000_000, heavy)) for _ in range(4)]
        assert [await shop.run(10**6, lambda: "done", is_enrollment=kind) for kind in (False, True)] == ["done"] * 2
        await asyncio.sleep(0.05)
        may_end.set()
        await asyncio.gather(*waiting)

    asyncio.run(together())
    shop.close()
    assert most == [1] * 4


def test_sigterm_during_a_clip_ends_cleanly_and_stores_nothing(launch, start):
    service = launch("--max-clip-frames", "3000")
    process, video = psutil.Process(service.process.pid), clip(frames("hopper") * 30)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(service.api.offer, "Grace", video)
        until(lambda: any(os.getpriority(os.PRIO_PROCESS, each.id) > process.nice() + 10 for each in process.threads()))
        time.sleep(0.5)
        service.process.terminate()
        assert "stopping" in problem(reply.result(), 503)
    assert service.process.wait(30) == 0, service.log
    assert start().items("/v1/people") == []


@pytest.mark.slow
def test_sigterm_during_a_backup_leaves_no_copy(start, tmp_path):
    start(no_workers=True)
    (folder := tmp_path / "backups").mkdir()
    script = (
        "import time; from facelearn.service import cli; from facelearn.service.store import backups; "
        "backups.write_backup = lambda _, out: (out.write(b'faces'), time.sleep(60)); cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, "backup", folder / "backup.zip"]) as backup:
        until(lambda: list(folder.glob("*/*")))
        backup.terminate()
    assert (backup.returncode, list(folder.iterdir())) == (128 + signal.SIGTERM, [])
