"""What polls remember, and versions that are held in quarantine."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.add_column("document", sa.Column("file", sa.String))
    op.add_column("refusal", sa.Column("file", sa.String))
    op.add_column("version", sa.Column("returned", moment))
    for name in ("content_type", "served_hash", "held_reason", "held_detail"):
        op.add_column("version", sa.Column(name, sa.String))
    op.add_column("version", sa.Column("released", moment))
    op.create_table(
        "source",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("address", sa.String),
        sa.Column("last_read", moment),
        sa.Column("faults", sa.JSON, nullable=False),
    )
    op.create_table(
        "file",
        sa.Column("source", sa.String, primary_key=True),
        sa.Column("path", sa.String, primary_key=True),
        sa.Column("stamp", sa.String, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
    )
    op.create_table(
        "link",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("source", sa.String, nullable=False, index=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("parent", "url", "stamp")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("is_listing", "whole", "due")),
        sa.Column("published", moment),
        sa.Column("content", sa.LargeBinary),
        *(sa.Column(name, sa.String) for name in ("etag", "modified", "identity")),
        sa.Column("checked", moment),
        sa.Column("misses", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String) for name in ("reason", "detail")),
    )
    op.create_table(
        "pause",
        sa.Column("host", sa.String, primary_key=True),
        sa.Column("until", moment, nullable=False),
    )
