"""Listing, reading and comparing whole documents."""

import json
import tempfile
from dataclasses import asdict

import pytest
from typer.testing import CliRunner

from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import BadQuery, UnreadableDocument
from outlinevec.index.documents import list_documents, read_whole
from outlinevec.index.repeats import repeated
from outlinevec.index.scope import Scope
from outlinevec.index.similar import find_similar
from outlinevec.index.withdrawals import record
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.searching import current_index, refresh_index
from outlinevec.sources.manifest import Entry
from outlinevec.stems import language_named
from outlinevec.storage import replacing
from outlinevec.structure.files import Governor, annotate_content
from outlinevec_flows.cli import app
from outlinevec_flows.workspace.creation import create_workspace

WIPER = [
    "The wiper encrypts the disk and overwrites the boot record.",
    "Then the wiper deletes every shadow copy and reboots the host.",
]
STEALER = [
    "The stealer takes browser cookies and saved passwords.",
    "It uploads the stolen wallets to 10.9.8.7 every hour.",
]
DOCUMENTS = {
    "blog/wiper": ["Wiper", *WIPER],
    "blog/stealer": ["Stealer", *STEALER],
    "feed/phish": ["Phishing", "An invoice lure leads accountants to a forged portal."],
    "feed/router": ["Routers", "Old firmware lets a botnet relay traffic through home routers."],
}
DATES = {"blog/wiper": "2024-03-01", "blog/stealer": "2025-01-05", "feed/phish": "2023-01-01"}


def table():
    return WordEmbedder(WordTable.untrained(language_named("english")), "none")


@pytest.fixture
def workspace(put_corpus, tmp_path):
    made = create_workspace(tmp_path / "w", "sample", [])
    with made.params.open("a") as params:
        params.write("search: {model: models/mine}\n")
    table().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS, DATES, {"blog/stealer": "TLP:AMBER"})
    return made


def run(workspace, *words):
    words = ["-C", workspace.root, *words]
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_documents_are_listed_newest_first_within_the_filters(workspace):
    def listed(*options):
        found = json.loads(run(workspace, "documents", "--json", *options))
        return [one["document"].partition("/")[2] for one in found]

    assert listed() == ["stealer", "wiper", "phish", "router"]
    assert listed("--since", "2024-03-01") == ["stealer", "wiper"]
    assert listed("--until", "2024-03-01", "--source", "blog") == ["wiper"]
    assert listed("--marking", "none", "--limit", 1) == ["wiper"]
    assert "2025-01-05  [TLP:AMBER] On stealer" in run(workspace, "documents")
    with pytest.raises(BadQuery, match="no tags"):
        listed("--tag", "T1490")


def test_a_file_finds_its_like_with_the_passages_and_leaves_no_trace(
    workspace, tmp_path, monkeypatch
):
    refresh_index(workspace)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (file := tmp_path / "new.md").write_text(
        "# Quillfrost\n\nTLP:RED\n\n## Victims\n\nTwo harbours were hit in March.\n\n## Damage\n\n"
        "This wiper overwrites the boot record, deletes shadow copies and encrypts each disk.\n"
    )

    def files():
        return {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}

    run(workspace, "documents")
    before = files()
    best, *others = json.loads(run(workspace, "similar", file, "--json"))
    assert files() == before and not any(scratch.iterdir())
    assert (best["document"], best["title"], best["date"]) == (
        "blog/wiper",
        "On wiper",
        "2024-03-01",
    )
    assert not best["weak"] and all(one["weak"] for one in others)
    [pair] = best["passages"]
    assert (pair["text"], pair["index"]) == (" ".join(WIPER), 1)
    assert pair["asked"].startswith("This wiper")
    assert "theirs: The wiper" in run(workspace, "similar", file)
    assert "wiper" not in run(workspace, "similar", file, "--source", "feed").split("yours")[0]


