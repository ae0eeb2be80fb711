"""A self-contained page with each entity's names and references in one colour."""

from collections import Counter
from collections.abc import Iterator

from outlinevec.coreference.mentions import Span, Tokens
from outlinevec.coreference.resolver import Resolution
from outlinevec.pages import render

Mark = tuple[int | None, str]
"""The number of a chain, and what a reference's tooltip says."""


def render_page(resolution: Resolution, name: str) -> str:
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

    pieces = render(
        "outlinevec.coreference",
        name=name,
        sentences=(
            (tokens.sentence.role, _pieces(tokens, marked))
            for tokens, marked in zip(discourse.sentences, marks, strict=True)
        ),
        chains=list(chains),
        counts=counts,
    )
    return "".join(pieces)


def _pieces(tokens: Tokens, marks: dict[Span, Mark]) -> Iterator[tuple[str, int | None, str]]:
    text, done = tokens.sentence.text, 0
    for span, mark in sorted(marks.items()):
        start, end = tokens.characters(span)
        if start >= done:
            yield text[done:start], None, ""
            yield text[start:end], *mark
            done = end
    yield text[done:], None, ""
