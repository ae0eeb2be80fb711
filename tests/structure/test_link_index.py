from itertools import permutations

import pytest

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.structure.links import LinkIndex

DOCUMENTS = [
    ("here", "site", "top/groups/G1/index.html", "Group", ["https://site.example/groups/G1/"]),
    ("worm", "site", "top/software/S1/index.html", "Worm"),
    ("guide", "site", "top/docs/café guide.md", "Guide"),
    ("docs", "site", "top/docs/README.md", "Docs"),
    ("post", "feed", "p", "Post", ["https://www.blog.example/post/?p=1"]),
    ("mirror", "site", "top/old.example/a.html", "Mirror"),
    ("foreign", "other", "top/software/S2/index.html", "Foreign"),
]


def resolved(*links, documents=DOCUMENTS):
    index = LinkIndex()
    for document in documents:
        index.add(*document)
    edges = tuple(Dependency(0, "link", text, href=href) for href, text in links)
    result = index.resolve(Annotation("", (Sentence(0, "See.", "body"),), edges), "here")
    return [(edge.text, edge.linked) for edge in result.dependencies]


@pytest.mark.parametrize(
    ("href", "identity"),
    [
        ("/software/S1", "worm"),
        ("/software/S1/#use", "worm"),
        ("../../software/S1/index.html", "worm"),
        ("https://site.example/software/S1/", "worm"),
        ("../../docs/caf%C3%A9%20guide.html", "guide"),
        ("/docs/café guide/", "guide"),
        ("/docs/", "docs"),
        ("http://blog.example/post?p=1&utm_source=x", "post"),
        ("//blog.example/post?p=1", "post"),
        ("https://old.example/a", "mirror"),
    ],
)
def test_a_link_gets_its_documents_title(href, identity):
    assert resolved((href, "stand-in")) == [(identity.capitalize(), identity)]


@pytest.mark.parametrize(
    "href",
    [
        "/software/S2",
        "https://elsewhere.example/software/S1",
        "https://blog.example/post?p=2",
        "http://bad[.]example/x",
        "../../../../../software/S1",
    ],
)
def test_any_other_link_keeps_its_stand_in(href):
    assert resolved((href, "stand-in")) == [("stand-in", None)]


def test_empty_own_and_repeated_links_are_dropped():
    links = [("/x", ""), ("/groups/G1", "Me"), ("/software/S1", ""), ("/software/S1/", "")]
    assert resolved(*links) == [("Worm", "worm")]


def test_the_order_of_adding_does_not_matter():
    documents = [("here", "s", "a.md", "A"), ("x", "s", "b.md", "X"), ("y", "s", "b.html", "Y")]
    for order in permutations(documents):
        assert resolved(("b", ""), ("b.html", ""), documents=order) == [("X", "x"), ("Y", "y")]
