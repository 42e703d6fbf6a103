"""The pictures that real cameras give. Strangers are always in the same condition as the enrolled people."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.accuracy_data import Pointing, Seen, Split, folders, joined
from benchmarks.accuracy_trials import Bench

Row = tuple[str, Split, int | None]
"""A title, the faces, and how many people each draw enrolls."""
Photos = dict[str, list[Seen]]


def split(enrolled: list[tuple[Photos, slice]], tested: list[tuple[Photos, slice]]) -> Split:
    samples = {who: joined([seen for photos, some in enrolled for seen in photos[who][some]]) for who in enrolled[0][0]}
    return Split(samples, [(who, seen) for photos, some in tested for who, own in photos.items() for seen in own[some]])


class HardPictures:
    def __init__(self, bench: Bench, data: Path) -> None:
        self._data, self._bench = data, bench
        self._folders = partial(folders, bench.front_end, cache=bench.cache, part=bench.part)

    def masks(self) -> Row:
        bare, masked = (self._folders(self._data / "mfr2", f"{kind}/*") for kind in ("bare", "masked"))
        return "Real masks", split([(bare, slice(None))], [(masked, slice(None))]), 8

    def profiles(self) -> Row:
        frontal, profiles = self._cfp()
        return "Full profiles", split([(frontal, slice(5))], [(profiles, slice(None))]), 50

    def news(self, fault: str, *, enrolled_so: bool) -> Row:
        known, strangers = self._lfw(fault)
        enrolled = known if enrolled_so else self._folders(self._data / "lfw" / "known", "*.jpg")
        title = f"LFW, {fault}, enrolled {'so' if enrolled_so else 'clear'}"
        return title, split([(enrolled, slice(5))], [(known, slice(5, None)), (strangers, slice(1))]), None

    def room(self, *, enrolled_so: bool) -> Row:
        poses = Pointing(self._bench.front_end, self._data / "pointing04", self._bench.cache, part=self._bench.part)
        faults = ["night", "smeared"]
        title = f"One room, at night and smeared, enrolled {'so too' if enrolled_so else 'clear'}"
        return title, poses.in_conditions([None, *faults] if enrolled_so else [None], faults), 4

    def rows(self) -> Iterator[Row]:
        yield from (self.masks(), self.profiles())
        yield from (self.news(fault, enrolled_so=each) for each in (False, True) for fault in ("night", "smeared"))
        yield from (self.room(enrolled_so=each) for each in (False, True))

    def several_looks(self) -> Iterator[Row]:
        frontal, profiles = self._cfp()
        enrolled = [(frontal, slice(3)), (profiles, slice(2))]
        yield (
            "CFP, frontal and in profile",
            split(enrolled, [(frontal, slice(3, None)), (profiles, slice(2, None))]),
            50,
        )
        clear = self._folders(self._data / "lfw" / "known", "*.jpg")
        (night, by_night), (smeared, passing) = self._lfw("night"), self._lfw("smeared")
        enrolled, rest = [(clear, slice(2)), (night, slice(2, 4)), (smeared, slice(4, 6))], slice(6, None)
        tested = [(night, rest), (smeared, rest), (by_night, slice(1)), (passing, slice(1))]
        yield "LFW, clear, at night and smeared", split(enrolled, tested), None
        yield self.room(enrolled_so=True)

    def _cfp(self) -> list[Photos]:
        return [self._folders(self._data / "cfp", pattern) for pattern in ("frontal/0[1-5].jpg", "profile/*")]

    def _lfw(self, fault: str) -> list[Photos]:
        return [self._folders(self._data / "lfw" / name, "*.jpg", fault=fault) for name in ("known", "strangers")]
