"""The date that each version states, and the one by which near-copies were ordered so far."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "version", sa.Column("dated", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("version", sa.Column("stated", sa.DateTime(timezone=True)))
    op.add_column("document", sa.Column("order_key", sa.String))
    op.execute(
        "UPDATE document SET order_key = COALESCE(SUBSTR(CAST(published AS TEXT), 1, 10), '') "
        "WHERE LOWER(SUBSTR(identity, 1, 4)) = 'http'"
    )
