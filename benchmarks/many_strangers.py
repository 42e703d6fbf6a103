"""Whether listing, grouping and housekeeping slow down as strangers' visits pile up.

    python -m benchmarks.many_strangers --model-dir DIR [--visits 20000 200000] [--each 4] [--postgres]

The visits are invented, with random vectors and tiny crops. They lie evenly in the last six days, at ten cameras.
"""

import argparse
import gc
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from benchmarks.realtime import head, row
from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Vectors
from facelearn.service.context import Context
from facelearn.service.history.grouping import Grouping
from facelearn.service.store import retention, schema
from facelearn.service.store.retention import DAY
from facelearn.service.workers.housekeeping import Housekeeper
from tests.support.crowds import stored_face
from tests.support.running import Api, in_process
from tests.support.servers import PostgresServer

SPAN, REPEATS = 6 * DAY, 41


def fill(context: Context, count: int, each: int) -> Vectors:
    """Returns the strangers' faces, of which each has so many visits."""
    random, space, now = np.random.default_rng(0), context.front_end.space, time.time()
    strangers = unit(random.normal(size=(count // each, space.dimensions)))
    for batch in np.array_split(np.arange(count), count // 5000 + 1):
        rows = []
        for number in batch.tolist():
            id, at, who = f"{number:036}", now - 3600 - SPAN * (1 - number / count), number % len(strangers)
            visit = {"id": id, "camera_id": f"door {number % 10}", "first_seen": at, "last_seen": at + 2, "score": 0}
            crop = {"recognition_id": id, "track_id": "", "box": Box(0, 0, 9, 9), "jpeg": b"x"}
            face = {"crop": number - count, "stranger_id": f"{who:036}", "vector": strangers[who], "space": space.id}
            states = {"confirmed": False, "ended": True, "is_placed": True, "dismissed": False}
            rows.append(visit | crop | face | states | {"serial": number - count, "quality": 0.9, "crop_bytes": 1})
        with context.database.write() as connection:
            for table in (schema.recognitions, schema.crops, schema.faces):
                connection.execute(insert(table), rows)
    return strangers


def median(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    return statistics.median(timeit.repeat(work, setup=before, number=1, repeat=REPEATS))


def longest_wait(context: Context, work: Callable[[], object]) -> float:
    """For a camera that asks for its turn to write every 10 ms, while another thread works."""
    waits = []
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        while not working.done():
            asked = time.perf_counter()
            with context.database.write("door 0"):
                waits.append(time.perf_counter() - asked)
            time.sleep(0.01)
        working.result()
    return max(waits)


def measure(api: Api, count: int, each: int) -> dict[str, float]:
    context, figures = api.context, {}
    gc.freeze()  # As `facelearn serve` does.
    strangers = iter(fill(context, count, each))
    grouping, housekeeper = Grouping(context), Housekeeper(context)
    while grouping.step() or not housekeeper.tidy(time.time()):
        pass
    if context.settings.database_url:
        with context.database.write() as connection:
            connection.exec_driver_sql("ANALYZE")  # As its autovacuum would within a minute.

    def one_returns() -> None:
        stored_face(context, 0, time.time(), camera=f"gate {time.time()}", vector=next(strangers))

    def start_and_work() -> None:
        restarted = Grouping(context)
        for _ in range(REPEATS):
            one_returns()
            restarted.step()
            api.items("/v1/strangers")
        retention.enforce(context.database, context.settings, time.time() + DAY + SPAN * 2000 / count)

    for query in ("", "?min_visits=2", "?camera_id=door 3", "?dismissed=true"):
        figures[f"`/v1/strangers{query}`"] = median(partial(api.get, f"/v1/strangers{query}"))
    figures["Housekeeping with nothing to do"] = median(lambda: housekeeper.tidy(time.time()))
    figures["Grouping one face"] = median(grouping.step, before=one_returns)
    figures["A camera's longest wait to write"] = longest_wait(context, start_and_work)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model-dir", type=Path, required=True)
    parser.add_argument("--visits", type=int, nargs=2, default=[20_000, 200_000])
    parser.add_argument("--each", type=int, default=4, help="visits of each stranger")
    parser.add_argument("--postgres", action="store_true")
    given, results = parser.parse_args(), []
    for count in given.visits:
        with ExitStack() as held:
            url = held.enter_context(PostgresServer()).new_database() if given.postgres else None
            folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
            settings = {"front_end": "deep", "model_dir": given.model_dir, "database_url": url, "no_workers": True}
            results.append(measure(held.enter_context(in_process(folder, **settings)), count, given.each))
    head("Milliseconds", *(f"{count:,} visits" for count in given.visits), "Ratio")
    for name in results[0]:
        few, many = (figures[name] for figures in results)
        row(name, f"{1000 * few:.1f}", f"{1000 * many:.1f}", f"{many / few:.1f}")


if __name__ == "__main__":
    main()
