"""All that is held on one person, as a ZIP file."""

import json
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import ColumnElement, Connection, Table, select

from facelearn.pipeline.faces import Box
from facelearn.service.documents import time_text
from facelearn.service.store import merges, people, schema

INTERNAL = {
    "label",
    "name_key",
    "search_key",
    "serial",
    "digest",
    "announced",
    "is_long",
    "crop_bytes",
    "held_out",
    "group_keys",
    "crop",
    "is_placed",
    "shows",
    "body_id",
    "lent",
    "resembles",
    "lookalikes",
}
"""The columns that an export leaves out.

They only tie rows together, but for the last two, which are other people's.
"""
FACE = {"jpeg", "vectors", "box", "place"}
"""The columns that are left out of a person's scenes, and of the corrections that are held against them.

Those pictures show other people. The corrections that show the person's own face are exported as `mistaken`.
"""


def write_dossier(connection: Connection, person_id: str, file: IO[bytes]) -> None:
    label = people.get(connection, person_id).label
    own_visits = select(schema.recognitions.c.id).where(schema.recognitions.c.label == label)
    own_ids = [person_id, *(merge.id for merge in merges.into(connection, label))]
    with ZipFile(file, "w") as archive:
        document: dict[str, Any] = {}
        for table in schema.metadata.sorted_tables:
            is_of_a_visit = "recognition_id" in table.c and table.c.recognition_id.references(schema.recognitions.c.id)
            if is_of_a_visit and table not in (schema.candidates, schema.votes):
                own: ColumnElement[bool] = table.c.recognition_id.in_(own_visits)
            elif "label" in table.c and table is not schema.changes:
                own = table.c.label == label
            else:
                continue
            hidden = FACE if table in (schema.corrections, schema.scenes) else set()
            document[table.name] = _entries(connection, archive, table.name, table, own, hidden)
        shown = schema.corrections.c.shows.in_(own_ids)
        document["mistaken"] = _entries(connection, archive, "mistaken", schema.corrections, shown, set())
        document = {"person": document.pop("people")[0], **document}
        archive.writestr("person.json", json.dumps(document, indent=1), ZIP_DEFLATED)


def _entries(
    connection: Connection, archive: ZipFile, title: str, table: Table, own: ColumnElement[bool], hidden: set[str]
) -> list[dict[str, Any]]:
    shown = [column for column in table.c if column.name not in INTERNAL | hidden]
    rows = connection.execute(select(*shown).where(own)).mappings()
    return [_entry(archive, table, f"{title}/{number}.jpg", dict(row)) for number, row in enumerate(rows, 1)]


def _entry(archive: ZipFile, table: Table, picture: str, row: dict[str, Any]) -> dict[str, Any]:
    entry = {name: value for name, value in row.items() if value is not None}
    for name, value in entry.items():
        if name == "jpeg":
            entry[name] = picture
            archive.writestr(picture, value)
        elif isinstance(table.c[name].type, schema.Time):
            entry[name] = time_text(value)
        elif isinstance(table.c[name].type, schema.Floats):
            entry[name] = value.tolist()
        elif isinstance(value, Box):
            entry[name] = [value.x, value.y, value.width, value.height]
    return entry
