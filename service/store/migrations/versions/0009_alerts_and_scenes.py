"""Webhooks' names and tallies, the visit that began a cool-down, and pictures of the whole frame."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Text, false

revision = "0009"
down_revision = "0008"

SERIAL = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.add_column("webhooks", Column("name", Text))
    op.add_column("webhooks", Column("delivered", BigInteger, nullable=False, server_default="0"))
    op.add_column("webhooks", Column("last_delivered_at", BigInteger))
    op.add_column("webhooks", Column("failing_since", BigInteger))
    _cooldowns()
    op.add_column("cameras", Column("scenes", Boolean, nullable=False, server_default=false()))
    op.add_column("cameras", Column("scenes_after", BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "scenes",
        Column("serial", SERIAL, primary_key=True),
        Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE"), nullable=False),
        Column("track_id", Text, nullable=False),
        Column("quality", Float, nullable=False),
        Column("since", BigInteger, nullable=False),
        Column("until", BigInteger, nullable=False),
        Column("box", Text, nullable=False),
        Column("jpeg", LargeBinary, nullable=False),
    )
    op.create_index("scenes_by_recognition", "scenes", ["recognition_id"])


def _cooldowns() -> None:
    """The table loses its primary key, since one subject may now have a cool-down for each face."""
    running = op.get_bind().exec_driver_sql("SELECT webhook_id, subject, until FROM cooldowns").mappings().all()
    op.drop_table("cooldowns")
    cooldowns = op.create_table(
        "cooldowns",
        Column("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
        Column("subject", Text, nullable=False),
        Column("until", BigInteger, nullable=False),
        Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    )
    op.create_index("cooldowns_by_subject", "cooldowns", ["webhook_id", "subject", "until"])
    op.create_index("cooldowns_by_recognition", "cooldowns", ["recognition_id"])
    if running:
        op.get_bind().execute(cooldowns.insert(), [dict(row) for row in running])
