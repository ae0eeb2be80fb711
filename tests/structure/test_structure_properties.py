from hypothesis import given, settings
from hypothesis import strategies as st

from outlinevec import document as model
from outlinevec.structure import annotate_document, worker
from outlinevec.structure.links import LinkIndex

PIECES = ["Worm", "ACCESS", "it runs", ".", "First,", "Second,", "Finally,", ":", "2.1", "|", "-"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=9).map(" ".join)
small = st.integers(0, 3)
positive = st.integers(1, 3)
hrefs = st.sampled_from(["#a", "#b", "#", "other.html", "/x/T1", "doc.html", "http://[", "/a-slug"])
blocks = st.builds(
    model.Block,
    text=texts,
    role=st.sampled_from(model.ROLES),
    level=st.integers(0, 6),
    links=st.lists(st.builds(model.Link, small, st.integers(3, 9), hrefs), max_size=2).map(tuple),
    anchors=st.sampled_from([(), ("a",), ("b",)]),
    style=st.builds(model.Style, st.sampled_from([None, 10, 14]), st.sampled_from([0, 1])),
    item=st.none() | st.builds(model.ListItem, small, small, positive),
    cell=st.none() | st.builds(model.Cell, st.just(0), small, small, st.booleans(), positive),
    page=st.none() | positive,
)
entries = st.builds(model.TocEntry, texts, positive, st.sampled_from([None, "a"]), positive)
documents = st.builds(
    model.Document,
    blocks=st.lists(blocks, max_size=12).map(tuple),
    title=texts,
    site=texts,
    toc=st.lists(entries, max_size=3).map(tuple),
    running=st.lists(st.builds(model.RunningText, texts), max_size=2).map(tuple),
)


def squeezed(text):
    return "".join(text.split())


@settings(max_examples=150)
@given(documents)
def test_no_edge_dangles_repeats_or_points_at_itself(document):
    index = LinkIndex()
    index.add("doc", "s", "doc.html", "Doc")
    index.add("other", "s", "other.html", "Other")
    result = index.resolve(annotate_document(document, "doc.html", (-2, -1, 1)), "doc")
    sentences = result.sentences
    assert [s.index for s in sentences] == list(range(len(sentences)))
    assert all(s.text.strip() for s in sentences)
    assert len({(d.target, d.kind, d.text) for d in result.dependencies}) == len(
        result.dependencies
    )
    for edge in result.dependencies:
        assert edge.kind in (*model.STRUCTURE_KINDS, "window-2", "window-1", "window+1")
        assert edge.text.strip()
        assert edge.target >= 0 and sentences[edge.target].role != "code"
        if edge.governor is not None:
            assert 0 <= edge.governor != edge.target
            assert sentences[edge.governor].text == edge.text


@settings(max_examples=150)
@given(documents)
def test_no_text_is_lost_or_invented(document):
    result = annotate_document(document, "index.html")
    given_text = [squeezed(block.text) for block in document.blocks]
    body = "".join(squeezed(s.text) for s in result.sentences if s.role != "title")
    title = squeezed(result.title)
    # A block that shows the title becomes sentence 0; all others stay in order.
    without_headline = [
        "".join(given_text[:at] + given_text[at + 1 :])
        for at, text in enumerate(given_text)
        if text == title
    ]
    assert body in ("".join(given_text), *without_headline)
    assert title in given_text or title in squeezed(document.title)


@given(documents)
def test_an_annotation_crosses_between_processes_unchanged(document):
    result = annotate_document(document, "doc.html")
    assert worker.decode(worker.encode(result)) == result