@pytest.mark.parametrize("content", [None, b"", b"\0\1\2" * 99])
def test_a_file_that_cannot_be_read_is_named(workspace, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.md").write_bytes(content)
    with pytest.raises(UnreadableDocument, match=r"bad\.md"):
        run(workspace, "similar", tmp_path / "bad.md")


def test_the_documents_of_a_dump_are_one_with_the_strictest_marking():
    rows = [{"title": "A", "text": WIPER[0]}, {"title": "B", "text": WIPER[1], "tlp": "red"}]
    joined = annotate_content("\n".join(map(json.dumps, rows)).encode(), "rows.jsonl")
    assert joined.marking == "TLP:RED" and set(WIPER) < {one.text for one in joined.sentences}
    assert [one.index for one in joined.sentences] == list(range(len(joined.sentences)))
    inner = [edge for edge in joined.dependencies if edge.governor is not None]
    assert inner and all(joined.sentences[edge.governor].text == edge.text for edge in inner)


def test_all_of_a_long_document_counts_and_its_transformer_reads_a_few_passages(
    workspace, monkeypatch
):
    HybridEmbedder(table(), table(), 1).save(workspace.models / "mine")
    index, read = current_index(workspace), []
    slow = index.ranker.model.contextual
    monkeypatch.setattr(slow, "_encode", lambda texts: read.extend(texts) or table()._encode(texts))
    texts = [*(f"Chapter {n} thanks our sponsors." for n in range(1200)), *STEALER * 900]
    long = Annotation("", tuple(Sentence(n, text, "body") for n, text in enumerate(texts)), ())
    best = find_similar(index, long, 1, Scope())[0]
    assert (best.document, best.marking, len(read)) == ("blog/stealer", "TLP:AMBER", 6)
    assert best.passages[0].asked_index >= 1200


def test_a_document_of_the_corpus_is_not_its_own_like(workspace, put_corpus):
    put_corpus(workspace.corpus, {**DOCUMENTS, "feed/again": ["Again", WIPER[0]]})
    found = find_similar(current_index(workspace), "blog/wiper", 10, Scope())
    assert found[0].document == "feed/again" and len(found) == 4


def test_a_document_is_read_whole_until_it_or_one_that_it_links_to_is_withdrawn(workspace):
    def document(name, title, sentences, edges=()):
        own = tuple(Sentence(n, text, role) for n, (text, role) in enumerate(sentences))
        entry = Entry(name, "hash", "blog", name, None, None)
        return CorpusDocument(entry, Annotation(title, own, edges, marking="TLP:GREEN"))

    sentences = [("Moth", "title"), ("Spread", "heading"), ("By mail", "body"), (WIPER[0], "body")]
    edges = (
        Dependency(2, "heading2", "Spread", 1),
        Dependency(3, "heading2", "Spread", 1),
        Dependency(3, "style", "By mail", 2),
        Dependency(3, "window-1", "By mail", 2),
        Dependency(3, "header_footer", "Acme"),
        Dependency(3, "link", "Secret lamp", None, "/b", "b"),
    )
    both = [document("a", "Moth", sentences, edges), document("b", "Secret lamp", sentences[3:])]
    with replacing(workspace.corpus) as draft:
        write_corpus(draft, both, [])
    whole = read_whole(current_index(workspace), "a")
    assert whole.marking == "TLP:GREEN"
    assert [(one.text, one.role) for one in whole.sentences] == sentences
    assert [(one.index, one.depth) for one in whole.outline] == [(0, 0), (1, 0), (2, 1)]
    assert whole.sentences[3].governors == [
        Governor("heading2", "Spread", 1),
        Governor("style", "By mail", 2),
        Governor("header_footer", "Acme"),
        Governor("link", "Secret lamp"),
    ]
    record(workspace, ["b"])
    index = current_index(workspace)
    assert "Secret" not in str(asdict(read_whole(index, "a")))
    assert [one.document for one in list_documents(index, Scope())] == ["a"]
    assert find_similar(index, "a", 5, Scope()) == []
    for ask in (read_whole, lambda index, name: find_similar(index, name, 5, Scope())):
        with pytest.raises(BadQuery, match="no document 'b'"):
            ask(index, "b")


def test_a_digest_or_a_rewording_repeats_and_one_new_indicator_does_not(workspace, put_corpus):
    new = {
        "new/digest": ["Digest", *WIPER, STEALER[1]],
        "new/reworded": [
            "Reworded",
            "Saved passwords and browser cookies are what this stealer takes.",
        ],
        "new/indicator": ["Update", *WIPER, *STEALER, STEALER[1].replace(".7 ", ".6 ")],
        "new/more": ["More", *WIPER, "A second wave struck three ferry operators overnight."],
        "new/first": ["First", "Forged diplomas were sold on a chess forum."],
        "new/second": ["Second", "Forged diplomas were sold on a chess forum."],
    }
    put_corpus(workspace.corpus, DOCUMENTS | new)
    index, names = current_index(workspace), list(new)
    assert [repeated(index, name, names[place:]) for place, name in enumerate(names)] == [
        ["blog/wiper", "blog/stealer"],
        ["blog/stealer"],
        *[[]] * 3,
        ["new/first"],
    ]
