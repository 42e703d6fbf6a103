"""What the gallery's check finds, rightly and wrongly: the figures in docs/benchmarks/findings.md.

python -m benchmarks.findings DATA [--front-end deep --model-dir DIR] [--cache DIR] [--part PART] [TABLE ...]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy_data import Pointing, Seen, clip, folders, joined, people_of
from benchmarks.accuracy_parts import EVERYBODY, PARTS
from benchmarks.accuracy_trials import Bench
from benchmarks.realtime import head, row
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.frontends.table import FRONT_ENDS, load_front_end
from facelearn.pipeline.recognition.checking import GalleryCheck
from facelearn.pipeline.recognition.findings import Finding, FindingKind

PLANTED = 0.05
People = list[Seen]
"""A person's label is their position."""


class Sets:
    def __init__(self, bench: Bench, data: Path) -> None:
        self.bench, self._data = bench, data
        self.is_deep = FRONT_ENDS[bench.front_end.name].knows_people_anywhere

    def people(self, folder: str, *patterns: str, fault: str | None = None, part: slice | None = None) -> People:
        bench, root = self.bench, self._data / folder
        looks = [folders(bench.front_end, root, p, bench.cache, part=part or bench.part, fault=fault) for p in patterns]
        everybody = (joined([seen for look in looks for seen in look[who]]) for who in looks[0])
        return [own for own in everybody if len(own)]

    def lfw(self, count: int | None = None) -> People:
        return [part_of(own, slice(count)) for own in self.people("lfw/known", "*.jpg")]

    def room(self) -> People:
        poses = Pointing(self.bench.front_end, self._data / "pointing04", self.bench.cache, part=self.bench.part)
        return list(poses.photos(30).samples.values())

    def signers(self) -> list[list[Seen]]:
        """Each one's first two clips, if they have several. They are too few to halve."""
        paths = [sorted(folder.glob("*.mkv")) for folder in people_of(self._data / "signers", EVERYBODY)]
        front_end, cache = self.bench.front_end, self.bench.cache
        return [[clip(front_end, path, cache).spread(24) for path in own[:2]] for own in paths if len(own) > 1]

    def families(self) -> list[People]:
        homes = people_of(self._data / "families", self.bench.part)
        return [self.people(f"families/{home.name}", "*.jpg", part=EVERYBODY) for home in homes]

    def galleries(self) -> Iterator[tuple[str, list[People]]]:
        """Each a title, and one gallery or several."""
        yield "LFW, 10 to 15 photos each", [self.lfw()]
        yield "One room (Pointing'04), 25 poses each", [self.room()]
        yield "ORL, 10 photos each", [self.people("orl", "*.pgm")]
        if not self.is_deep:
            return
        yield from ((f"LFW, {count} each", [self.lfw(count)]) for count in (3, 2, 1))
        five = self.lfw(5)
        for size in (3, 2):
            yield f"LFW, households of {size}, 5 each", [five[n : n + size] for n in range(0, len(five) - size, size)]
        yield "LFW at night", [self.people("lfw/known", "*.jpg", fault="night")]
        yield "CFP, 5 frontal and 4 in profile", [self.people("cfp", "frontal/0[1-5].jpg", "profile/*")]
        yield "MFR2, bare and masked", [self.people("mfr2", "*/*")]
        yield "Families, each by itself", self.families()
        yield "Families, all in one gallery", [[own for home in self.families() for own in home]]

    def check(self, samples: SampleTable) -> list[Finding]:
        check = GalleryCheck(self.bench.front_end.space, GalleryIndex.of(samples), finds_strays=self.is_deep)
        check.note(np.unique(samples.labels).tolist())
        while check.left:
            check.step()
        return check.findings()

    def flagged(self, samples: SampleTable) -> dict[int, int | None]:
        """By its row, whom each sample that is called misplaced is said to show."""
        misplaced = (each for each in self.check(samples) if each.kind == FindingKind.MISPLACED_SAMPLE)
        return {serial: each.other for each in misplaced for serial in each.serials}


def part_of(seen: Seen, rows: slice) -> Seen:
    return Seen(seen.vectors[rows], seen.qualities[rows])


def table_of(people: People) -> SampleTable:
    everything = joined(people)
    return SampleTable.of(
        everything.vectors, np.repeat(range(len(people)), list(map(len, people))), everything.qualities
    )


def percent(count: int, total: int) -> str:
    return f"{100 * count / total:.1f}" if total else "none"


def clean(sets: Sets) -> None:
    head("As published", "People", "Samples", "Misplaced samples", "`same_face`", "`lookalikes`", "`weak_samples`")
    for title, galleries in sets.galleries():
        found = [each for people in galleries for each in sets.check(table_of(people))]
        kinds, everybody = Counter(each.kind for each in found), [own for people in galleries for own in people]
        misplaced = sum(len(each.serials) for each in found if each.kind == FindingKind.MISPLACED_SAMPLE)
        counts = len(everybody), sum(map(len, everybody)), misplaced, *(kinds[kind] for kind in list(FindingKind)[1:])
        row(title, *map(str, counts))


