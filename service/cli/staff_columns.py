"""Which columns of a staff list give which field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from facelearn.pipeline.names import name_key, search_key
from facelearn.service.errors import Refusal

FIELDS = "external_id", "name", "groups", "photo", "active", "valid_until"
REQUIRED, LISTS = ("external_id", "name"), ("groups", "photo")


def _key(header: str) -> str:
    return search_key(header).replace(" ", "")


USUAL_HEADERS = {_key(field): field for field in FIELDS} | {"group": "groups", "photos": "photo"}


def chosen_columns(options: Sequence[str]) -> dict[str, str]:
    """Map each field to the header that a --column gives for it. An empty header means that the field is not read."""
    chosen: dict[str, str] = {}
    for option in options:
        name, sign, header = option.partition("=")
        if not sign or (field := USUAL_HEADERS.get(_key(name))) is None:
            raise Refusal(f"--column {option!r} is not FIELD=HEADER, with one of the fields {', '.join(FIELDS)}.")
        if field in chosen:
            raise Refusal(f"--column gives {field} twice. To join two columns, write {field}=ONE+OTHER.")
        if field in REQUIRED and not header.strip():
            raise Refusal(f"--column {option!r} names no header.")
        chosen[field] = header.strip()
    return chosen


@dataclass(frozen=True)
class Columns:
    """Which columns would give which field, if a certain row were the header."""

    headers: list[str]
    places: dict[str, list[int]]
    """By field, the columns that are joined for it."""
    lacking: list[str]
    """The headers that are needed and that this row lacks."""
    doubled: list[str]

    @classmethod
    def of(cls, headers: list[str], chosen: Mapping[str, str]) -> Self:
        places, lacking, doubled = {}, [], []
        for field in FIELDS:
            if field in chosen:
                parts = _parts(chosen[field], headers) if chosen[field] else []
            else:
                usual = [n for n, header in enumerate(headers) if USUAL_HEADERS.get(_key(header)) == field]
                parts = [(field, usual)] if usual or field in REQUIRED else []
            lacking += [part if field not in chosen else repr(part) for part, found in parts if not found]
            doubled += [part for part, found in parts if len(found) > 1]
            if own := [found[0] for _, found in parts if found]:
                places[field] = own
        return cls(headers, places, lacking, doubled)

    @property
    def used(self) -> list[int]:
        return sorted({place for own in self.places.values() for place in own})

    @property
    def ignored(self) -> list[str]:
        used = self.used
        return [" ".join(header.split()) for n, header in enumerate(self.headers) if header and n not in used]

    def values(self, cells: Sequence[str]) -> dict[str, str]:
        """Read each field's value from a row. Empty and missing cells are left out where several columns are joined."""
        return {
            field: (";" if field in LISTS else " ").join(cells[n] for n in own if n < len(cells) and cells[n])
            for field, own in self.places.items()
        }

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether a row repeats the header, as it does on each page of some reports."""
        return all(n < len(cells) and _key(cells[n]) == _key(self.headers[n]) for n in self.used)


def _parts(wanted: str, headers: list[str]) -> list[tuple[str, list[int]]]:
    """Split `wanted` into headers, and find the columns that have each.

    A + joins two headers, unless the file has a header with that + in it.
    """
    pieces, parts = wanted.split("+"), []
    while pieces:
        counts = range(len(pieces), 0, -1)
        count = next((n for n in counts if _places("+".join(pieces[:n]), headers)), 1)
        part, pieces = "+".join(pieces[:count]).strip(), pieces[count:]
        parts.append((part, _places(part, headers)))
    return parts


def _places(wanted: str, headers: list[str]) -> list[int]:
    """Find the columns that have the header `wanted`.

    Case and spacing never count. Punctuation and accents count only where they tell two headers apart.
    """
    for key in (name_key, _key):
        if key(wanted) and (found := [n for n, header in enumerate(headers) if key(header) == key(wanted)]):
            return found
    return []
