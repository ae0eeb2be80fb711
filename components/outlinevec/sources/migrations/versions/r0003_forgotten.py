"""The documents that must not be taken in again."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "forgotten",
        *(sa.Column(name, sa.String, primary_key=True) for name in ("identity", "mark")),
        *(sa.Column(name, sa.String, nullable=False) for name in ("source", "path")),
        sa.Column("file", sa.String),
    )
