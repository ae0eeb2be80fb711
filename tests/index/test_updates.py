import json
import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from outlinevec import OutlinevecError
from outlinevec.corpus import shards
from outlinevec.index import queries as index_module
from outlinevec.index.building import update_index
from outlinevec.index.queries import Wanted, open_index
from outlinevec.index.scope import Scope
from outlinevec.index.tables import Shard, read_shards
from outlinevec.index.words import WordWriter

DOCUMENTS = {
    "blog/petya": ["Petya", "It encrypts the disk."],
    "blog/loader": ["Loader", "The loader takes sessions."],
    "blog/wiper": ["Wiper", "It wipes the drive."],
}


def never():
    raise AssertionError("the model was loaded")


def best(index, query="steals cookies"):
    return index.search(query, 1, Scope())[0].text


def stored(index):
    return index.ranker.vectors.vectors


def folders(index):
    return [path.name for path in index.iterdir() if path.is_dir()]


@pytest.fixture
def built(put_corpus, small_model, tmp_path):
    corpus = put_corpus(tmp_path / "corpus", DOCUMENTS)
    update_index(tmp_path / "index", corpus, "first", small_model)
    return tmp_path / "index", corpus


def test_nothing_changed_means_no_work(built, put_corpus):
    index, corpus = built
    before = folders(index)
    put_corpus(corpus, DOCUMENTS)
    assert [update_index(index, corpus, "first", never).name] == before == folders(index)


def test_only_new_and_changed_documents_are_encoded(built, put_corpus, small_model, tmp_path):
    index, corpus = built
    model, encoded = small_model(), set()
    model._encode = lambda texts, real=model._encode: encoded.update(texts) or real(texts)
    changed = {"blog/a": ["New", "It steals."], "blog/petya": ["Locky", "It encrypts the disk."]}
    put_corpus(corpus, {"blog/loader": DOCUMENTS["blog/loader"], **changed})
    update_index(index, corpus, "first", lambda: model)
    assert encoded == {"On a. New. It steals.", "On petya. Locky. It encrypts the disk."}

    update_index(tmp_path / "anew", corpus, "first", small_model)
    grown, anew = open_index(index), open_index(tmp_path / "anew")
    np.testing.assert_array_equal(stored(grown), stored(anew))
    hits = grown.search("wipes locks cookies", 10, Scope())
    assert hits == anew.search("wipes locks cookies", 10, Scope())
    assert {hit.document for hit in hits} == {"blog/loader", *changed}


