"""Why a visit has no name, whom it may be, and the cameras that follow bodies."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Integer, Text, false, text

revision = "0008"
down_revision = "0007"

GOOD = 0.4
"""The quality from which a face counted as clear."""


def upgrade() -> None:
    op.add_column("cameras", Column("bodies", Boolean, nullable=False, server_default=false()))
    op.add_column("tracks", Column("body_id", Text))
    op.add_column("recognitions", Column("reason", Text))
    op.add_column("events", Column("reason", Text))
    op.add_column("events", Column("former_reason", Text))
    op.create_table(
        "candidates",
        Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE"), nullable=False),
        Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE"), nullable=False),
        Column("rank", Integer, nullable=False),
        Column("merged_from", Text),
    )
    op.create_index("candidates_by_recognition", "candidates", ["recognition_id"])
    op.create_index("candidates_by_label", "candidates", ["label"])
    _explain_the_history()
    where = text("label IS NULL")
    for name, columns in (("reason", []), ("reason_and_camera", ["camera_id"])):
        indexed = ["reason", *columns, "first_seen", "id"]
        op.create_index(f"recognitions_by_{name}", "recognitions", indexed, sqlite_where=where, postgresql_where=where)


def _explain_the_history() -> None:
    """Every nameless visit was called a stranger's. It stays one, unless its crops show that the face was poor."""
    op.execute(
        "UPDATE recognitions SET reason = CASE"
        f" WHEN NOT confirmed AND (SELECT max(quality) FROM crops WHERE recognition_id = recognitions.id) < {GOOD}"
        " THEN 'poor_face' ELSE 'stranger' END WHERE label IS NULL"
    )
    op.execute(
        "UPDATE events SET reason ="
        " coalesce((SELECT reason FROM recognitions WHERE id = events.recognition_id), 'stranger')"
        " WHERE label IS NULL AND recognition_id IS NOT NULL"
    )
