"""The first format."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Computed, Float, ForeignKey, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None


def _columns(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _owner(name: str, kind: Any, target: str, *, nullable: bool = False) -> Column[Any]:
    return Column(name, kind, ForeignKey(target, ondelete="CASCADE"), nullable=nullable)


def upgrade() -> None:
    gallery = op.create_table(
        "gallery",
        Column("id", Integer, primary_key=True),
        *_columns(revision=BigInteger, front_end=Text, learner=Text, token=BigInteger, last_event=BigInteger),
        Column("projection", LargeBinary),
        Column("forgotten_at", BigInteger),
        Column("leader", Text),
    )
    counters = {"revision": 0, "token": 0, "last_event": 0}
    op.bulk_insert(gallery, [{"id": 1, "front_end": "classic", "learner": "amcs", **counters}])
    op.create_table(
        "workers",
        Column("id", Text, primary_key=True),
        *_columns(kind=Text, host=Text, pid=Integer, heard_at=BigInteger, lag=Float, handled=BigInteger),
    )
    op.create_table(
        "people",
        Column("label", Integer, primary_key=True),
        *_columns(id=Text, name=Text, name_key=Text, created_at=BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "enrollments",
        Column("id", Text, primary_key=True),
        _owner("label", Integer, "people.label"),
        *_columns(status=Text, accepted=Integer, rejected=JSON, warnings=JSON, created_at=BigInteger),
        Column("error", Text),
        Column("change", Text),
        Column("resembles", Integer, ForeignKey("people.label", ondelete="SET NULL")),
    )
    op.create_table(
        "samples",
        Column("serial", Integer, primary_key=True),
        _owner("label", Integer, "people.label"),
        _owner("enrollment_id", Text, "enrollments.id"),
        *_columns(id=Text, origin=Text, held_out=Boolean, digest=Text, quality=Float, created_at=BigInteger),
        Column("unusable_in", Text),
        Column("recognition_id", Text),
        *_columns(space=Text, vector=LargeBinary, box=Text, jpeg=LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "snapshots",
        Column("kind", Text, primary_key=True),
        *_columns(version=BigInteger, revision=BigInteger, space=Text, format=Integer, arrays=LargeBinary),
    )
    op.create_table(
        "cameras",
        Column("id", Text, primary_key=True),
        *_columns(name=Text, location=Text, zones=JSON, from_settings=Boolean, created_at=BigInteger),
        *_columns(status=Text, fps=Float, dropped=BigInteger, overloaded=Boolean, status_at=BigInteger),
        Column("worker_id", Text),
        Column("username", Text),
        Column("password", Text),
        Column("error", Text),
    )
    op.create_table(
        "recognitions",
        Column("id", Text, primary_key=True),
        _owner("label", Integer, "people.label", nullable=True),
        *_columns(camera_id=Text, score=Float, confirmed=Boolean, first_seen=BigInteger, last_seen=BigInteger),
        *_columns(ended=Boolean, crop_bytes=Integer),
        Column("announced", Integer),
        Column("box", Text),
        Column("is_long", Boolean, Computed("last_seen - first_seen > 600000000", persisted=True)),
    )
    op.create_table(
        "tracks",
        Column("id", Text, primary_key=True),
        _owner("recognition_id", Text, "recognitions.id"),
        _owner("label", Integer, "people.label", nullable=True),
        *_columns(sequence=BigInteger, score=Float, settled=Boolean, first_seen=BigInteger, last_seen=BigInteger),
        *_columns(box=Text, space=Text, vectors=LargeBinary),
    )
    op.create_table(
        "crops",
        Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        _owner("recognition_id", Text, "recognitions.id"),
        *_columns(track_id=Text, quality=Float, box=Text, jpeg=LargeBinary),
    )
    op.create_table(
        "corrections",
        Column("id", Text, primary_key=True),
        _owner("label", Integer, "people.label", nullable=True),
        *_columns(recognition_id=Text, camera_id=Text, created_at=BigInteger, space=Text, vectors=LargeBinary),
        Column("place", Text),
        Column("box", Text),
        Column("jpeg", LargeBinary),
    )
    op.create_table(
        "events",
        Column("serial", BigInteger, primary_key=True, autoincrement=False),
        _owner("recognition_id", Text, "recognitions.id"),
        _owner("label", Integer, "people.label", nullable=True),
        *_columns(type=Text, created_at=BigInteger, camera_id=Text, score=Float, ended=Boolean),
        *_columns(first_seen=BigInteger, last_seen=BigInteger),
        Column("replaces", Text),
    )
    op.create_table(
        "webhooks",
        Column("id", Text, primary_key=True),
        *_columns(url=Text, secret=Text, created_at=BigInteger),
        Column("error", Text),
    )
    op.create_table(
        "deliveries",
        Column("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
        Column("serial", BigInteger, ForeignKey("events.serial", ondelete="CASCADE"), primary_key=True),
        *_columns(attempts=Integer, due_at=BigInteger),
    )
    op.create_table(
        "keys",
        Column("id", Text, primary_key=True),
        *_columns(name=Text, role=Text, digest=Text, created_at=BigInteger),
    )
    op.create_table(
        "sessions",
        Column("digest", Text, primary_key=True),
        _owner("key_id", Text, "keys.id", nullable=True),
        *_columns(expires_at=BigInteger),
    )
    op.create_table(
        "updates",
        Column("serial", Integer, primary_key=True),
        *_columns(created_at=BigInteger, space=Text, people=Integer, samples=Integer, nodes=Integer),
        *_columns(error=Float, took_over=Boolean, archive=JSON),
    )
    op.create_index("corrections_by_camera", "corrections", ["camera_id"])
    op.create_index("events_by_recognition", "events", ["recognition_id"])
    op.create_index("events_by_label", "events", ["label"])
    op.create_index("events_by_time", "events", ["created_at"])
    op.create_index("deliveries_by_event", "deliveries", ["serial"])
    op.create_index("deliveries_by_time", "deliveries", ["due_at"])
    op.create_index("people_by_id", "people", ["id"], unique=True)
    op.create_index("people_by_name", "people", ["name_key"], unique=True)
    op.create_index("enrollments_by_status", "enrollments", ["status"])
    op.create_index("enrollments_by_label", "enrollments", ["label"])
    op.create_index("samples_by_id", "samples", ["id"], unique=True)
    op.create_index("samples_by_digest", "samples", ["label", "digest"], unique=True)
    op.create_index("samples_by_enrollment", "samples", ["enrollment_id"])
    op.create_index("samples_by_space", "samples", ["space", "label", "held_out"])
    op.create_index("recognitions_in_order", "recognitions", ["first_seen", "id"])
    op.create_index("recognitions_by_label", "recognitions", ["label", "first_seen", "id"])
    op.create_index("recognitions_by_camera", "recognitions", ["camera_id", "first_seen", "id"])
    op.create_index("recognitions_by_both", "recognitions", ["label", "camera_id", "first_seen", "id"])
    named: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), text("label IS NOT NULL"))
    op.create_index("recognitions_named", "recognitions", ["first_seen", "id"], **named)
    op.create_index("recognitions_named_by_camera", "recognitions", ["camera_id", "first_seen", "id"], **named)
    op.create_index("recognitions_long", "recognitions", ["is_long", "last_seen", "first_seen"])
    op.create_index("recognitions_by_end", "recognitions", ["ended", "last_seen"])
    op.create_index("tracks_by_recognition", "tracks", ["recognition_id"])
    op.create_index("crops_by_recognition", "crops", ["recognition_id"])
