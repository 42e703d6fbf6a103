"""How well returning strangers are grouped, and how far erasing a group reaches.

    python -m benchmarks.strangers DATA --model-dir DIR [--front-end deep] [--tuning] [--cache DIR]

Each photo of LFW's people with many photos is one visit, as is each of Pointing'04's 50 poses within 30°. They come
in a random order, among 1,000 people of LFW who come once. Only the held-out half of each set takes part.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.accuracy_data import Pointing, Seen, folders, joined, people_of, photo
from benchmarks.accuracy_parts import HELD_OUT, TUNING
from benchmarks.realtime import head, row
from facelearn.models.openset.index import SampleTable
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.recognition import grouping
from facelearn.pipeline.shots.quality import USABLE
from facelearn.service.history.search import passing_for
from facelearn.service.store.faces import FaceTable

SPOILED = ("night", "smeared")
Visits = list[tuple[str, Seen]]


def grouped(front_end: FrontEnd, visits: Visits) -> list[str]:
    """Each visit's group. A poor face has one of its own."""
    centers, members = grouping.Centers(front_end.space.dimensions), dict[str, list[grouping.GroupMember]]()
    for number, (_, seen) in enumerate(visits):
        if seen.qualities[0] >= grouping.CLEAR_ENOUGH:
            new = grouping.GroupMember(seen.vectors[0], "door", number, number)
            near = {id: members[id] for id in centers.closest(new.vector)}
            first, *others = grouping.joined_by(new, near, front_end.space.calibration) or [str(number)]
            members[first] = [*members.get(first, []), new, *(each for id in others for each in members[id])]
            members |= {id: [] for id in others}
            for id in (first, *others):
                centers.put(id, [each.vector for each in members[id]])
    homes = {each.first_seen: id for id, own in members.items() for each in own}
    return [homes.get(number, f"poor {number}") for number in range(len(visits))]


def pairs(things: list) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(things).values())


def figures(front_end: FrontEnd, returning: Visits, once: Visits, seed: int) -> tuple[float, float]:
    """Of grouped pairs, the share that is one person; and of one person's pairs, the share that is grouped."""
    visits = [visit for visit in returning + once if len(visit[1])]
    visits = [visits[n] for n in np.random.default_rng(seed).permutation(len(visits))]
    people, groups = [person for person, _ in visits], grouped(front_end, visits)
    right = pairs(list(zip(people, groups, strict=True)))
    return right / max(pairs(groups), 1), right / pairs(people)


def data(front_end: FrontEnd, root: Path, cache: Path | None, part: slice) -> tuple[dict[str, Visits], Visits]:
    known = folders(front_end, root / "lfw/known", "*.jpg", cache, part=part)
    lfw = [(person, seen) for person, own in known.items() for seen in own]
    files = Pointing(front_end, root / "pointing04", cache, part=part).files()
    pointing = [(person, photo(front_end, path, cache)) for person, path in files]
    strangers = people_of(root / "lfw/strangers", part)[:1000]
    once = [(folder.name, photo(front_end, min(folder.iterdir()), cache, central=True)) for folder in strangers]
    poor = [
        (f"{fault} {folder.name}", photo(front_end, min(folder.iterdir()), cache, central=True, fault=fault))
        for number, fault in enumerate(SPOILED)
        for folder in people_of(root / "lfw/strangers", part)[1000 + number :: len(SPOILED)]
    ]
    return {"LFW": lfw, "Pointing'04": pointing, "Both": lfw + pointing, "LFW, and spoiled strangers": lfw + poor}, once


def erasing(front_end: FrontEnd, root: Path, cache: Path | None, part: slice) -> None:
    """A stranger's group is three clear photos. Everybody's other photos are spoiled into poor visits."""
    people = {folder.name: sorted(folder.glob("*.jpg")) for folder in people_of(root / "lfw/known", part)}
    groups = {
        who: joined([photo(front_end, path, cache, central=True) for path in own[:3]]) for who, own in people.items()
    }
    head("Erasing a group", "Poor visits", "Their own that go", "Each of the others' that goes")
    for fault in SPOILED:
        spoiled = [
            (who, photo(front_end, path, cache, central=True, fault=fault))
            for who, own in people.items()
            for path in own[3:]
        ]
        poor = [
            (who, seen) for who, seen in spoiled if len(seen) and USABLE <= seen.qualities[0] < grouping.CLEAR_ENOUGH
        ]
        visits = FaceTable([who for who, _ in poor], *vars(joined([seen for _, seen in poor])).values())
        calibration = front_end.space.calibration.without_crowding()  # As erasing does.
        gone = Counter(
            owner == who
            for who, group in groups.items()
            for owner, _ in passing_for(
                SampleTable.of(group.vectors, [0] * len(group), group.qualities), [visits], calibration, 0
            )
        )
        row(fault, len(poor), f"{gone[True] / len(poor):.1%}", f"{gone[False] / len(poor) / (len(groups) - 1):.3%}")


def options(description: str | None) -> tuple[FrontEnd, Path, Path | None, slice]:
    """Reads the command line, and gives the front end, the data's folder, the cache and the half of each set."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--front-end", default="deep")
    parser.add_argument("--tuning", action="store_true", help="take the other half")
    parser.add_argument("--cache", type=Path, help="a folder that keeps vectors between runs")
    given = parser.parse_args()
    front_end = load_front_end(given.front_end, model_dir=given.model_dir)
    return front_end, given.data, given.cache, TUNING if given.tuning else HELD_OUT


def main() -> None:
    front_end, root, cache, part = options(__doc__)
    sets, once = data(front_end, root, cache, part)
    head("Mean (worst) of 5 orders", "People", "Visits", "Grouped pairs that are one person", "Pairs grouped")
    for name, visits in sets.items():
        shares = np.transpose([figures(front_end, visits, once, seed) for seed in range(5)])
        cells = (f"{each.mean():.1%} ({each.min():.1%})" for each in shares)
        row(name, str(len(dict(visits))), str(len(visits)), *cells)
    erasing(front_end, root, cache, part)


if __name__ == "__main__":
    main()
