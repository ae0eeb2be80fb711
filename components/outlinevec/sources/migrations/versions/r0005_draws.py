"""What a stored document's split and share were drawn by, where that was not its identity.

The first release cut a mirror's `ioc-index.html` down to `ioc-`, and the second drew by that.
"""

import re
from urllib.parse import quote, unquote, urlsplit

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("split_key", "share_key"):
        op.add_column("document", sa.Column(name, sa.String))
    run = op.get_bind().execute
    listed = "SELECT identity, path, file FROM document WHERE identity LIKE 'http%://%'"
    keep = "UPDATE document SET split_key = :split, share_key = :share WHERE identity = :identity"
    for identity, path, file in run(sa.text(listed)).all():
        split = _cut(identity, path) or _cut(f"{identity}index.html", path)
        split = None if f"/{path}".endswith("/index.html") else split
        fetched = file is None and _cut(identity, unquote(urlsplit(identity).path)[1:])
        if share := split or fetched:
            run(sa.text(keep), {"split": split, "share": share, "identity": identity})


def _cut(identity: str, path: str) -> str | None:
    is_cut = path.endswith("index.html") and identity.endswith(f"/{quote(path)}")
    mirrored = is_cut and re.match("https?://.", identity.removesuffix(f"/{quote(path)}"))
    return identity.removesuffix("index.html") if mirrored else None
