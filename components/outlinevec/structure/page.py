"""A self-contained page on which choosing a sentence lights up its governors."""

from collections.abc import Iterable, Iterator, Sequence

from outlinevec.pages import render
from outlinevec.structure.files import AnnotatedSentence


def render_page(documents: Iterable[Sequence[AnnotatedSentence]]) -> Iterator[str]:
    shown = (sentences for sentences in documents if sentences)
    return render("outlinevec.structure", documents=shown, governors=_governors)


def _governors(sentence: AnnotatedSentence) -> list[tuple[str, int | str]]:
    """Each governor by its index, or by its text where it is not on the page."""
    return [(g.kind, g.text if g.index is None else g.index) for g in sentence.governors]
