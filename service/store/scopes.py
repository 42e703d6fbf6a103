"""Which cameras a reader may see. Each function that reads cameras or the history requires a scope."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, true


@dataclass(frozen=True)
class CameraScope:
    camera_ids: frozenset[str] | None
    """None for every camera."""

    @classmethod
    def of(cls, camera_ids: Iterable[str] | None) -> Self:
        return cls(None if camera_ids is None else frozenset(camera_ids))

    @property
    def is_limited(self) -> bool:
        return self.camera_ids is not None

    def sees(self, camera_id: str) -> bool:
        return self.camera_ids is None or camera_id in self.camera_ids

    def holds(self, camera_id: ColumnElement[str]) -> ColumnElement[bool]:
        """The same as `sees`, as a condition on a column."""
        return true() if self.camera_ids is None else camera_id.in_(sorted(self.camera_ids))


EVERY_CAMERA = CameraScope(None)
