import tracemalloc
from datetime import date

import numpy as np
import pytest

from outlinevec import OutlinevecError
from outlinevec.identifiers import find_identifiers
from outlinevec.index import vectors
from outlinevec.index.building import update_index
from outlinevec.index.hits import Rows
from outlinevec.index.queries import Wanted, open_index
from outlinevec.index.scope import Scope
from outlinevec.models.embedder import unit

SHA512 = "0123456789abcdef" * 8
INDICATORS = [
    "Indicators",
    "It abuses cve\u20112021\u201144228.",
    "CVE-2021-442280 and CVE-2021-4422 are other flaws.",
    f"The file is {SHA512.upper()}.exe",
    "It calls 10[.]0[.]0[.]1:443 every hour.",
    "It calls 10.0.0.15, 110.0.0.1, 10.0.0.1.7 and 10-0-0-1.",
    "It posts to hxxps://bad[.]example[.]in/a/gate.php?id=1.",
    "Neither not-bad.example.in nor bad.example.in.org is used.",
    "该漏洞CVE-2020-0601被利用",
    r"It writes HKCU\Software\Run and holds Global_7x.",
    "It listens on 2001:db8::17.",
    "It opens hxxps://a.example/out?to=hxxp://b[.]example/c first.",
]
DOCUMENTS = {
    "blog/petya": ["Petya", "It encrypts the disk.", "A quokka was seen."],
    "blog/locky": ["Locky", "It encrypts the disk."],
    "blog/loader": ["Loader", "The loader takes sessions."],
    "feed/old": ["Old", "The drive is full of cookies."],
    "feed/cells": ["Cells", "Wombat", "A wombat dug here, and then it left."],
    "feed/indicators": INDICATORS,
    "feed/shadow": ["Shadow copies", "It deletes them, as in T1490."],
    "feed/proxy": ["Proxies", "It takes sessions, as in T1090."],
    "feed/near": ["Near", *["10 0 0 1"] * 300],
    "crowd/many": ["Many", *(f"Sample {n} steals cookies." for n in range(500))],
}
DATES = {"feed/old": "2020-05-01", "blog/loader": "2024-02-03", "crowd/many": "2025-01-01"}


@pytest.fixture(scope="module")
def search(put_corpus, small_model, tmp_path_factory):
    home = tmp_path_factory.mktemp("queries")
    update_index(home / "index", put_corpus(home / "corpus", DOCUMENTS, DATES), "a", small_model)
    index = open_index(home / "index")
    return lambda query, limit=10, **scope: index.search(
        query, limit, Scope(**scope), Wanted("sentence")
    )


def test_a_sentence_is_found_by_meaning_alone_and_says_where_it_is(search):
    hit = search("steals cookies", sources=["blog"])[0]
    assert (hit.text, hit.document, hit.index) == ("The loader takes sessions.", "blog/loader", 1)
    assert (hit.title, hit.headings, hit.source) == ("On loader", ["Loader"], "blog")
    assert (hit.date, hit.url) == ("2024-02-03", "https://example.org/loader")


def test_a_word_that_the_model_lacks_is_found(search):
    assert search("quokkas")[0].text == "A quokka was seen."
    assert {hit.document for hit in search("quokkas")} == {"blog/petya"}


def test_a_lone_word_gives_way_to_a_sentence_unless_the_query_is_that_word(search):
    assert search("wombat")[0].text == "Wombat"
    assert search("wombat dug quokka")[0].text.startswith("A wombat")


