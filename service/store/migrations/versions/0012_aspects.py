"""The true shape of a camera's picture, and the one that its faces suggest."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("cameras", Column("aspect", Text))
    op.add_column("cameras", Column("suggested_aspect", Text))
