"""A self-contained page with each entity's names and references in one colour."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from outlinevec.coreference.mentions import Span, Tokens
from outlinevec.coreference.resolver import Resolution

_ASSETS = files("outlinevec.coreference") / "assets"

Mark = tuple[int | None, str]
"""The number of a chain, and what a reference's tooltip says."""


def render_page(resolution: Resolution, name: str) -> str:
    """The page loads nothing, and runs no script but its own."""
    discourse, choices = resolution.discourse, resolution.choices
    counts = Counter(choice.candidate.entity for choice in choices.values() if choice.candidate)
    chains = {entity: number for number, (entity, _) in enumerate(counts.most_common())}
    marks: list[dict[Span, Mark]] = [
        {span: (chains[entity], "") for span, entity in names if entity in chains}
        for names in discourse.names
    ]
    for reference, (candidate, margin) in choices.items():
        answer = candidate.entity.name if candidate else "unresolved"
        chain = chains[candidate.entity] if candidate else None
        marks[reference.span.sentence][reference.span] = chain, f"{answer}, margin {margin:.2f}"

    template, style, script = (
        (_ASSETS / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        for source in (style, script)
    )
    return environment.from_string(template).render(
        name=name,
        sentences=(
            (tokens.sentence.role, _pieces(tokens, marked))
            for tokens, marked in zip(discourse.sentences, marks, strict=True)
        ),
        chains=list(chains),
        counts=counts,
        style=style,
        script=script,
        style_hash=style_hash,
        script_hash=script_hash,
    )


def _pieces(tokens: Tokens, marks: dict[Span, Mark]) -> Iterator[tuple[str, int | None, str]]:
    text, done = tokens.sentence.text, 0
    for span, mark in sorted(marks.items()):
        start, end = tokens.characters(span)
        if start >= done:
            yield text[done:start], None, ""
            yield text[start:end], *mark
            done = end
    yield text[done:], None, ""
