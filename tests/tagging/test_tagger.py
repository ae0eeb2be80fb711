import pytest

from outlinevec import OutlinevecError
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.tagging.entries import Catalog, Entry
from outlinevec.tagging.storing import read_classifier, write_classifier
from outlinevec.tagging.tagger import Tagger
from outlinevec.tagging.training import train

RANSOM = "Then it scrambles documents to demand payment."
COOKIES = "Later it copies browser sessions from profiles."
NOTHING = "Most of the victims are in Europe and Asia."


@pytest.fixture
def ids(tagger, report):
    def find(*lines, by=tagger, **options):
        sentences = by.tag("r", report(*lines), **options).sentences
        return [[tag.id for tag in one.tags] for one in sentences if one.role != "heading"]

    return find


def test_it_learns_from_examples_and_shows_the_nearest(tagger, report):
    tagged = tagger.tag("r", report(NOTHING, RANSOM.replace(".", " at night.")))
    [found] = tagged.findings
    assert (found.tag.id, found.stated, found.evidence[0].index) == ("T1486", False, 2)
    assert found.tag.example == "Quill scrambles documents to demand payment at night."
    assert 0.3 <= found.tag.score < 1


def test_a_parent_stands_where_its_child_is_a_guess(ids):
    assert ids("Then it runs commands through encoded cmdlets.") == [["T1059.001"]]
    assert ids("It runs commands through cmdlets, through pip or through a shell.") == [["T1059"]]


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("They came back on Monday [T1486].", ["T1486"]),
        ("t1059/001", ["T1059.001"]),
        ("T1086", ["T1059.001"]),  # revoked
        ("T1059.009", ["T1059"]),  # a child that the catalog lacks
        ("Data encrypted for impact", ["T1486"]),
        ("T14860 and XT1486", []),
        ("The server was no longer responding.", []),  # a name, but a common word
    ],
)
def test_what_is_stated_is_a_tag_at_any_threshold(tagger, report, text, stated):
    tags = tagger.tag("r", report(text), threshold=1).sentences[1].tags
    assert [(tag.id, tag.stated) for tag in tags] == [(name, True) for name in stated]
    assert all(tag.score > 0.3 for tag in tags)


def test_a_bare_number_states_no_id(ids, encode):
    numbered = train(Catalog((Entry("1", "Wiping", ""), Entry("2", "Theft", ""))), encode, "")
    assert ids("Most of the victims are in 2 regions.", by=Tagger(numbered, encode, "")) == [[]]


@pytest.mark.parametrize(
    "heading", ["Mitigations", "4. How to protect yourself", "About the author"]
)
def test_an_aside_describes_no_attack_but_may_state_an_id(ids, heading):
    found = ids("# Notes", f"# {heading}", RANSOM, "Limit PowerShell.", "See T1539.")
    assert found == [[], [], ["T1539"]]


def test_what_only_looks_like_an_aside(ids):
    assert ids("# Quill: analysis and mitigation", RANSOM) == [["T1486"]]
    assert ids("# Notes", "# Bypassing mitigations", RANSOM) == [["T1486"]]
    assert ids("We recommend that you limit PowerShell.") == [[]]


def test_a_report_with_nothing_to_read(ids):
    assert ids("...") == [[]]


def test_a_threshold_is_a_probability(ids):
    assert ids(RANSOM, threshold=1) == [[]]
    with pytest.raises(OutlinevecError, match="probability"):
        ids(RANSOM, threshold=2.5)


def test_corrections_outrank_the_model(tagger, report, ids):
    def after(*said):
        return ids(RANSOM, COOKIES, NOTHING, corrections=[Correction("r", *one) for one in said])

    assert after() == after(("CWE-7", "", "add")) == [["T1486"], ["T1539"], []]
    assert after(("T1486", "", "reject"), ("T1539", COOKIES, "reject")) == [[], [], []]
    assert after(("T1086", NOTHING, "add")) == [["T1486"], ["T1539"], ["T1059.001"]]
    said = [Correction("r", "T1486", "", "accept"), Correction("r", "T1583", "", "add")]
    found = tagger.tag("r", report(RANSOM), said, threshold=1).findings
    assert [(one.tag.id, one.tag.score, one.tag.confirmed) for one in found] == [
        ("T1486", 1, True),
        ("T1583", 1, True),
    ]


def test_a_stored_classifier_tags_alike_and_knows_its_base(tagger, report, encode, tmp_path):
    write_classifier(tmp_path, tagger.classifier)
    stored, text = read_classifier(tmp_path), report(RANSOM, "T1086", COOKIES)
    assert Tagger(stored, encode, "words").tag("r", text) == tagger.tag("r", text)
    assert stored.fits(encode) and not stored.fits(lambda texts: encode(texts)[:, ::-1])
