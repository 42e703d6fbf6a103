"""The people whom an `unsure` visit may be."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Dialect,
    Label,
    Text,
    TypeDecorator,
    case,
    cast,
    delete,
    func,
    insert,
    select,
    type_coerce,
)

from facelearn.service.store.schema import candidates, people


class CandidateRow(NamedTuple):
    label: int
    id: str
    name: str


class _Listed(TypeDecorator[list[CandidateRow]]):
    """A column type that turns a text, with one candidate on each line, into a list of candidates.

    Lines can separate them because no name holds a line break. Two candidates who have been merged are listed once.
    """

    impl = Text
    cache_ok = True

    def process_result_value(self, value: str | None, dialect: Dialect) -> list[CandidateRow]:
        lines = sorted(line.split(" ", 3) for line in value.split("\n")) if value else []
        return list(dict.fromkeys(CandidateRow(int(label), id, name) for _, label, id, name in lines))


def column(visit_id: ColumnElement[Any], reason: ColumnElement[Any]) -> Label[list[CandidateRow]]:
    """A column for a query of visits or events: their candidates, likeliest first, under their current names."""
    who = people.alias()
    line = cast(candidates.c.rank, Text) + " " + cast(who.c.label, Text) + " " + who.c.id + " " + who.c.name
    lines = select(func.aggregate_strings(line, "\n")).join_from(candidates, who)
    own = lines.where(candidates.c.recognition_id == visit_id).scalar_subquery()
    return type_coerce(case((reason == "unsure", own)), _Listed).label("candidates")


def put(connection: Connection, visit_id: str, labels: Sequence[int]) -> None:
    """Replaces a visit's candidates. Anybody who has just been erased is left out."""
    connection.execute(delete(candidates).where(candidates.c.recognition_id == visit_id))
    existing = set(connection.scalars(select(people.c.label).where(people.c.label.in_(labels)))) if labels else ()
    rows = [{"label": label, "rank": rank} for rank, label in enumerate(labels) if label in existing]
    if rows:
        connection.execute(insert(candidates).values(recognition_id=visit_id), rows)
