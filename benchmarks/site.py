"""Replays recorded track reports as those of a large site, through real Redis, PostgreSQL and match workers.

    python -m benchmarks.site DATA --model-dir DIR [--cameras 1000] [--workers 1 2] [--seconds 30]

DATA holds `signers`. One clip of each is tracked once. A tenth of the cameras then show one of those at any time,
three times over, before the turn passes to another camera. One signer is not enrolled.
"""

import argparse
import heapq
import random
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from benchmarks.accuracy_data import frames
from benchmarks.realtime import head, row
from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.app.opening import open_context
from facelearn.service.bus.messages import FACES, CameraReport, faces_of
from facelearn.service.context import Context
from facelearn.service.settings import Settings
from facelearn.service.store import cameras, schema
from tests.support.cluster import Cluster
from tests.support.servers import PostgresServer, RedisServer
from tests.support.waiting import until

Recorded = list[tuple[float, list[TrackReport]]]
REPEATS, POLL_SECONDS = 3, 0.05


def recorded(front_end: FrontEnd, clip: Path) -> Recorded:
    watcher, images = TrackReporter(front_end, min_face=48), list(frames(clip, 3)) * REPEATS
    messages = [(n / 10, watcher.see(image, n / 10)) for n, image in enumerate(images)]
    return [each for each in [*messages, (len(images) / 10, watcher.end(np.inf))] if each[1]]


def schedule(
    visits: list[Recorded], ids: list[str], seconds: float
) -> Iterator[tuple[float, str, float, list[TrackReport]]]:
    """When, on which camera, since when, and what."""

    def place(own: list[str], chance: random.Random) -> Iterator[tuple[float, str, float, list[TrackReport]]]:
        began = chance.uniform(0, 8)
        for turn in count():
            if began > seconds:
                return
            visit = chance.choice(visits)
            yield from ((began + at, own[turn % len(own)], began, reports) for at, reports in visit)
            began += visit[-1][0]

    places = [place(ids[first : first + 10], random.Random(first)) for first in range(0, len(ids), 10)]
    return heapq.merge(*places, key=lambda each: each[0])


def replay(context: Context, visits: list[Recorded], ids: list[str], seconds: float) -> tuple[list[float], int, int]:
    """Each message's delay until it is stored and leaves Redis; how many were displaced; and the tracks that ended."""
    redis, waiting, delays = context.bus._redis, {f"facelearn:{each.name}": [] for each in FACES}, []
    lock, is_sending, displaced, ended = threading.Lock(), True, 0, 0

    def watch() -> None:
        while is_sending or any(waiting.values()):
            time.sleep(POLL_SECONDS)
            with lock, redis.pipeline() as pipeline:
                for key in waiting:
                    pipeline.xlen(key)
                for times, left in zip(waiting.values(), pipeline.execute(), strict=True):
                    delays.extend(time.time() - times.pop(0) for _ in range(len(times) - left))

    (watcher := threading.Thread(target=watch)).start()
    start = time.time()
    for sequence, (at, id, began, reports) in enumerate(schedule(visits, ids, seconds)):
        time.sleep(max(start + at - time.time(), 0))
        shift = start + began
        moved = [
            replace(r, track_id=f"{r.track_id} {shift}", first_seen=r.first_seen + shift, last_seen=r.last_seen + shift)
            for r in reports
        ]
        with lock:
            displaced += context.bus.put(faces_of(id), CameraReport(id, sequence, context.front_end.space.id, moved))
            waiting[f"facelearn:{faces_of(id).name}"].append(start + at)
        ended += reports[0].ended
    is_sending = False
    watcher.join()
    return delays, displaced, ended


def run(given: argparse.Namespace, postgres: PostgresServer, visits: list[Recorded], workers: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, RedisServer() as redis:
        options = {
            "database_url": postgres.new_database(),
            "redis_url": redis.url,
            "model_dir": given.model_dir.absolute(),
        }
        with (
            closing(open_context(Settings(data_dir=Path(scratch), front_end="deep", **options))) as context,
            Cluster(Path(scratch), **options) as cluster,
        ):
            for kind in ("api", "learn", *["match"] * workers):
                cluster.run(kind)
            cluster.wait_for_all()
            for person in sorted(given.data.glob("signers/*/"))[1:]:
                cluster.api.enroll(person.name, min(person.iterdir()).read_bytes())
            with context.database.write() as connection:
                setup = cameras.CameraSetup("camera", Address("unwatched"))
                ids = [cameras.add(connection, setup).id for _ in range(given.cameras)]
            began, (delays, displaced, shown) = time.time(), replay(context, visits, ids, given.seconds)
            rate, total = len(delays) / (time.time() - began), len(delays) - displaced
            handled = until(lambda: sum(each := [w["handled"] for w in cluster.workers("match")]) >= total and each)
            with context.database.read() as connection:
                stored = connection.scalar(select(func.count()).select_from(schema.recognitions))
            spread = (f"{value:.2f}" for value in np.percentile(delays, (50, 95, 100)))
            shares = ", ".join(f"{each / sum(handled):.0%}" for each in handled)
            row(workers, len(delays), f"{rate:.0f}", *spread, displaced, f"{stored} of {shown}", shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model-dir", type=Path, required=True)
    parser.add_argument("--cameras", type=int, default=1000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=30)
    given = parser.parse_args()
    front_end = load_front_end("deep", model_dir=given.model_dir)
    visits = [recorded(front_end, max(person.iterdir())) for person in sorted(given.data.glob("signers/*/"))]
    delay = "Median delay (s)", "95% (s)", "Slowest (s)"
    head("Match workers", "Messages", "A second", *delay, "Lost", "Visits stored", "Shares")
    with PostgresServer() as postgres:
        for workers in given.workers:
            run(given, postgres, visits, workers)


if __name__ == "__main__":
    main()
