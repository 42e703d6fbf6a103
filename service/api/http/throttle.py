"""Slows whoever keeps sending wrong keys."""

from dataclasses import dataclass, field

FREE_TRIES = 5
SPACING, LONGEST_WAIT, MEMORY = 1.0, 10.0, 300.0
MOST_ADDRESSES = 10_000


@dataclass
class _Address:
    unproven: set[int] = field(default_factory=set)
    """The hashes of the first keys from this address.

    They count as wrong until they prove right, so that a burst of guesses cannot slip through.
    """
    trusted: set[int] = field(default_factory=set)
    """The hashes of the keys that have proved right.

    These keys never wait, so a guesser behind the same proxy holds up nobody who is at work already.
    """
    failures: int = 0
    tried_at: float = 0.0
    free_at: float = 0.0


class Throttle:
    """Makes an address that has sent several wrong keys wait before its next key is checked.

    The wait comes before the check and is the same for any key. Otherwise a quick answer would give the right key away.
    """

    def __init__(self) -> None:
        self._addresses: dict[str, _Address] = {}

    def turn(self, address: str, key: str, now: float) -> float | None:
        """Returns the seconds to wait before this key may be checked, or None if too many requests wait already."""
        known = self._addresses[address] = self._addresses.pop(address, _Address())
        if len(self._addresses) > MOST_ADDRESSES:
            del self._addresses[next(iter(self._addresses))]
        if hash(key) in known.trusted:
            return 0
        if now - known.tried_at > MEMORY:
            known.unproven, known.failures = set(), 0
        known.tried_at = now
        if known.failures < FREE_TRIES and len(known.unproven | {hash(key)}) <= FREE_TRIES:
            known.unproven.add(hash(key))
            return 0
        if known.free_at - now > LONGEST_WAIT:
            return None
        known.free_at = max(known.free_at, now) + SPACING
        return known.free_at - now

    def judged(self, address: str, key: str, *, is_right: bool) -> None:
        known = self._addresses.get(address, _Address())
        if is_right:
            known.unproven.discard(hash(key))
            known.trusted.add(hash(key))
        else:
            known.trusted.discard(hash(key))
            known.failures += 1
