"""Self-contained pages. Each loads nothing, and runs no script but its own."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, StrictUndefined


def render(package: str, **values: object) -> Iterator[str]:
    """The package's assets/page.html, piece by piece, with page.css and page.js inside it."""
    template, style, script = (
        (files(package) / "assets" / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        for source in (style, script)
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(template).generate(
        style=style, script=script, style_hash=style_hash, script_hash=script_hash, **values
    )
