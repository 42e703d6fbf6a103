"""Who was merged into whom, and which details they lent. These functions store nothing.

The person who stays gets the other's groups, and the other's external id if they have none. Each such detail is a
trait, and a merge records the traits that it added. An undo takes those traits back, unless another merge lends them
too.

The person who stays also gets the better of the two standings. An active standing is better than an inactive one. Among
equals, the better one has the later end, or no end. A merge records the standing that it replaced, so that an undo can
work the standing out again without the person who leaves.
"""

import json
import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from facelearn.pipeline.names import name_key
from facelearn.service.store.merges import MergeRow
from facelearn.service.store.passes import Standing
from facelearn.service.store.people import PersonRow

Somebody = TypeVar("Somebody", PersonRow, MergeRow)
ACTIVE, PASS = "active", "pass:"
"""The marks in a merge's `lent` that record a change of standing.

`ACTIVE` says that the merge changed whether the person is admitted. `PASS` is followed by the `valid_until` that the
merge replaced.
"""


def traits(somebody: PersonRow | MergeRow) -> set[str]:
    found = {f"group:{name_key(group)}" for group in somebody.groups}
    if somebody.external_id:
        found.add(f"id:{somebody.external_id}")
    return found


def joined(person: PersonRow, other: PersonRow) -> PersonRow:
    """Returns `other` as they will be once `person` has been merged into them."""
    own = set(map(name_key, other.groups))
    groups = [*other.groups, *(group for group in person.groups if name_key(group) not in own)]
    now = time.time()
    both = replace(other, groups=groups, **_better(Standing.of(other), Standing.of(person), now).columns(now))
    if person.external_id and not other.external_id:  # Or their staff list would make them anew.
        return replace(both, external_id=person.external_id, photo_digest=person.photo_digest)
    return both


def lent(other: PersonRow, both: PersonRow) -> list[str]:
    """Returns what a merge records in `lent`: the traits that the person who stays has gained, and the marks.

    `other` is that person before the merge, and `both` is that person after it.
    """
    return [*sorted(traits(both) - traits(other)), *_marks(Standing.of(other), Standing.of(both))]


def family(merges: Sequence[MergeRow], id: str) -> set[str]:
    """Returns a merged person's id, with the ids of all who had been merged into them."""
    return {id}.union(*(family(merges, merge.id) for merge in merges if merge.merged_from == id))


def ancestry(merges: Sequence[MergeRow], merge: MergeRow) -> Iterator[MergeRow]:
    """Yields a merge, then the merge of the person whom its person was merged into, and so on up the chain."""
    yield merge
    for parent in merges:
        if parent.id == merge.merged_from:
            yield from ancestry(merges, parent)


def parted(person: PersonRow, merges: Sequence[MergeRow], leaving: MergeRow) -> tuple[PersonRow, list[MergeRow]]:
    """Returns a person and their other merges, without the details that they had only from the `leaving` merge."""
    rest = {merge.id: merge for merge in reversed(merges) if merge.id != leaving.id}

    def without_lent(parent: Somebody, mark: str | None) -> Somebody:
        children = [merge for merge in reversed(merges) if merge.merged_from == mark]
        borrowed = traits(parent) & {trait for child in children for trait in child.lent}
        standing, marks = _standing_anew(Standing.of(parent), children, rest)
        for child in [rest[each.id] for each in children if each.id in rest]:
            own: list[str] = sorted(borrowed & traits(child)) + marks[child.id]
            rest[child.id] = replace(child, lent=own)
            borrowed -= traits(child)
        return replace(_without(parent, borrowed), **standing.columns(time.time()))

    for merge in list(ancestry(merges, leaving))[1:]:
        rest[merge.id] = without_lent(rest[merge.id], merge.id)
    return without_lent(person, None), list(rest.values())


def _without(somebody: Somebody, lost: Collection[str]) -> Somebody:
    groups = [group for group in somebody.groups if f"group:{name_key(group)}" not in lost]
    somebody = replace(somebody, groups=groups)
    if f"id:{somebody.external_id}" in lost:
        return replace(somebody, external_id=None, photo_digest=None)
    return somebody


def _better(own: Standing, other: Standing, now: float) -> Standing:
    return max(own, other, key=lambda each: (each.is_active(now), each.valid_until or math.inf))


def _marks(before: Standing, after: Standing) -> list[str]:
    marks = [ACTIVE] if before.is_admitted != after.is_admitted else []
    if before.valid_until != after.valid_until:
        marks.append(PASS + json.dumps(before.valid_until))
    return marks


def _replaced(merge: MergeRow) -> Standing:
    """Returns the standing that this merge replaced, or the merged person's own standing if it replaced none."""
    own = Standing.of(merge)
    ends = (json.loads(mark.removeprefix(PASS)) for mark in merge.lent if mark.startswith(PASS))
    return Standing(own.is_admitted != (ACTIVE in merge.lent), next(ends, own.valid_until))


def _standing_anew(
    current: Standing, children: Sequence[MergeRow], rest: Mapping[str, MergeRow]
) -> tuple[Standing, dict[str, list[str]]]:
    """Works out somebody's standing as if only the `rest` of their merges had been made.

    Returns that standing, and the marks of each merge by its id. The `children` are the person's merges as they were,
    oldest first. What a user has changed since stays as it is.
    """
    marks = {child.id: _marks(_replaced(child), Standing.of(child)) for child in children}
    if not (lenders := [child for child in children if marks[child.id]]):
        return current, marks
    first = last = lenders.pop()
    while lenders and Standing.of(lenders[-1]) == _replaced(first):
        first = lenders.pop()
    anew = _replaced(first)
    for child in [rest[each.id] for each in children[children.index(first) :] if each.id in rest]:
        better = _better(anew, Standing.of(child), child.merged_at)
        marks[child.id] = _marks(anew, better)
        anew = better
    fields = zip(current, Standing.of(last), anew, strict=True)
    return Standing._make(new if now == given else now for now, given, new in fields), marks
