"""The one cut into passages."""

from hypothesis import given
from hypothesis import strategies as st

from outlinevec.corpus.passages import cut, passages_of
from outlinevec.document import ROLES, Annotation, Sentence
from outlinevec.structure.files import annotate_paths


@given(st.lists(st.tuples(st.sampled_from(ROLES), st.integers(0, 400))))
def test_every_sentence_is_in_one_passage(shapes):
    sentences = tuple(Sentence(n, "a " * words, role) for n, (role, words) in enumerate(shapes))
    spans = [passage.span for passage in cut(Annotation("", sentences, ()))]
    assert all(spans) and [place for span in spans for place in span] == list(range(len(shapes)))


def test_a_passage_is_read_under_its_title_and_its_last_two_headings(tmp_path):
    long = " ".join(f"Sentence number {n} has exactly ten words in it here." for n in range(40))
    (path := tmp_path / "a.md").write_text(
        f"# Guide\n\n{long}\n\n## Phones\n\n### Setup\n\nPress it.\n\n### Camera\n\n"
        "#### Zoom\n\nPinch the screen to zoom in. Done.\n\n#### Flash\n\nTap the bolt."
    )
    [annotation] = annotate_paths([path]).read.values()
    passages = cut(annotation)
    assert [(p.above, len(p.sentences)) for p in passages[:2]] == [(("Guide",), 20)] * 2
    assert [p.text for p in passages[2:]] == [
        "Guide. Phones. Setup. Press it.",
        "Guide. Camera. Zoom. Pinch the screen to zoom in. Done.",
        "Guide. Camera. Flash. Tap the bolt.",
    ]
    *_, trained = passages_of(annotation, lambda text: text != "Camera")
    assert trained.text == "Guide. Zoom. Pinch the screen to zoom in."
    assert trained.span == passages[3].span
