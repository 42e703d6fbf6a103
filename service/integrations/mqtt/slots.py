"""Which visit each of a camera's pictures shows. A phone fetches one some seconds after its event."""

from dataclasses import dataclass

NUMBERS = range(1, 9)
HOLD_SECONDS = 30.0
"""For this many seconds after its event, a picture's slot is given to no other visit."""


@dataclass(frozen=True)
class Slot:
    visit_id: str
    announced_at: float


class Slots:
    def __init__(self) -> None:
        self.by_camera: dict[str, dict[int, Slot]] = {}

    def number_of(self, camera_id: str, visit_id: str) -> int | None:
        slots = self.by_camera.get(camera_id, {})
        return next((number for number, slot in slots.items() if slot.visit_id == visit_id), None)

    def give(self, camera_id: str, visit_id: str, now: float) -> None:
        """Gives a slot to a visit that is announced now, or renews the slot that the visit has.

        The visit gets no slot if all are held.
        """
        slots = self.by_camera.setdefault(camera_id, {})
        if number := self.number_of(camera_id, visit_id) or _free(slots, now):
            slots[number] = Slot(visit_id, now)

    def restore(self, camera_id: str, number: int, slot: Slot) -> None:
        """Takes over a slot that the broker tells of, unless it has been given out since."""
        slots = self.by_camera.setdefault(camera_id, {})
        if number not in slots or slots[number].announced_at < slot.announced_at:
            slots[number] = slot


def _free(slots: dict[int, Slot], now: float) -> int | None:
    """A slot that was never used, or else the one whose hold ran out first."""
    if unused := [number for number in NUMBERS if number not in slots]:
        return unused[0]
    # A time far ahead is from before the clock was set back, and holds nothing.
    free = [number for number, slot in slots.items() if abs(now - slot.announced_at) >= HOLD_SECONDS]
    return min(free, key=lambda number: slots[number].announced_at, default=None)
