"""Self-contained pages. Each loads nothing, and runs no script but its own."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, StrictUndefined


def render(package: str, **values: object) -> Iterator[str]:
    """The package's assets/page.html, piece by piece, with page.css and any page.js inside it."""
    assets = files(package) / "assets"
    for name, file in (("style", assets / "page.css"), ("script", assets / "page.js")):
        if file.is_file():
            values[name] = source = file.read_text(encoding="utf-8")
            digest = hashlib.sha256(source.encode()).digest()
            values[f"{name}_hash"] = base64.b64encode(digest).decode()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = (assets / "page.html").read_text(encoding="utf-8")
    return environment.from_string(template).generate(values)
