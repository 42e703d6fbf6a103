"""Who was merged into whom, and which details they lent. These functions store nothing.

Whoever stays gets the other's groups, their external id if they have none, and is active if either was. Each such
detail is a trait, and a merge records the traits that it added. An undo takes those back, unless another merge lends
them too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from facelearn.pipeline.names import name_key
from facelearn.service.store.merges import MergeRow
from facelearn.service.store.people import PersonRow

Somebody = TypeVar("Somebody", PersonRow, MergeRow)


def traits(somebody: PersonRow | MergeRow) -> set[str]:
    found = {f"group:{name_key(group)}" for group in somebody.groups}
    if somebody.external_id:
        found.add(f"id:{somebody.external_id}")
    if somebody.active:
        found.add("active")
    return found


def joined(person: PersonRow, other: PersonRow) -> PersonRow:
    """`other` once `person` has been merged into them."""
    own = set(map(name_key, other.groups))
    groups = [*other.groups, *(group for group in person.groups if name_key(group) not in own)]
    both = replace(other, groups=groups, active=person.active or other.active)
    if person.external_id and not other.external_id:  # Or their staff list would make them anew.
        return replace(both, external_id=person.external_id, photo_digest=person.photo_digest)
    return both


def family(merges: Sequence[MergeRow], id: str) -> set[str]:
    """A merged person's id, with those of all who had been merged into them."""
    return {id}.union(*(family(merges, merge.id) for merge in merges if merge.merged_from == id))


def ancestry(merges: Sequence[MergeRow], merge: MergeRow) -> Iterator[MergeRow]:
    """A merge, then that of the one whom they were merged into, and so on."""
    yield merge
    for parent in merges:
        if parent.id == merge.merged_from:
            yield from ancestry(merges, parent)


def parted(person: PersonRow, merges: Sequence[MergeRow], leaving: MergeRow) -> tuple[PersonRow, list[MergeRow]]:
    """A person and their other merges, without what they had only from the one who leaves."""
    rest = {merge.id: merge for merge in reversed(merges) if merge.id != leaving.id}

    def without_lent(parent: Somebody, mark: str | None) -> Somebody:
        borrowed = traits(parent) & {trait for merge in merges if merge.merged_from == mark for trait in merge.lent}
        for child in [merge for merge in rest.values() if merge.merged_from == mark]:
            rest[child.id] = replace(child, lent=sorted(borrowed & traits(child)))
            borrowed -= traits(child)
        return _without(parent, borrowed)

    for merge in list(ancestry(merges, leaving))[1:]:
        rest[merge.id] = without_lent(rest[merge.id], merge.id)
    return without_lent(person, None), list(rest.values())


def _without(somebody: Somebody, lost: Collection[str]) -> Somebody:
    groups = [group for group in somebody.groups if f"group:{name_key(group)}" not in lost]
    somebody = replace(somebody, groups=groups, active=somebody.active and "active" not in lost)
    if f"id:{somebody.external_id}" in lost:
        return replace(somebody, external_id=None, photo_digest=None)
    return somebody
