import json
import logging

import pytest

from outlinevec import tlp
from outlinevec.corpus import build
from outlinevec.document import Annotation
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import OUT_OF_CPU
from outlinevec.reading import tesseract
from outlinevec.structure import parse_cache
from outlinevec_flows.stages.annotate import STAGE
from outlinevec_flows.updates import annotation, arrivals
from outlinevec_flows.versioning.fingerprints import fingerprint_file, write_fingerprints


@pytest.mark.parametrize(
    ("reason", "detail", "change"),
    [
        ("needs pandoc", "", (annotation, "_programs", lambda: "another")),
        ("scanned", "", (annotation, "_programs", lambda: "another")),
        ("timeout", OUT_OF_CPU, (parse_cache.time, "strftime", lambda *_: "tomorrow")),
        ("timeout", "it stood still", None),
        ("crashed", "", None),
    ],
)
def test_a_refusal_is_tried_again_once_its_cause_may_have_gone(
    team, tmp_path, monkeypatch, reason, detail, change
):
    def poll():
        team.poll()
        write_fingerprints(team.workspace, team.params, [STAGE], {})
        return fingerprint_file(team.workspace, "annotate").read_text()

    def refusing_a(files, *options):
        for (_, name), result in zip(files, read(files, *options), strict=True):
            yield UnreadableDocument(reason, detail) if name == "a.txt" else result

    (tmp_path / "in").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "in" / name).write_text(f"The post called {name}.")
    team.follow(tmp_path / "in")
    first, read = poll(), build.annotate_files
    with monkeypatch.context() as before:
        before.setattr(build, "annotate_files", refusing_a)
        assert annotation.annotate_corpus(team.workspace, team.params).documents == 1
        arrivals.mark_learned(team.workspace)
        assert poll() == first
    if change:
        assert poll() == first
        monkeypatch.setattr(*change)
    assert (second := poll()) != first
    learned = json.loads((team.workspace.state / "learned.json").read_text())["content_hashes"]
    assert learned == [team.entries()["s0/b.txt"].content_hash]
    assert annotation.annotate_corpus(team.workspace, team.params).documents == 2
    assert poll() == second


def test_a_scanned_pages_marking_is_read_once_ocr_is_installed(team, tmp_path, monkeypatch):
    def poll(lacking, annotated):
        monkeypatch.setattr(tesseract, "lacking", lambda: lacking)
        monkeypatch.setattr(build, "annotate_files", lambda *_: iter([annotated]))
        team.poll()
        return list(team.entries())

    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n%%EOF")
    team.follow(tmp_path / "a.pdf")
    partly = Annotation("Reed", (), (), unread=("pages that need OCR (2)",))
    assert len(poll("Tesseract", partly)) == len(poll("Tesseract", None)) == 1
    assert not poll("", Annotation("Reed", (), (), marking=tlp.RED))


def dump(path, text, **fields):
    path.write_text(json.dumps({"url": "https://b.example/a", "text": text, **fields}))
    return path


def test_an_address_in_two_dumps_stays_with_the_first_that_has_it(team, tmp_path, caplog):
    files = [dump(tmp_path / f"{name}.jsonl", f"The text of {name}.") for name in "ab"]
    with caplog.at_level(logging.INFO):
        team.follow(*files).poll()
        team.poll()
    assert " changed" not in caplog.text and "source s0 has its address" in caplog.text
    assert b"text of a" in team.content("https://b.example/a")
    files[0].write_text(json.dumps({"text": "Another text."}))
    team.poll()
    assert b"text of b" in team.content("https://b.example/a")


def test_a_second_dump_can_mark_the_address_red(team, tmp_path):
    first = dump(tmp_path / "a.jsonl", "The text.")
    team.follow(first, dump(tmp_path / "b.jsonl", "The text.", tlp="TLP:RED"))
    for _ in range(2):
        team.poll()
        assert not team.entries()
