"""The time of a search by photo over many visits, beside that of recognizing the same photo.

    python -m benchmarks.search --model-dir DIR [--visits 100000] [--postgres]

The visits are invented, with random vectors and tiny crops. Ten of them show the face that is searched for.
"""

import argparse
import io
import statistics
import tempfile
import time
import timeit
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from benchmarks.realtime import head, row
from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Vectors
from facelearn.service.context import Context
from facelearn.service.history.search import face_in
from facelearn.service.store import schema
from tests.support.pictures import other_photo, portrait
from tests.support.running import in_process
from tests.support.servers import PostgresServer


def fill(context: Context, count: int, face: Vectors) -> None:
    vectors = unit(np.random.default_rng(0).normal(size=(count, len(face))))
    vectors[:: count // 10] = face
    for batch in np.array_split(np.arange(count), count // 5000 + 1):
        ids = [
            {"recognition_id": f"{number:036}", "serial": number + 1, "crop": number + 1, "vector": vectors[number]}
            for number in batch.tolist()
        ]
        visit = {
            "camera_id": "door",
            "score": 0,
            "confirmed": False,
            "ended": True,
            "crop_bytes": 1,
            "first_seen": time.time(),
            "last_seen": time.time(),
        }
        crop = {"track_id": "", "quality": 0.9, "box": Box(0, 0, 9, 9), "jpeg": b"x"}
        placed = {"space": context.front_end.space.id, "quality": 0.9, "is_placed": True, "dismissed": False}
        with context.database.write() as connection:
            connection.execute(insert(schema.recognitions), [visit | {"id": each["recognition_id"]} for each in ids])
            connection.execute(insert(schema.crops), [crop | each for each in ids])
            connection.execute(insert(schema.faces), [placed | each for each in ids])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model-dir", type=Path, required=True)
    parser.add_argument("--visits", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    with ExitStack() as held:
        url = held.enter_context(PostgresServer()).new_database() if given.postgres else None
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        api = held.enter_context(
            in_process(folder, front_end="deep", model_dir=given.model_dir, database_url=url, no_workers=True)
        )
        fill(api.context, given.visits, face_in(api.context, io.BytesIO(other_photo("hopper")), None).vector)
        if url:
            with api.context.database.write() as connection:
                connection.exec_driver_sql("ANALYZE")  # As its autovacuum would within a minute.

        def ask(path: str) -> dict:
            return api.post(path, files={"file": portrait("hopper")}).json()

        head("Request", "Median of 5 (s)", "Visits found")
        for path in ("/v1/recognize", "/v1/recognitions/search", "/v1/recognitions/search?known=false"):
            seconds = statistics.median(timeit.repeat(partial(ask, path), number=1, repeat=5))
            row(path, f"{seconds:.2f}", str(len(ask(path).get("items", []))))


if __name__ == "__main__":
    main()