def planted(sets: Sets) -> None:
    """Moves a share of each gallery's photos, and at least one, to other people."""
    head("Planted in", "Planted", "Found (%)", "With the right person (%)", "Of the samples listed, planted (%)")
    for title, galleries in sets.galleries():
        rng, counts = np.random.default_rng(0), Counter[str]()
        for people in (each for each in galleries * sets.bench.draws if len(each) > 1):
            true = table_of(people)
            rows = rng.choice(len(true.labels), max(round(PLANTED * len(true.labels)), 1), replace=False)
            labels = true.labels.copy()
            labels[rows] = (labels[rows] + rng.integers(1, len(people), len(rows))) % len(people)
            flagged = sets.flagged(true._replace(labels=labels))
            counts.update(planted=len(rows), listed=len(flagged), found=len(flagged.keys() & set(rows.tolist())))
            counts.update(right=sum(flagged.get(n) == true.labels[n] for n in rows))
        shares = (percent(counts[key], counts["planted"]) for key in ("found", "right"))
        row(title, str(counts["planted"]), *shares, percent(counts["found"], counts["listed"]))


def several(sets: Sets) -> None:
    """Each person in turn gets samples of the next."""
    lfw, clips = sets.lfw(), sets.signers()
    five, later = [part_of(own, slice(5)) for own in lfw], [part_of(own, slice(5, None)) for own in lfw]
    cases = [(f"{n} photos beside 5", five, [part_of(own, slice(n)) for own in later], True) for n in (2, 5)]
    cases += [
        (f"A clip beside {n} frames", [own[0].spread(n) for own in clips], [own[1] for own in clips], True)
        for n in (24, 5)
    ]
    cases += [
        (f"{n} beside 5, of somebody not enrolled", five, [part_of(own, slice(n)) for own in later], False)
        for n in (1, 2)
    ]
    head("In one folder", "Found (%)", "Other samples listed", "Merges suggested")
    for title, people, spare, is_enrolled in cases:
        counts = Counter[str]()
        for n, wrong in enumerate(spare):
            owner, shown, *others = people[n - 1 :] + people[: n - 1]
            samples = table_of([joined([wrong, owner]), *([shown, *others] if is_enrolled else others)])
            flagged = sets.flagged(samples)
            found = sum(serial < len(wrong) for serial in flagged)
            merges = sum(each.kind == FindingKind.SAME_FACE for each in sets.check(samples))
            counts.update(planted=len(wrong), found=found, others=len(flagged) - found, merges=merges)
        row(title, percent(counts["found"], counts["planted"]), str(counts["others"]), str(counts["merges"]))


def pairs(sets: Sets) -> None:
    head("Photos under each name", "Pairs", "`same_face` (%)", "`lookalikes` (%)")

    def show(title: str, total: int, found: list[Finding]) -> None:
        kinds = Counter(each.kind for each in found)
        row(
            title,
            str(total),
            *(percent(kinds[kind], total) for kind in (FindingKind.SAME_FACE, FindingKind.LOOKALIKES)),
        )

    for title, people in (("LFW", sets.lfw()), ("ORL", sets.people("orl", "*.pgm"))):
        for count in (1, 3, 5):
            halves = [part_of(own, slice(first, 2 * count, 2)) for own in people for first in (0, 1)]
            found = [each for each in sets.check(table_of(halves)) if each.other == each.label ^ 1]
            show(f"One person of {title} under two names, {count}", len(people), found)
    for count in (1, 3, 5) if sets.is_deep else ():
        homes = [[part_of(own, slice(count)) for own in home] for home in sets.families()]
        found = [each for home in homes for each in sets.check(table_of(home))]
        show(f"Two members of a family, {count}", sum(len(home) * (len(home) - 1) // 2 for home in homes), found)


def harm(sets: Sets) -> None:
    """Each person in turn gets one photo of the next, whose later photos are then shown to the gate."""
    head("The person in the planted photo has", "Gets their own name (%)", "Gets the folder's name (%)")
    people = sets.lfw()
    for own_photos in (5, 1, 0):
        for is_planted in (False, True):
            counts = Counter[str]()
            for n in range(len(people)):
                owner, shown, *others = people[n:] + people[:n]
                folder = joined([part_of(owner, slice(5)), part_of(shown, slice(int(is_planted)))])
                samples = {"owner": folder, **{str(k): part_of(own, slice(5)) for k, own in enumerate(others)}}
                if own_photos:
                    samples["shown"] = part_of(shown, slice(1, 1 + own_photos))
                recognizer, names = sets.bench.recognizer(samples), list(samples)
                for k in range(6, len(shown)):
                    (decision,) = sets.bench.decisions(recognizer, part_of(shown, slice(k, k + 1)))
                    counts["nobody" if decision.label is None else names[decision.label]] += 1
            title = f"{own_photos} of their own, {'with' if is_planted else 'without'} it"
            row(title, *(percent(counts[name], counts.total()) for name in ("shown", "owner")))


TABLES: dict[str, Callable[[Sets], None]] = {run.__name__: run for run in (planted, several, pairs, clean, harm)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--front-end", default="deep")
    parser.add_argument("--model-dir", type=Path, help="the folder with the models of the front end 'deep'")
    parser.add_argument("--cache", type=Path, help="a folder that keeps vectors between runs")
    parser.add_argument("--part", choices=PARTS, default="held-out", help="of each set's people; tune only on 'tuning'")
    parser.add_argument("--draws", type=int, default=20, help="of the photos to plant")
    options = parser.parse_intermixed_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    front_end = load_front_end(options.front_end, model_dir=options.model_dir)
    sets = Sets(Bench(front_end, options.cache, options.draws, part=PARTS[options.part]), options.data)
    for name in options.tables:
        TABLES[name](sets)


if __name__ == "__main__":
    main()
