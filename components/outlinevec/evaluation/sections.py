"""The label-free task: a held-out sentence retrieves the rest of its own section."""

from pathlib import Path

from outlinevec.corpus.sections import read_sections
from outlinevec.evaluation.retrieval import Query, Retrieval


def section_retrieval(prepared: Path, split: str) -> Retrieval:
    """Training sections are among the candidates, so that a small corpus has some to confuse."""
    sections = [s for s in read_sections(prepared) if s.split in (split, "train")]
    places = {text: place for place, text in enumerate(dict.fromkeys(s.text for s in sections))}
    queries = [Query(s.query, frozenset({places[s.text]})) for s in sections if s.split == split]
    return Retrieval(list(places), {split: queries})
