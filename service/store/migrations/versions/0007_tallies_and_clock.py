"""Tallies that spare the service a walk through the whole history, and the time that it last believed.

Triggers keep the tallies, since rows also go by their foreign keys. Each only appends to a log, so that cameras which
write side by side never wait for one row. On SQLite, a later migration that rebuilds a table must make its triggers
anew.
"""

import time
from itertools import groupby

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer, Text, text

revision = "0007"
down_revision = "0006"

SERIAL = BigInteger().with_variant(Integer, "sqlite")
GROW = "INSERT INTO growth (visits, crop_bytes) VALUES ({}, {})".format
STALE = "INSERT INTO stale_groups (stranger_id) VALUES ({}.stranger_id)".format
STALE_OF_VISIT = (
    "INSERT INTO stale_groups (stranger_id)"
    " SELECT stranger_id FROM faces WHERE recognition_id = NEW.id AND stranger_id IS NOT NULL"
)
TRIGGERS = {
    "visit_added": ("INSERT ON recognitions", "true", GROW(1, "NEW.crop_bytes")),
    "visit_removed": ("DELETE ON recognitions", "true", GROW(-1, "-OLD.crop_bytes")),
    "visit_weighed": (
        "UPDATE OF crop_bytes ON recognitions",
        "NEW.crop_bytes != OLD.crop_bytes",
        GROW(0, "NEW.crop_bytes - OLD.crop_bytes"),
    ),
    "stranger_seen": (
        "UPDATE OF label, first_seen, last_seen ON recognitions",
        "NEW.label IS NULL OR OLD.label IS NULL",
        STALE_OF_VISIT,
    ),
    "face_added": ("INSERT ON faces", "NEW.stranger_id IS NOT NULL", STALE("NEW")),
    "face_removed": ("DELETE ON faces", "OLD.stranger_id IS NOT NULL", STALE("OLD")),
    "face_joined": ("UPDATE OF stranger_id, dismissed ON faces", "NEW.stranger_id IS NOT NULL", STALE("NEW")),
    "face_left": ("UPDATE OF stranger_id ON faces", "OLD.stranger_id IS NOT NULL", STALE("OLD")),
}


def upgrade() -> None:
    _clock()
    _indexes()
    op.create_table(
        "growth",
        Column("serial", SERIAL, primary_key=True),
        Column("visits", BigInteger, nullable=False),
        Column("crop_bytes", BigInteger, nullable=False),
    )
    op.execute(
        "INSERT INTO growth (visits, crop_bytes) SELECT count(*), coalesce(sum(crop_bytes), 0) FROM recognitions"
    )
    _strangers()
    for name, (event, condition, statement) in TRIGGERS.items():
        body = f"BEGIN {statement}; END"
        if op.get_bind().dialect.name == "postgresql":
            function = f"facelearn_{name}()"
            code = f"$$ BEGIN {statement}; RETURN NULL; END $$"
            op.execute(f"CREATE OR REPLACE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql AS {code}")
            body = f"EXECUTE FUNCTION {function}"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} FOR EACH ROW WHEN ({condition}) {body}")


def _clock() -> None:
    """A store believes the latest time in it, so that a wrong clock at its next start erases nothing."""
    op.add_column("gallery", Column("clock_at", BigInteger, nullable=False, server_default="0"))
    op.add_column("gallery", Column("doubted_since", BigInteger))
    op.add_column("gallery", Column("doubted_until", BigInteger))
    stamps = ("recognitions", "first_seen"), ("audit", "at"), ("events", "created_at"), ("people", "created_at")
    times = [op.get_bind().scalar(text(f"SELECT max({column}) FROM {table}")) for table, column in stamps]
    latest = max(filter(None, times), default=round(time.time() * 1e6))
    op.get_bind().execute(text("UPDATE gallery SET clock_at = :latest"), {"latest": latest})


def _indexes() -> None:
    for name, sign in (("recognitions_pictured", ">"), ("strangers_pictured", "=")):
        where = text(f"crop_bytes > 0 AND coalesce(label, 0) {sign} 0")
        op.create_index(name, "recognitions", ["last_seen"], sqlite_where=where, postgresql_where=where)
    op.drop_index("faces_by_stranger", "faces")
    op.create_index("faces_by_stranger", "faces", ["stranger_id", "crop"])


def _strangers() -> None:
    op.create_table(
        "stale_groups",
        Column("serial", SERIAL, primary_key=True),
        Column("stranger_id", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("stale_groups_by_stranger", "stale_groups", ["stranger_id"])
    strangers = op.create_table(
        "strangers",
        Column("id", Text, primary_key=True),
        Column("visits", Integer, nullable=False),
        Column("first_seen", BigInteger, nullable=False),
        Column("last_seen", BigInteger, nullable=False),
        Column("dismissed", Boolean, nullable=False),
        Column("camera_ids", JSON, nullable=False),
        Column("recognition_ids", JSON, nullable=False),
    )
    op.create_index("strangers_in_order", "strangers", ["dismissed", "last_seen", "id"])
    where = text("visits > 1")
    op.create_index(
        "strangers_returning", "strangers", ["dismissed", "last_seen", "id"], sqlite_where=where, postgresql_where=where
    )
    members = text(
        "SELECT stranger_id, id, camera_id, first_seen, last_seen, dismissed FROM faces"
        " JOIN recognitions ON id = recognition_id WHERE stranger_id IS NOT NULL AND label IS NULL"
        " ORDER BY stranger_id, first_seen DESC, id"
    )
    rows = []
    for id, own in groupby(op.get_bind().execute(members), lambda member: member.stranger_id):
        _, ids, camera_ids, starts, ends, dismissals = zip(*own, strict=True)
        times = {"first_seen": min(starts), "last_seen": max(ends)}
        lists = {"camera_ids": sorted(set(camera_ids)), "recognition_ids": ids[:8]}
        rows.append({"id": id, "visits": len(ids), "dismissed": any(dismissals), **times, **lists})
    if rows:
        op.get_bind().execute(strangers.insert(), rows)
