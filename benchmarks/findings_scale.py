"""What the gallery's check costs at 100,000 people, and what it does to decisions in the same process.

    python -m benchmarks.findings_scale DATA --model-dir DIR [--people 100000] [--cache DIR]

The people are invented, as in `benchmarks.gallery`. One in five also has a look that is unlike their others, and one in
a thousand has a sample of the next person. Decisions are timed in turns with the check running and stopped.
"""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import bindparam, update

from benchmarks.gallery import FRAMES, fill, invented, milliseconds, views
from benchmarks.realtime import head, row
from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Vectors
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.recognition.findings import FindingKind
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.service.api.v1.findings import list_findings
from facelearn.service.app.opening import open_context
from facelearn.service.context import Context
from facelearn.service.gallery.recognizing import serving_recognizer
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.settings import Settings
from facelearn.service.store import changes, schema
from facelearn.service.store.pages import Paging
from facelearn.service.workers.checker import LOOK_EVERY, Checker

ODD_EVERY, PLANTED_EVERY = 5, 1000
TURN, PAUSE = 5.0, 0.02
"""Seconds: of one turn, and between two decisions."""


def spoil(context: Context, people: Vectors, rng: np.random.Generator) -> set[int]:
    """Returns the labels of those who have a planted sample."""
    odd, planted = np.arange(0, len(people), ODD_EVERY), np.arange(1, len(people) - 1, PLANTED_EVERY)
    strangers = unit(rng.multivariate_normal(people.mean(axis=0), np.cov(people.T), len(odd)))
    vectors = np.vstack([views(unit(0.6 * people[odd] + strangers), 1, rng), views(people[planted + 1], 1, rng)])[:, 0]
    rows = [{"who": int(n) + 1, "new": vector} for n, vector in zip([*odd, *planted], vectors, strict=True)]
    query = update(schema.samples).where(schema.samples.c.label == bindparam("who"), schema.samples.c.digest == "0")
    with context.database.write() as connection:
        connection.execute(query.values(vector=bindparam("new")), rows)
        ModelSnapshot.empty(connection).save(connection, context.front_end.space, 0)  # Or it counts as not yet built.
    return set((planted + 1).tolist())


def decisions(context: Context, people: Vectors, rng: np.random.Generator) -> list[float]:
    recognizer, times, end = serving_recognizer(context), [], time.monotonic() + TURN
    while time.monotonic() < end:
        track = unit(people[rng.integers(len(people))] + 0.3 * unit(rng.standard_normal((FRAMES, people.shape[1]))))
        times.append(milliseconds(partial(recognizer.decide, track, [0.9] * FRAMES)))
        time.sleep(PAUSE)
    return times


def measure(context: Context, people: Vectors, rng: np.random.Generator) -> None:
    planted, process, ask = spoil(context, people, rng), psutil.Process(), partial(list_findings, context, Paging(100))
    decisions(context, people, rng)
    before, most, running = process.memory_info().rss, 0, 0.0
    alone, beside, replies = list[float](), list[float](), list[float]()
    while not ask().complete:
        alone += decisions(context, people, rng)
        (checker := Checker(context)).thread.start()
        time.sleep(LOOK_EVERY)
        began = time.monotonic()
        beside += decisions(context, people, rng)
        replies.append(milliseconds(ask))
        checker.stopping.set()
        checker.thread.join()
        running, most = running + time.monotonic() - began, max(most, process.memory_info().rss)

    def change(label: int) -> float:
        with context.database.write() as connection:
            changes.note_samples(connection, [label])
        return milliseconds(ask)

    found, _ = context.inspection.findings()
    misplaced = [each for each in found if each.kind == FindingKind.MISPLACED_SAMPLE and each.other]
    right = sum(each.label in planted and each.other == each.label + 1 for each in misplaced)
    head("", f"{len(people):,} people")
    row("The first round (s)", f"{running:.0f}")
    row("More memory (MB)", f"{(most - before) / 1e6:.0f}")
    for title, share in (("median", 50), ("95th percentile", 95)):
        without, with_it = np.percentile(alone, share), np.percentile(beside, share)
        row(f"A decision, {title}: stopped; running; ratio", f"{without:.2f}; {with_it:.2f}; {with_it / without:.2f}")
    row("A reply during that round: median; longest (ms)", f"{np.median(replies):.0f}; {max(replies):.0f}")
    row("A reply afterwards (ms)", f"{np.median([milliseconds(ask) for _ in range(21)]):.0f}")
    row("A reply after a change, checked (ms)", f"{np.median([change(label) for label in range(1, 22)]):.0f}")
    row("Planted samples; found", f"{len(planted)}; {right}")
    row("Other samples given to somebody else", str(len(misplaced) - right))
    for kind in (FindingKind.SAME_FACE, FindingKind.LOOKALIKES):
        row(f"`{kind}`", str(sum(each.kind == kind for each in found)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model-dir", type=Path, required=True)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--cache", type=Path, help="a folder that keeps vectors between runs")
    given, rng = parser.parse_args(), np.random.default_rng(0)
    sys.setswitchinterval(0.0005)  # As the service does.
    front_end, photos = load_front_end("deep", model_dir=given.model_dir), sorted(given.data.glob("lfw/strangers/*/*"))
    people = invented(front_end, photos, given.cache, given.people)
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(data_dir=Path(scratch), front_end="deep", model_dir=given.model_dir)
        fill(settings, people, Shot(Crop(b"", Box(0, 0, 1, 1)), people[0], 1), rng)
        with closing(open_context(settings)) as context:
            measure(context, people, rng)


if __name__ == "__main__":
    main()
