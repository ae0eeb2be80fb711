import pytest

from outlinevec.corpus.held_out import HeldOut
from outlinevec.corpus.overlap import BenchmarkText, HeldOutText
from outlinevec.corpus.pairs import KINDS, Pairs
from outlinevec.corpus.preparation.pairing import write_pairs
from outlinevec.corpus.preparation.scan import scan_corpus
from outlinevec.corpus.preparation.selection import Selection
from outlinevec.corpus.sections import is_tuning
from outlinevec.storage import write_text

SHARED = "Follow us for more news like this."
QUERY = "The loader hides inside a signed driver."
PAGES = {
    "wiper": "# Wiper\n\nA wiper destroys data on disks. It leaves no ransom note behind.",
    "held": f"# Held out\n\nThis page is never trained on. {SHARED}",
    "post": (
        f"# Ashfall\n\n{QUERY}\n\n## Impact\n\nAshfall ends with [a wiper](wiper.md) at night. "
        "It is [also](held.md) sold to other groups."
    ),
    **{f"ad{n}": f"# Advert {n}\n\n{SHARED}" for n in range(5)},
}


def find_pairs(corpus, selection, folder, labels=()):
    scan = scan_corpus(corpus, BenchmarkText([HeldOutText([QUERY])]))
    counts = write_pairs(scan, selection, folder, labels)
    pairs = Pairs.open(folder)
    assert pairs.counts() == counts
    return pairs


@pytest.fixture(scope="module")
def found(annotate_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for name, text in PAGES.items():
        write_text(folder / f"{name}.md", text)
    splits = {f"posts/{name}.md": "dev" if name == "held" else "train" for name in PAGES}
    selection = Selection(splits, frozenset(), {}, frozenset(), HeldOut((0.1, 0.1)), frozenset())
    return find_pairs(annotate_folder(folder), selection, tmp_path_factory.mktemp("pairs"))


def written(pairs, kinds, **options):
    edges = pairs.select("train", kinds, **options)
    rows = zip(edges.sentences, edges.governors, edges.weights, strict=True)
    return {(pairs.texts[s], pairs.written(g, 1)): weight for s, g, weight in rows}


def test_a_page_is_its_title_and_lead_and_a_held_out_page_only_its_title(found):
    assert written(found, {"link": 2}) == {
        ("Ashfall ends with a wiper at night.", "Wiper. A wiper destroys data on disks."): 2,
        ("It is also sold to other groups.", "Held out."): 2,
    }


def test_each_kind_of_structure_finds_what_it_governs(annotate_folder, tmp_path):
    page = """# Ashfall

## Impact

It wipes every disk at night.[^1] It does these things first:

- It stops the backup service.

| port | use |
| --- | --- |
| Telnet | It takes its orders there from the operator. |

## Tools

The group also runs [it](https://example.org/stolen-driver-kit) daily.

[^1]: Seen in March at two clinics.
"""
    write_text(tmp_path / "pages" / "a.md", page)
    nothing = frozenset()
    selection = Selection({"posts/a.md": "train"}, nothing, {}, nothing, HeldOut((0, 0)), nothing)
    pairs = find_pairs(annotate_folder(tmp_path / "pages"), selection, tmp_path / "pairs")
    expected = {
        "heading": ("Tools.", "The group also runs it daily."),
        "list": ("It does these things first:", "It stops the backup service."),
        "key": ("Telnet", "It takes its orders there from the operator."),
        "anchor": ("stolen driver kit", "The group also runs it daily."),
        "footnote": ("Seen in March at two clinics.", "It wipes every disk at night."),
    }
    for kind, pair in expected.items():
        assert pair in written(pairs, {kind: 1}), kind


def test_tuning_has_only_sentences_that_the_gate_does_not_ask(pairs):
    tuning, dev = pairs.for_tuning({"passage": 1}), pairs.select("dev", {"passage": 1})
    assert 0 < len(tuning) < len(dev)
    assert all(is_tuning(pairs.texts[text]) for text in tuning.sentences)


def test_queries_boilerplate_and_held_out_text_are_in_no_training_pair(found):
    pairs = written(found, dict.fromkeys(KINDS, 1))
    text = " ".join(part for pair in pairs for part in pair)
    assert len(pairs) > 6
    assert not any(phrase in text for phrase in (QUERY, SHARED, "never trained on"))


def test_without_kinds_the_weights_follow_the_corpus(found):
    assert (found.counts()["link"], found.counts()["passage"]) == (2, 4)
    shares = found.shares(found.weights(None))
    assert shares["link"] > 0.6 > shares["passage"] > shares["heading"] > shares["anchor"] > 0
    assert sum(shares.values()) == pytest.approx(1)


def test_labelled_pairs_train_unless_they_overlap_a_query_that_judges(sample_corpus, tmp_path):
    labels = [("who steals cookies", "Ashfall does"), (QUERY, "Ashfall does")]
    selection = Selection({}, frozenset(), {}, frozenset(), HeldOut((0.1, 0.1)), frozenset())
    pairs = find_pairs(sample_corpus, selection, tmp_path / "pairs", labels)
    assert written(pairs, pairs.weights({"link": 1})) == {
        ("who steals cookies", "Ashfall does."): 1
    }


def test_a_source_can_be_left_out(found):
    assert written(found, {"title": 1}, without_sources=["posts"]) == {}


def test_a_page_whose_title_is_a_query_governs_by_its_lead_alone(annotate_folder, tmp_path):
    write_text(tmp_path / "pages" / "a.md", f"# {QUERY}\n\nSuch a driver is trusted by the kernel.")
    write_text(tmp_path / "pages" / "b.md", "# Ashfall\n\nAshfall does [just that](a.md) at boot.")
    splits = dict.fromkeys(("posts/a.md", "posts/b.md"), "train")
    selection = Selection(splits, frozenset(), {}, frozenset(), HeldOut((0.1, 0.1)), frozenset())
    pairs = find_pairs(annotate_folder(tmp_path / "pages"), selection, tmp_path / "pairs")
    assert written(pairs, {"link": 1}) == {
        ("Ashfall does just that at boot.", "Such a driver is trusted by the kernel."): 1
    }
    assert QUERY not in pairs.texts