@pytest.mark.parametrize("name", ["petya", "locky"])
def test_a_heading_tells_equal_sentences_apart_and_the_repeat_comes_later(search, name):
    hits = search(f"{name} locks drive")
    assert [hit.document for hit in hits if "encrypts" in hit.text] == [f"blog/{name}"]


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("CVE-2021-44228", 1),
        ("what steals cookies by CVE-2021-44228?", 1),
        (SHA512, 3),
        ("10.0.0.1", 4),
        ("10(.)0(.)0(.)1", 4),
        ("https://bad.example.in/a/gate.php?id=1", 6),
        ("hxxp[:]//bad[dot]example[.]in/a/gate.php", 6),
        ("bad.example.in", 6),
        ("cve-2020-0601", 8),
        (r"steals hkcu\software\run", 9),
        ("global_7x", 9),
        ("steals from 2001:db8::17", 10),
        ("https://a.example/out?to=http://b.example/c", 11),
    ],
)
def test_an_identifier_is_found_whole_and_comes_first(search, query, place):
    first, *rest = search(query)
    assert (first.text, len(first.exact)) == (INDICATORS[place], 1)
    assert not any(hit.exact for hit in rest)


def test_a_search_for_an_id_shows_no_similar_ids_and_a_question_shows_them_last(search):
    assert [hit.document for hit in search("T1490") if "T1" in hit.text] == ["feed/shadow"]
    documents = [hit.document for hit in search("T1490 steals cookies", sources=["feed"], limit=50)]
    assert documents[0] == "feed/shadow" and documents.index("feed/proxy") > 1


def test_a_fragment_comes_with_its_neighbours(search):
    hit = search("wombat")[0]
    assert (hit.text, hit.excerpt) == ("Wombat", "Wombat A wombat dug here, and then it left.")
    hit = search("sample 250")[0]
    assert hit.text in hit.excerpt and 25 <= len(hit.excerpt.split()) < 30


def test_hits_are_weak_if_they_have_neither_the_words_nor_the_meaning(search):
    assert {hit.weak for hit in search("recipe for quokka bread")} == {True}
    for query in ("quokka", "takes sessions", "recipe for bread by CVE-2021-44228"):
        assert {hit.weak for hit in search(query)} == {False}


def test_words_are_stemmed_in_the_corpus_s_language(put_corpus, small_model, tmp_path):
    german = {
        "blog/a": ["Eins", "Die Schwachstellen sind in der Anwendung und auf dem Server."],
        "blog/b": ["Zwei", "Das ist ein Piñon, und es ist nicht weit von hier."],
    }
    update_index(tmp_path / "i", put_corpus(tmp_path / "c", german), "a", small_model)
    index = open_index(tmp_path / "i")
    for query, document in [("das Schwachstelle", "a"), ("die pinon", "b"), ("nicht", "b")]:
        assert [hit.document for hit in index.search(query, 9, Scope())] == [f"blog/{document}"]


def test_words_that_stand_together_beat_the_same_words_apart(put_corpus, small_model, tmp_path):
    texts = {
        "blog/apart": ["A", "The quokka met a numbat.", "A dingo saw the wombat."],
        "blog/near": ["B", "The quokka met a wombat.", "A dingo saw the numbat."],
        "blog/pair": ["C", "The quokka wombat met it.", "A dingo saw the numbat."],
    }
    update_index(tmp_path / "i", put_corpus(tmp_path / "c", texts), "a", small_model)
    hits = open_index(tmp_path / "i").search("quokka wombat", 9, Scope())
    assert [hit.document for hit in hits] == ["blog/pair", "blog/near", "blog/apart"]


@pytest.mark.parametrize("unit", ["sentence", "passage"])
def test_an_entry_comes_before_what_cites_its_id(put_corpus, small_model, tmp_path, unit):
    documents = {
        "kb/entry": ["Spooling", "T9001", *(f"It spools job {n} at night." for n in range(20))],
        "kb/cites": ["Weekly", "Seen:", "T9001"],
    }
    update_index(tmp_path / "index", put_corpus(tmp_path / "corpus", documents), "a", small_model)
    hits = open_index(tmp_path / "index").search("T9001", 2, Scope(), Wanted(unit))
    assert [hit.document for hit in hits if hit.exact] == ["kb/entry", "kb/cites"]


