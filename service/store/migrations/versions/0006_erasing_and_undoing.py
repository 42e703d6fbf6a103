"""What erasing and undoing need to know: whose face a correction shows, what an enrollment is, and what a merge lent.

Warnings that name a file become remarks, which hold the file's name apart from the words.
"""

import re
import secrets
import uuid

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, Text, column, select, table, text

revision = "0006"
down_revision = "0005"

REMARKS = (
    ("unlike", r"The face in (.*) is unlike this person's other samples\. .*"),
    ("bystanders", r"There are other faces in (.*) too\. Only the person .*"),
    ("bystanders", r"(.*) shows other faces too\. Only the person .*"),
)


def upgrade() -> None:
    _tables()
    op.add_column("gallery", Column("id_key", Text, nullable=False, server_default=""))
    op.get_bind().execute(text("UPDATE gallery SET id_key = :key"), {"key": secrets.token_hex(32)})
    _corrections()
    _enrollments()
    _merges()


def _tables() -> None:
    op.create_table("erased_ids", Column("digest", Text, primary_key=True))
    op.create_table(
        "barred_tracks",
        Column("id", Text, primary_key=True),
        Column("heard_at", BigInteger, nullable=False),
        Column("correction_id", Text, ForeignKey("corrections.id", ondelete="CASCADE")),
    )
    op.create_table(
        "twins",
        Column("id", Text, primary_key=True),
        Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE"), nullable=False),
        Column("digest", Text, nullable=False),
        Column("enrollment_id", Text, ForeignKey("enrollments.id", ondelete="CASCADE")),
        Column("merged_from", Text),
    )
    op.create_index("twins_by_label", "twins", ["label"])
    op.create_index("twins_by_enrollment", "twins", ["enrollment_id"])
    op.create_table(
        "told",
        Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE"), nullable=False),
        Column("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
        Column("announced", Integer, nullable=False),
    )
    op.create_index("told_by_recognition", "told", ["recognition_id"])


def _corrections() -> None:
    op.add_column("corrections", Column("shows", Text))
    op.create_index("corrections_by_recognition", "corrections", ["recognition_id"])
    for name, visit in (("recognitions", "id"), ("samples", "recognition_id")):
        op.execute(
            f"UPDATE corrections SET shows = (SELECT max(coalesce(own.merged_from, people.id)) FROM {name} AS own"
            f" JOIN people ON people.label = own.label WHERE own.{visit} = corrections.recognition_id)"
            " WHERE shows IS NULL"
        )


def _enrollments() -> None:
    op.add_column("enrollments", Column("kind", Text, nullable=False, server_default="enrolled"))
    op.add_column("enrollments", Column("merged_from", Text))
    op.add_column("enrollments", Column("remarks", JSON, nullable=False, server_default="[]"))
    has_one = "EXISTS (SELECT 1 FROM samples WHERE samples.enrollment_id = enrollments.id AND {})".format
    learned, given = has_one("samples.origin = 'learned'"), has_one("samples.origin != 'learned'")
    op.execute(f"UPDATE enrollments SET kind = 'learned' WHERE {learned} AND NOT {given}")
    # Only a sample that was moved is older than the row which holds it.
    op.execute(f"UPDATE enrollments SET kind = 'moved' WHERE {has_one('samples.created_at < enrollments.created_at')}")

    connection = op.get_bind()
    rows = table("enrollments", column("id"), column("warnings", JSON), column("remarks", JSON))
    for id, warnings in connection.execute(select(rows.c.id, rows.c.warnings)).all():
        read = [(warning, _remark(warning)) for warning in warnings]
        if remarks := [remark for _, remark in read if remark]:
            plain = [warning for warning, remark in read if not remark]
            connection.execute(rows.update().where(rows.c.id == id).values(warnings=plain, remarks=remarks))


def _remark(warning: str) -> tuple[str, str] | None:
    for kind, pattern in REMARKS:
        if found := re.fullmatch(pattern, warning, re.DOTALL):
            return kind, found[1]
    return None


def _merges() -> None:
    op.add_column("merges", Column("photo_digest", Text))
    op.add_column("merges", Column("lent", JSON, nullable=False, server_default="[]"))
    connection, twins = op.get_bind(), table("twins", *map(column, ("id", "label", "digest", "merged_from")))
    lists = column("lent", JSON), column("shared", JSON)
    merges = table("merges", *map(column, ("id", "label", "external_id")), *lists)
    for merge in connection.execute(select(merges)).all():
        if merge.external_id:  # An id is unique, so whoever they were merged into has it from them or not at all.
            connection.execute(merges.update().where(merges.c.id == merge.id).values(lent=[f"id:{merge.external_id}"]))
        for digest in merge.shared:
            twin = {"id": str(uuid.uuid4()), "label": merge.label, "digest": digest, "merged_from": merge.id}
            connection.execute(twins.insert(), twin)
    op.drop_column("merges", "shared")
