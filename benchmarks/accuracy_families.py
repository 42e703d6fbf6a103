"""Households, their relatives and children, on Families in the Wild. The set is halved by family."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy_data import Seen, folders, joined, people_of
from benchmarks.accuracy_parts import EVERYBODY
from benchmarks.accuracy_trials import Bench
from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.looks import Candidates
from facelearn.models.openset.misplaced import misplaced
from facelearn.models.projection import unit

PHOTOS = 3
"""That each person enrolls with: their first."""
CHILDREN = 64 / 405
"""The share of the people who are taken for children."""
NEIGHBOURS = 10
OUTCOMES = {"named": "named", "misnamed": "given another's name", "alarms": "called a stranger"}

Trial = tuple[dict[str, Seen], list[tuple[str, Seen]]]
"""Who is enrolled with what, and the photos to show."""


class Families:
    """People are called FAMILY/MEMBER, as in the folder's `kin.csv`."""

    def __init__(self, bench: Bench, root: Path) -> None:
        self.photos = {
            f"{family.name}/{member}": own
            for family in people_of(root, bench.part)
            for member, own in folders(bench.front_end, family, "*.jpg", bench.cache, part=EVERYBODY).items()
        }
        self.homes: dict[str, list[str]] = {}
        for person in self.photos:
            self.homes.setdefault(_family(person), []).append(person)
        with (root / "kin.csv").open() as file:
            self._kin = {frozenset(row.values()) for row in csv.DictReader(file)}

    def households(self) -> Iterator[Trial]:
        """Each family is enrolled, and shown its later photos."""
        return ((self._samples(home), self._tests(home, slice(PHOTOS, None))) for home in self.homes.values())

    def relatives(self) -> Iterator[Trial]:
        """Each person visits the rest of their family, if a blood relative is among those."""
        for home in self.homes.values():
            for visitor in home:
                hosts = [person for person in home if person != visitor]
                if any(frozenset((visitor, host)) in self._kin for host in hosts):
                    yield self._samples(hosts), self._tests([visitor], slice(None))

    def unrelated(self) -> Iterator[Trial]:
        """Each family is shown every photo of the other families."""
        for home in self.homes.values():
            yield self._samples(home), self._tests((who for who in self.photos if who not in home), slice(None))

    def children(self, draws: int) -> Iterator[Trial]:
        """The children of half of the families are enrolled together, and all children are shown."""
        children, random = self._children(), np.random.default_rng(0)
        families = sorted(set(map(_family, children)))
        for _ in range(draws):
            chosen = random.permutation(families)[: len(families) // 2]
            enrolled = [child for child in children if _family(child) in chosen]
            yield self._samples(enrolled), self._tests(children, slice(PHOTOS, None))

    def misplaced(self, calibration: Calibration) -> list[Seen]:
        """The photos that the gallery's check takes for another member's, once all of a family's are enrolled."""
        wrong = []
        for home in self.homes.values():
            found = [(n, seen) for n, person in enumerate(home) for seen in self.photos[person] if len(seen)]
            everything = joined([seen for _, seen in found])
            family = Candidates.of(everything.vectors, np.array([n for n, _ in found]), everything.qualities)
            wrong += [found[n][1] for n in np.flatnonzero(misplaced(family.samples, family.means, calibration) >= 0)]
        return wrong

    def _children(self) -> list[str]:
        """Those who come closest to people of other families. Nearly all of them are children (model-labelled)."""
        people = list(self.photos)
        means = unit(np.array([joined(own).vectors.sum(axis=0) for own in self.photos.values()]))
        families = np.array(list(map(_family, people)))
        cosines = np.where(families[:, None] == families, -1, means @ means.T)
        closeness = np.sort(cosines, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
        return [people[n] for n in np.argsort(-closeness)[: round(CHILDREN * len(people))]]

    def _samples(self, people: Iterable[str]) -> dict[str, Seen]:
        return {person: joined(self.photos[person][:PHOTOS]) for person in people}

    def _tests(self, people: Iterable[str], some: slice) -> list[tuple[str, Seen]]:
        return [(person, seen) for person in people for seen in self.photos[person][some]]


def report(bench: Bench, root: Path) -> Iterator[str]:
    families = Families(bench, root)
    homes, children = summed(bench, families.households()), summed(bench, families.children(bench.draws))
    yield f"{len(families.photos)} people of {len(families.homes)} families"
    for title, counts in (("The household", homes), ("Children", children)):
        for key, outcome in OUTCOMES.items():
            yield _line(f"{title}, {outcome}", counts[key], counts["known"])
    strangers = {
        "A relative who is not enrolled": summed(bench, families.relatives()),
        "Somebody unrelated": summed(bench, families.unrelated()),
        "Other families' children": children,
    }
    for title, counts in strangers.items():
        yield _line(f"{title}, named", counts["admitted"], counts["strangers"])

    wrong = families.misplaced(bench.front_end.space.calibration)
    yield _line("Photos that seem to be another member's", len(wrong), sum(map(len, families.photos.values())))
    for person, own in families.photos.items():
        families.photos[person] = [seen for seen in own if not any(seen is each for each in wrong)]
    homes, relatives = summed(bench, families.households()), summed(bench, families.relatives())
    yield _line("Without them, the household, named", homes["named"], homes["known"])
    yield _line("Without them, a relative, named", relatives["admitted"], relatives["strangers"])


def _line(title: str, count: int, total: int) -> str:
    return f"{title}: {100 * count / total:.3f} ({count} of {total})"


def summed(bench: Bench, trials: Iterable[Trial]) -> Counter[str]:
    return sum((bench.trial(*trial) for trial in trials), Counter())


def _family(person: str) -> str:
    return person.split("/")[0]
