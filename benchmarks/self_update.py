"""What learning from use gains on Pointing'04, through the real tracker, match worker, store and learn worker.

python -m benchmarks.self_update DATA [--front-end deep --model-dir MODELS] [--cache DIR] [--plot FILE]

Each seed enrolls 8 people from one frontal photo of series 1. Series 1 is then replayed as unlabelled visits of those
and of 4 strangers, with tracks that swap people among them. Series 2, at every pose up to 60°, tests the 8 and the 3
other strangers.
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from itertools import count, pairwise, permutations, product
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from sqlalchemy import select

from benchmarks.accuracy_data import Pointing, photo
from benchmarks.accuracy_faults import FAULTS
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.service.bus.codec import decode, encode
from facelearn.service.bus.messages import CameraReport
from facelearn.service.store import schema
from facelearn.service.workers.match import MatchWorker
from tests.support.running import in_process
from tests.support.waiting import until

TILTS, PANS = (-60, -30, -15, 0, 15, 30, 60), tuple(range(-60, 61, 15))
ENROLLED, REPLAYED_STRANGERS, ROUNDS, SWAPS = 8, 4, 8, 60


class Witness:
    """A front end that notes whose picture each vector came from."""

    def __init__(self, front_end):
        self._front_end, self.showing, self.owners = front_end, None, {}

    def __getattr__(self, name):
        return getattr(self._front_end, name)

    def read(self, image, face):
        reading = self._front_end.read(image, face)
        self.owners[fingerprint(reading.vector)] = self.showing
        return reading


def fingerprint(vector):
    return vector[:4].astype("<f4").tobytes().hex()


def walk(rng):
    """From any pose to any other in steps to a neighbour, by way of one within 30° of frontal."""
    start, end = rng.integers((len(TILTS), len(PANS)), size=(2, 2))
    stops, poses = (start, rng.integers((1, 2), (6, 7)), end), [start]
    for _, stop in pairwise(stops):
        while (poses[-1] != stop).any():
            axis = rng.choice(np.flatnonzero(poses[-1] != stop))
            poses.append(poses[-1] + np.sign(stop - poses[-1]) * (np.arange(2) == axis))
    return [(TILTS[tilt], PANS[pan]) for tilt, pan in poses]


def spoiled(image, fault, frame):
    """A fault's noise is seeded by the picture, so each frame's differs in a corner."""
    image[0, 0] = frame
    return FAULTS[fault](image) if fault else image


def film(front_end, pointing, fault):
    """Every person's visits and some swaps, as the messages of a camera, and who is in each vector."""
    rng, witness, visits = np.random.default_rng(0), Witness(front_end), []
    pairs = rng.permutation(list(permutations(pointing.people, 2)))[:SWAPS].tolist()
    for number, people in enumerate([[person] for _ in range(ROUNDS) for person in pointing.people] + pairs):
        watcher, poses, clock, messages = TrackReporter(witness, min_face=48), walk(rng), count(0.1, 0.1), []
        for step, pose in enumerate(poses):
            witness.showing = people[step * len(people) // len(poses)]
            image = cv2.imread(str(pointing.path(witness.showing, 1, *pose)))
            messages += [watcher.see(spoiled(image, fault, n), next(clock)) for n in range(3)]
        messages = [encode(each) for each in (*messages, watcher.end(next(clock))) if each]
        round = number // len(pointing.people) if len(people) == 1 else number % ROUNDS
        visits.append({"people": people, "round": round, "messages": messages})
    return {"visits": visits, "owners": witness.owners}


def trial(seed, settings, pointing, footage, tests):
    """After each round: the enrolled left unnamed and misnamed, strangers named, samples learned, and wrong ones."""
    rng, clock, sequence = np.random.default_rng(seed), count(time.time(), 100), count()
    people = rng.permutation(pointing.people).tolist()
    enrolled, present = people[:ENROLLED], set(people[: ENROLLED + REPLAYED_STRANGERS])
    with tempfile.TemporaryDirectory() as folder, in_process(Path(folder), self_update=True, **settings) as api:
        context, matcher, ever = api.context, MatchWorker(api.context), {}
        for person in enrolled:
            api.offer(person, pointing.path(person, 1, 0, 0).read_bytes())

        def settle():
            until(lambda: not api.get("/v1/status").json()["enrollments_queued"])
            with context.database.read() as connection:
                learned = select(schema.samples.c.vector, schema.people.c.name).join(schema.people)
                rows = connection.execute(learned.where(schema.samples.c.origin == "learned"))
                ever.update({fingerprint(vector): name for vector, name in rows})

        def figures():
            settle()
            with context.database.read() as connection:
                recognizer = context.model.current(connection).recognizer
                names = dict(connection.execute(select(schema.people.c.label, schema.people.c.name)).all())

            def answers(group):
                decisions = (
                    (who, recognizer.identify(seen.vectors, seen.qualities)) for who in group for seen in tests[who]
                )
                return [(who, names.get(found[0].label) if found else None) for who, found in decisions]

            known, others = answers(enrolled), answers(set(people) - present)
            return (
                100 * np.mean([name is None for _, name in known]),
                100 * np.mean([name not in (None, who) for who, name in known]),
                100 * np.mean([name is not None for _, name in others]),
                len(ever),
                sum(footage["owners"][vector] != name for vector, name in ever.items()),
            )

        history = [figures()]
        for round in rng.permutation(ROUNDS):
            visits = [v for v in footage["visits"] if v["round"] == round and present >= set(v["people"])]
            for n in rng.permutation(len(visits)):
                start = next(clock)
                for message in visits[n]["messages"]:
                    late = [
                        replace(s, first_seen=start + s.first_seen, last_seen=start + s.last_seen)
                        for s in decode(message.encode())
                    ]
                    matcher.match(CameraReport("camera", next(sequence), context.front_end.space.id, late))
                settle()
            history.append(figures())
    return history


def draw(results, front_end, path):
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for column, color, label in ((0, "#0072b2", "Enrolled people left unnamed"), (2, "#d55e00", "Strangers named")):
        axes.plot(results[:, :, column].T, color=color, alpha=0.15)
        axes.plot(results[:, :, column].mean(axis=0), "o-", color=color, label=label)
    axes.set(xlabel="Unlabelled visits of each person", ylabel="Frames (%)")
    axes.set_title(f"Self-update with {front_end}: {len(results)} seeds and their mean")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--front-end", default="classic")
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps vectors and visits; empty it after a change to tracking")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--validate", action="store_true", help="test on series 1, and leave series 2 unseen")
    parser.add_argument("--fault", choices=FAULTS, help="spoils the visits and the tests, but not the enrolled photo")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    front_end = load_front_end(options.front_end, model_dir=options.model_dir)
    pointing = Pointing(front_end, options.data / "pointing04")
    kept = options.cache and options.cache / f"visits-{front_end.space.id}-{options.fault}.json"
    footage = json.loads(kept.read_text()) if kept and kept.exists() else film(front_end, pointing, options.fault)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(footage))
    series = 1 if options.validate else 2
    tests = {
        who: [
            photo(front_end, pointing.path(who, series, *pose), options.cache, fault=options.fault)
            for pose in product(TILTS, PANS)
        ]
        for who in pointing.people
    }
    settings = {"front_end": options.front_end, "model_dir": options.model_dir}
    results = np.array([trial(seed, settings, pointing, footage, tests) for seed in range(options.seeds)])
    for column, title in enumerate(("Left unnamed, %", "Misnamed, %", "Strangers named, %", "Samples learned")):
        print(f"{title}: {results[:, 0, column].mean():.2f} without, {results[:, -1, column].mean():.2f} with")
    print(f"Samples learned under a wrong name, over all seeds: {results[:, -1, 4].sum():.0f}")
    if options.plot:
        draw(results, options.front_end, options.plot)


if __name__ == "__main__":
    main()
