"""A corpus that changes night after night is prepared exactly as a rebuild would prepare it."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from outlinevec.corpus import shards
from outlinevec.corpus.build import build_corpus
from outlinevec.corpus.overlap import BenchmarkText, HeldOutText
from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.preparation.pairing import write_pairs
from outlinevec.corpus.preparation.prepare import prepare
from outlinevec.corpus.preparation.scan import scan_corpus
from outlinevec.corpus.preparation.selection import select_documents
from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import OutlinevecError
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.structure.parse_cache import ParseCache

WORDS = [a + b for a in ("ka", "lo", "mi", "nu", "pe", "ra") for b in ("sh", "nt", "ld", "rk", "x")]
NAMES = [f"post{n:02}" for n in range(48)]


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(2, 10))) + "."


# Each is in about as many documents as make boilerplate, so a change tips some over.
SHARED = [f"Follow us on {word} for more news." for word in WORDS[:6]]
REPORT = [sentence(random.Random(f"report {n}")) for n in range(14)]
BENCHMARKS = BenchmarkText([HeldOutText([SHARED[0]], [" ".join(REPORT)])])


class Blog:
    """Posts that link to, quote and copy each other, some of them across shards."""

    def __init__(self, home, seed, settings):
        self.home, self.rng, self.settings, self.posts = home, random.Random(seed), settings, {}
        self.store = RawStore(home / "raw")
        for name in self.rng.sample(NAMES, 32):
            self.write(name)

    def write(self, name, texts=None):
        rng = self.rng
        others = [[s.text for s in post.sentences[1:]] for _, post in self.posts.values()]
        own = [*(sentence(rng) for _ in range(6)), rng.choice(SHARED)]
        quoting = [*own, *rng.choice(others or [own])[:3]]
        texts = (
            texts
            or rng.choices([own, quoting, rng.choice(others or [own]), REPORT], [9, 5, 2, 1])[0]
        )
        title = rng.choice([sentence(rng), sentence(rng), rng.choice(SHARED)])
        rows = [
            Sentence(n, text, "body" if n else "title") for n, text in enumerate([title, *texts])
        ]
        edges = [Dependency(n, "window-1", rows[n - 1].text, n - 1) for n in range(1, len(rows))]
        edges += [Dependency(n, "title", title, 0) for n in range(1, len(rows))]
        edges += [Dependency(n, "link", "here", None, f"{rng.choice(NAMES)}.md") for n in (1, 2, 3)]
        post = Annotation(title, tuple(rows), tuple(edges))
        digest, day = self.store.put(repr(post).encode()), f"2026-01-{rng.randint(10, 28)}"
        self.posts[name] = Entry(f"blog/{name}.md", digest, "blog", f"{name}.md", None, day), post

    def change(self):
        self.write(self.rng.choice([name for name in NAMES if name not in self.posts]))
        self.write(self.rng.choice(sorted(self.posts)))
        del self.posts[self.rng.choice(sorted(self.posts))]

    def build(self, name, *, arrays=False):
        """Builds of one name share their caches. Returns the files, and the shards scanned anew."""
        data, state = self.home / name / "data", self.home / name / "state"
        posts = {self.store.path(entry.content_hash): post for entry, post in self.posts.values()}
        entries = [self.posts[name][0] for name in sorted(self.posts)]

        def read(files, windows):
            return (posts[path] for path, _ in files)

        parsed, settings = ParseCache(state / "parsed", "1"), self.settings
        build_corpus(entries, self.store, parsed, [-1], read, data / "corpus", state / "annotate")
        scan = scan_corpus(data / "corpus", BENCHMARKS, state / "prepare")
        selection = select_documents(scan.traits, 0.85, 0.2, 0.1, {}, settings.dev_sentences)
        prepare(scan, selection, settings, 0, data / "prepared", arrays=arrays)
        write_pairs(scan, selection, data / "pairs", [("who is it", "it is kash")])
        return files_of(data), scan.scanned


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def blog(tmp_path, prepare_settings, monkeypatch):
    monkeypatch.setattr(shards, "SENTENCES_PER_SHARD", 40)

    def make(seed=0, dev_sentences=25):
        changes = {"max_repeats": 2, "cbow_epochs": 1, "dev_sentences": dev_sentences}
        return Blog(tmp_path, seed, replace(prepare_settings, **changes))

    return make


@pytest.mark.parametrize(("seed", "dev_sentences"), [(0, 25), (2, 0)])
def test_adding_changing_and_removing_documents_equals_a_rebuild(blog, seed, dev_sentences):
    blog, saved = blog(seed, dev_sentences), 0
    blog.build("nightly")
    for night in range(5):
        blog.change()
        (nightly, made), (rebuilt, whole) = blog.build("nightly"), blog.build(f"anew{night}")
        assert nightly == rebuilt
        saved += whole - made
        # So no cache keeps anything of a document that is gone.
        assert files_of(blog.home / "nightly/state").keys() == (
            files_of(blog.home / f"anew{night}/state").keys()
        )
    assert saved > 6


def test_where_the_shards_end_changes_nothing_that_is_read(blog, monkeypatch):
    blog = blog()
    many, _ = blog.build("many", arrays=True)
    monkeypatch.setattr(shards, "SENTENCES_PER_SHARD", 10**9)
    one, _ = blog.build("one", arrays=True)
    assert len(many) > len(one) + 20
    assert all(many[name] == one[name] for name in one if name.startswith("prepared"))
    first, second = (Pairs.open(blog.home / name / "data/pairs") for name in ("many", "one"))
    assert np.array_equal(first.edges, second.edges)
    assert replace(first, edges=None) == replace(second, edges=None)
    dropped = json.loads(one["prepared/prepared.json"])
    assert dropped["dropped_documents"]["near-copy"] > 0
    assert dropped["dropped_sentences"]["repeated too often"] > 0
    assert dropped["dropped_sentences"]["held out, but also in training"] > 0


def test_a_new_document_rewrites_only_its_own_shard(blog):
    blog = blog(dev_sentences=0)
    before, _ = blog.build("nightly")
    blog.write("post20a", [f"This is new sentence number {n} here." for n in range(4)])
    after, made = blog.build("nightly")
    new = [name for name in after if after[name] not in before.values() and "part-" in name]
    assert (len(new), made) == (5, 1)


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:70] + b[71:]])
def test_damaged_caches_are_made_anew(blog, damage):
    blog = blog()
    first = blog.build("nightly")
    for name, content in files_of(state := blog.home / "nightly/state").items():
        (state / name).write_bytes(damage(content))
    assert blog.build("nightly") == first


def test_without_a_recurrent_family_there_are_no_token_arrays_and_the_error_says_so(blog):
    (blog := blog()).build("nightly")
    with pytest.raises(OutlinevecError, match="only for the recurrent families"):
        PreparedCorpus.open(blog.home / "nightly/data/prepared")


def test_nothing_else_depends_on_whether_there_is_a_recurrent_family(blog):
    blog = blog()
    (without, _), (whole, _) = blog.build("without"), blog.build("with", arrays=True)
    assert [name for name in without if without[name] != whole[name]] == ["prepared/prepared.json"]
    assert json.loads(without["prepared/prepared.json"])["examples_per_kind"] == {}
