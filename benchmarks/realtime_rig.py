"""A real `facelearn serve` that knows the signers, a real RTSP server, and the means to measure them."""

import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

import av
import psutil

from benchmarks.realtime_footage import RATE, Footage, Visit
from benchmarks.service import started
from tests.support.running import FACELEARN, KEY, Api, name_in
from tests.support.streams import RtspServer

SETTLE_SECONDS = 7.0
POLL_SECONDS = 0.025
GRACE_SECONDS = 1.5
"""After a visit's end, in which its name still counts."""


@dataclass(frozen=True)
class Service:
    api: Api
    process: psutil.Process
    rtsp: RtspServer

    def cpu(self, seconds: float) -> float:
        """In cores, over the next seconds."""
        before, began = sum(self.process.cpu_times()[:2]), time.monotonic()
        time.sleep(seconds)
        return float(sum(self.process.cpu_times()[:2]) - before) / (time.monotonic() - began)

    @property
    def memory(self) -> float:
        return float(self.process.memory_info().rss / 1e6)

    @contextmanager
    def cameras(self, film: Path, count: int = 1, *, watch: Path | None = None, **settings: bool) -> Iterator[str]:
        """Each has a connection of its own to the one address, which is returned."""
        path = f"open/{film.stem}"
        publishers = [self.rtsp.publish(f"open/{each.stem}", each) for each in (film, watch) if each]
        options = {"watch_url": watch and self.rtsp.url(f"open/{watch.stem}"), **settings}
        ids = [self.api.add_camera(self.rtsp.url(path), f"camera {number}", **options) for number in range(count)]
        for id in ids:
            self.api.camera_when(id, "online")
        time.sleep(SETTLE_SECONDS)
        yield self.rtsp.url(path)
        for id in ids:
            self.api.delete(f"/v1/cameras/{id}")
        for publisher in publishers:
            publisher.kill()
        time.sleep(1)


@contextmanager
def serving(front_end: str, model_dir: Path | None, footage: Footage) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as scratch, RtspServer(Path(scratch)) as rtsp:
        options = ["--data-dir", Path(scratch, "data"), "--api-key", KEY, "--front-end", front_end]
        options += ["--capture-processes", "0"]  # So that one process has all the CPU time and the memory.
        options += ["--model-dir", model_dir] if model_dir else []
        with started([FACELEARN, "serve", *options]) as (api, process, _):
            enrollments = [api.enroll(name, clip.read_bytes()) for name, clip in footage.enrollment.items()]
            for enrollment in enrollments:
                api.reached(enrollment, "optimized")
            yield Service(api, process, rtsp)


def decoding_alone(film: Path) -> float:
    """In cores."""
    began = time.thread_time()
    with av.open(film) as container:
        container.streams.video[0].codec_context.thread_count = 1
        frames = sum(1 for _ in container.decode(video=0))
    return (time.thread_time() - began) / (frames / RATE)


def delays(api: Api, url: str, film: Path, visits: Sequence[Visit], count: int) -> list[list[float]]:
    """For each of the next visits, and each camera that named it: the seconds from its first frame to the name.

    The first frame is timed by a reader of its own, so that a backlog anywhere in the service counts.
    """
    with av.open(film) as container:
        tails = [bytes(packet)[-32:] for packet in container.demux(video=0) if packet.size]
    firsts = {tails[round(visit.start * RATE)]: visit for visit in visits}
    begun: list[tuple[Visit, float, dict[str, float]]] = []

    def listen() -> None:
        with av.open(url, options={"rtsp_transport": "tcp", "probesize": "32"}, timeout=30) as stream:
            opened = time.time()
            for packet in stream.demux(video=0):
                # What was read while the stream was being opened comes late.
                if (visit := firsts.get(bytes(packet)[-32:])) and time.time() > opened + 0.5:
                    begun.append((visit, time.time(), {}))
                    if len(begun) == count:
                        time.sleep(visit.end - visit.start + GRACE_SECONDS)
                        return

    cameras = {camera["id"] for camera in api.items("/v1/cameras")}
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    while listener.is_alive():
        time.sleep(POLL_SECONDS * len(cameras) ** 0.5)
        for visit, began, named in begun[-1:]:
            if len(named) < len(cameras) and time.time() < began + visit.end - visit.start + GRACE_SECONDS:
                since = datetime.fromtimestamp(began).astimezone().isoformat()
                for recognition in api.items("/v1/recognitions", since=since):
                    if name_in(recognition) == visit.name and recognition["camera_id"] in cameras:
                        named.setdefault(recognition["camera_id"], time.time() - began)
    if len(begun) < count:
        raise SystemExit("The stream ended before its visits did.")
    return [list(named.values()) for _, _, named in begun]


CROWD = 800
"""People enrolled beforehand. With few, an update is over before the next enrollment has been examined."""


@contextmanager
def swarming(api: Api, people: Sequence[Path]) -> Iterator[list[bool]]:
    """Keeps enrollments queued for ADNPSO. Gives, ten times a second, whether one was learned and not yet optimized."""
    busy: list[bool] = []
    done, unknown = threading.Event(), iter(people)

    def offer(person: Path) -> list[str]:
        reply = api.offer(person.name, *(photo.read_bytes() for photo in sorted(person.iterdir())))
        return [reply.json()["id"]] if reply.is_success else []

    def enroll() -> None:
        waiting: list[str] = []
        while not done.wait(0.1):
            statuses = {id: api.get(f"/v1/enrollments/{id}").json()["status"] for id in waiting}
            busy.append("learned" in statuses.values())
            waiting = [id for id, status in statuses.items() if status in ("queued", "learned")]
            if len(waiting) < 4:
                waiting += offer(next(unknown))

    for person in islice(unknown, CROWD):
        offer(person)
    thread = threading.Thread(target=enroll, daemon=True)
    thread.start()
    yield busy
    done.set()
    thread.join()
