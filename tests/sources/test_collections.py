"""Files with a document on each line."""

import gzip
import io
import json
import tarfile
from dataclasses import replace

import pytest

import outlinevec
from outlinevec import limits
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.preparation.selection import Traits, select_documents
from outlinevec.corpus.shards import read_corpus
from outlinevec.reading import read_document
from outlinevec.reading.dumps import read_collection
from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources.files import read_path
from outlinevec.sources.found import Found
from outlinevec.sources.ingest import Source

TALKS = [["Café ? It is late .", "No , thanks ."], ["Who is it ?", "The courier .", "Come up ."]]
LINES = "".join(" __eou__ ".join(turns) + " __eou__\n" for turns in TALKS)
CHATS = "".join(json.dumps({"messages": [{"content": t} for t in ts]}) + "\n" for ts in TALKS)


def article(name, body):
    html = f"<html><head><title>{name}</title></head><body><p>{body}</p></body></html>"
    url = f"https://wiki.example/wiki/{name.replace(' ', '_')}"
    return json.dumps({"name": name, "url": url, "article_body": {"html": html}}) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", LINES.encode()),
        ("a.txt", f"\n{LINES}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", LINES.encode("utf-16")),
        ("a.txt", LINES.encode("cp1252")),
        ("a.txt.gz", gzip.compress(LINES.encode())),
        ("a.jsonl", CHATS.encode()),
    ],
)
def test_each_dialogue_is_a_document_and_each_turn_a_block(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    documents = [
        read_document(found.content, found.path) for found in read_path(tmp_path, read_collection)
    ]
    assert [[block.text for block in document.blocks] for document in documents] == TALKS


def test_a_turn_is_governed_by_the_one_before_in_its_own_dialogue(tmp_path):
    (tmp_path / "a.txt").write_text(LINES)
    found = [[g.text for g in s.governors] for s in outlinevec.annotate(tmp_path / "a.txt")]
    assert found == [[], [TALKS[0][0]], [], [TALKS[1][0]], [TALKS[1][1]]]


def test_a_new_line_renames_no_dialogue_and_a_bad_one_loses_none(tmp_path):
    (tmp_path / "a.txt").write_text(LINES)
    before = list(read_path(tmp_path, read_collection))
    (tmp_path / "a.txt").write_text(f"Hello . __eou__\nno turns here\n{LINES}")
    _, bad, *after = read_path(tmp_path, read_collection)
    assert (bad.path, bad.reason, after) == ("a.txt/line 2", "damaged", before)


def test_other_text_files_stay_whole(tmp_path):
    contents = [b'{"a": 1}\n{"a": 2}\n', gzip.compress(b"cut short")[:-6], b"", b"\xff\xfeodd"]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.txt").write_bytes(content)
    assert [found.content for found in read_path(tmp_path, read_collection)] == contents


def test_a_held_out_copy_of_a_training_dialogue_is_dropped(tmp_path, annotate_folder):
    (tmp_path / "test.txt").write_text(LINES)
    (tmp_path / "train.txt").write_text(LINES.splitlines()[1])
    documents = [
        replace(d, entry=replace(d.entry, source=d.entry.path.partition(".")[0]))
        for d in read_corpus(annotate_folder(tmp_path))
    ]
    fixed = {"train": "train", "test": "test"}
    traits = [Traits.of(document, BenchmarkText(())) for document in documents]
    selection = select_documents(traits, 0.85, 0.1, 0.1, fixed)
    assert sorted(selection.splits.values()) == ["test", "train"]
    assert [name.split("/")[1] for name in selection.near_copies] == ["test.txt"]


def test_a_dump_larger_than_any_document_is_streamed_and_its_links_resolve(
    tmp_path, annotate_folder, monkeypatch
):
    parts = [
        article("Node.js", 'It runs on <a href="./Event_loop">a loop</a>.') + article("B", "Bee."),
        article("Event loop", "It waits for events."),
    ]
    with tarfile.open(tmp_path / "wiki.json.tar.gz", "w:gz") as dump:
        for number, part in enumerate(parts):
            info = tarfile.TarInfo(f"wiki_{number}.ndjson")
            info.size = len(part)
            dump.addfile(info, io.BytesIO(part.encode()))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(parts[0]) - 1)
    documents = {d.entry.identity: d.annotation for d in read_corpus(annotate_folder(tmp_path))}
    assert len(documents) == 3
    edges = documents["https://wiki.example/wiki/Node.js"].dependencies
    assert [e.linked for e in edges if e.kind == "link"] == ["https://wiki.example/wiki/Event_loop"]


def test_a_cut_dump_gives_what_it_has_and_says_so(tmp_path):
    lines = "".join(article(f"Page {n}", str(7**n)) for n in range(400))
    (tmp_path / "wiki.ndjson.gz").write_bytes(gzip.compress(lines.encode())[:-2000])
    *articles, last = read_path(tmp_path, read_collection)
    assert len(articles) > 300
    assert last.reason == "truncated"


def test_a_larger_share_keeps_a_smaller_ones_documents(tmp_path):
    files = [Found(f"page {n}", b"") for n in range(1000)]
    small, large = (
        set(filter(Source("a", tmp_path, share=s, formats=FORMATS).takes, files))
        for s in (0.1, 0.5)
    )
    assert small < large
    assert len(small) == pytest.approx(100, abs=30)