def test_nights_of_additions_changes_and_removals_equal_a_rebuild(
    put_corpus, small_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(shards, "SENTENCES_PER_SHARD", 20)
    words = ["steals", "takes", "cookies", "locks", "disk", "petya", "quokka", "wombat"]
    rng, added, read = random.Random(0), [], []

    def add(self, text, *rest, real=WordWriter._add):
        added.append(text)
        real(self, text, *rest)

    def post():
        return [" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(4)]

    monkeypatch.setattr(WordWriter, "_add", add)
    monkeypatch.setattr(Shard, "of", lambda *given, real=Shard.of: read.append(1) or real(*given))
    posts = {f"blog/{rng.random()}": post() for _ in range(12)}
    for night, change in enumerate(("none", "add", "add", "edit", "add", "remove", "add")):
        name = f"blog/{rng.random()}" if change == "add" else rng.choice(sorted(posts))
        posts[name] = post()
        if change == "remove":
            del posts[name]
        corpus, seed = put_corpus(tmp_path / "corpus", posts), night // 4
        given = corpus, str(seed), lambda seed=seed: small_model(seed)
        added.clear()
        read.clear()
        update_index(tmp_path / "nightly", *given)
        assert not night or 0 < len(read) <= 2 < len(shards.stored_shards(corpus))
        assert (len(added) == 1) == (change == "add")
        update_index(tmp_path / f"anew{night}", *given)
        grown, anew = open_index(tmp_path / "nightly"), open_index(tmp_path / f"anew{night}")
        np.testing.assert_array_equal(stored(grown), stored(anew))
        for unit in ("sentence", "passage"):
            asked = "quokka steals disk", 100, Scope(), Wanted(unit)
            assert grown.search(*asked) == anew.search(*asked)
        assert read_shards(tmp_path / "nightly" / grown.header.name) == read_shards(
            tmp_path / f"anew{night}" / anew.header.name
        )


def test_a_removal_or_a_new_date_needs_no_model(built, put_corpus):
    index, corpus = built
    put_corpus(corpus, {"blog/wiper": DOCUMENTS["blog/wiper"]}, {"blog/wiper": "2024-01-02"})
    update_index(index, corpus, "first", never)
    assert {hit.date for hit in open_index(index).search("disk", 9, Scope())} == {"2024-01-02"}


def test_another_model_replaces_every_vector_and_spares_a_reader(built, small_model):
    index, corpus = built
    reader = open_index(index)
    update_index(index, corpus, "second", lambda: small_model(1))
    later = open_index(index)
    assert folders(index) == [later.header.name] != [reader.header.name]
    assert not np.allclose(stored(reader)[1], stored(later)[1], atol=0.1)
    assert best(reader) == best(later) == "The loader takes sessions."


def test_an_earlier_releases_vectors_are_not_kept_since_they_may_be_of_cut_texts(
    built, small_model
):
    index, corpus = built
    header = json.loads((index / "index.json").read_text())
    before = np.array(stored(open_index(index)))
    (index / "index.json").write_text(json.dumps({**header, "format": 3}))
    update_index(index, corpus, "first", lambda: small_model(1))
    assert not np.allclose(stored(open_index(index)), before, atol=0.1)


def test_a_swap_while_the_index_is_being_opened(built, small_model, monkeypatch):
    index, corpus = built

    def swapped_first(folder, onnx):
        monkeypatch.undo()
        update_index(index, corpus, "second", lambda: small_model(1))
        return index_module.load_folder(folder)

    monkeypatch.setattr(index_module, "load_folder", swapped_first)
    assert open_index(index).header.model == "second"


def test_two_writers_build_once(built, small_model):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda _: update_index(*built, "second", small_model), range(2)))
    assert made[0] == made[1]


@pytest.mark.parametrize(
    ("moment", "model"),
    [("encoding.write_codes = die", "first"), ("shutil.rmtree = die", "second")],
)
def test_a_killed_writer_leaves_a_whole_index(built, small_model, tmp_path, moment, model):
    index, corpus = built
    small_model(1).save(tmp_path / "m")
    script = f"""if True:
        import os, shutil, outlinevec
        from pathlib import Path
        from outlinevec.index import building, encoding
        die = lambda *_: os.kill(os.getpid(), 9)
        {moment}
        building.update_index(Path("index"), Path("corpus"), "second", lambda: outlinevec.load("m"))
    """
    assert subprocess.call([sys.executable, "-c", script], cwd=tmp_path) == -signal.SIGKILL
    left = open_index(index)
    assert (left.header.model, best(left)) == (model, "The loader takes sessions.")
    assert len(folders(index)) == 2
    assert [update_index(index, corpus, model, never).name] == folders(index)


def test_a_failed_build_leaves_the_old_index(built):
    with pytest.raises(AssertionError, match="loaded"):
        update_index(*built, "second", never)
    assert open_index(built[0]).header.model == "first"


@pytest.mark.parametrize(
    "name",
    [
        *("documents.arrow", "passages.arrow", "vectors.f16", "codes.safetensors"),
        *("words/meta.json", "language.json"),
    ],
)
def test_a_damaged_index_is_named(built, name):
    os.truncate(built[0] / folders(built[0])[0] / name, 10)
    with pytest.raises(OutlinevecError, match=r"damaged.*delete it"):
        open_index(built[0])


@pytest.mark.parametrize("header", ["{", "[1]", json.dumps({"format": 0})])
def test_an_unreadable_index_is_built_again(built, small_model, header):
    (built[0] / "index.json").write_text(header)
    update_index(*built, "first", small_model)
    assert best(open_index(built[0])) == "The loader takes sessions."
