"""Cameras that see only enrolled people, the names that the gate has not verified, and the votes behind those."""

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, Text, false, true

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("cameras", Column("closed_set", Boolean, nullable=False, server_default=false()))
    for table in ("recognitions", "events"):
        op.add_column(table, Column("verified", Boolean, nullable=False, server_default=true()))
    op.create_table(
        "votes",
        Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE"), nullable=False),
        Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE"), nullable=False),
        Column("weight", Float, nullable=False),
    )
    op.create_index("votes_by_recognition", "votes", ["recognition_id"])
    op.create_index("votes_by_label", "votes", ["label"])
