"""A self-contained page on which choosing a sentence lights up its governors."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from outlinevec.structure.files import AnnotatedSentence

_ASSETS = files("outlinevec.structure") / "assets"


def render_page(documents: Iterable[Sequence[AnnotatedSentence]]) -> Iterator[str]:
    """The page, piece by piece. It loads nothing, and runs no script but its own."""
    template, style, script = (
        (_ASSETS / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(template).generate(
        documents=(sentences for sentences in documents if sentences),
        governors=_governors,
        style=style,
        script=script,
        style_hash=_policy_hash(style),
        script_hash=_policy_hash(script),
    )


def _governors(sentence: AnnotatedSentence) -> list[tuple[str, int | str]]:
    """Each governor by its index, or by its text where it is not on the page."""
    return [(g.kind, g.text if g.index is None else g.index) for g in sentence.governors]


def _policy_hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