def test_ordinary_words_are_no_identifiers():
    assert not find_identifiers("base64 and/or AES-256, e.g. over C2 in version 2.0 of the U.S.")


@pytest.mark.parametrize(
    ("scope", "documents"),
    [
        ({"sources": ["blog"], "since": date(2000, 1, 1)}, {"blog/loader"}),
        ({"until": date(2020, 5, 1)}, {"feed/old"}),
        ({"since": date(2020, 5, 1), "until": date(2024, 2, 3)}, {"feed/old", "blog/loader"}),
        ({"documents": ["feed/old", "feed/none"]}, {"feed/old"}),
        ({"documents": []}, set()),
        ({"since": date(2020, 5, 2), "until": date(2024, 2, 2)}, set()),
    ],
)
def test_filters_act_before_the_cut(search, monkeypatch, scope, documents):
    monkeypatch.setattr(vectors, "SHORTLIST", 20)
    assert {hit.document for hit in search("steals cookies")} == {"crowd/many"}
    assert {hit.document for hit in search("steals cookies", **scope)} == documents


def test_filters_hold_for_words_and_identifiers_too(search):
    assert {hit.source for hit in search("CVE-2021-44228 sample quokka", sources=["blog"])} == {
        "blog"
    }


@pytest.mark.parametrize(
    "query", ['"quokka', "text:quokka AND NOT quokka", "-quokka* (", "quokka \ud800\x00", "[quokka"]
)
def test_a_query_is_never_syntax(search, query):
    assert "A quokka was seen." in [hit.text for hit in search(query, limit=3)]


def test_limits_and_refusals(search):
    assert len(search("steals cookies", limit=400)) == 400
    assert search("*") == []
    for query, scope, message in [
        (" ", {}, "empty"),
        ("a" * 10_001, {}, "10001 characters"),
        ("a", {"markings": ["blue"]}, "no marking 'blue'; use TLP:WHITE"),
        ("a", {"sources": ["blogs"]}, "it has blog, crowd, feed"),
    ]:
        with pytest.raises(OutlinevecError, match=message):
            search(query, **scope)


def test_a_long_list_of_sources_takes_no_more_memory_than_it_has(search):
    repeated, unknown = ["blog"] * 100_000, [*["blog"] * 1000, "x" * 100_000]
    tracemalloc.start()
    try:
        assert search("takes", sources=repeated) == search("takes", sources=["blog"])
        with pytest.raises(OutlinevecError, match="no source") as refusal:
            search("takes", sources=unknown)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
    assert len(str(refusal.value)) < 200


def test_many_identifiers_of_the_same_words_read_the_corpus_once(search, monkeypatch):
    read = []
    monkeypatch.setattr(Rows, "text", lambda *given, real=Rows.text: read.append(1) or real(*given))
    absent = " ".join(f"10\\0{'-' * n}0\\1" for n in range(1, 60))
    assert len(find_identifiers(absent)) == 59
    assert [hit.text for hit in search(f"{absent} 10.0.0.1") if hit.exact] == [INDICATORS[4]]
    assert len(read) < 3 * sum(map(len, DOCUMENTS.values()))


def test_the_shortlist_holds_the_exact_neighbours_of_vectors_that_share_a_direction(tmp_path):
    random = np.random.default_rng(0)
    points = unit((random.normal(size=(40_020, 48)) + 2).astype(np.float32))
    queries, stored = points[:20], points[20:].astype(np.float16)
    stored.tofile(tmp_path / vectors.VECTORS)
    vectors.write_codes(tmp_path, stored)
    index = vectors.VectorIndex.open(tmp_path, len(stored))
    exact = np.argsort(-queries @ stored.T.astype(np.float32))[:, :10]
    found = [np.isin(best, index.nearest(q, 10)) for q, best in zip(queries, exact, strict=True)]
    assert np.mean(found) >= 0.95
