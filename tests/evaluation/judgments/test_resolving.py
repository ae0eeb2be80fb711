import pytest

from outlinevec.evaluation.judgments.records import Judged, Judgment, Question
from outlinevec.evaluation.judgments.resolving import Pieces, resolve

QUESTION = Question.of("How does it spread?")
SENTENCES = [
    "The operation began in May.",
    "It copies itself to USB disks.",
    "It’s calling evil[.]com each hour.",
    "Its configuration is encrypted.",
]


def resolved(passages, *judgments):
    rows = tuple(Judgment(QUESTION.id, "worm", quote, yes) for quote, yes in judgments)
    [found] = resolve(Judged((QUESTION,), rows), lambda _: passages)
    numbers = [sorted(n for _, n in answer) for answer in found.answers]
    return numbers, sorted(n for _, n in found.wrong), [one.quote for one in found.stale]


@pytest.mark.parametrize(
    ("quote", "places"),
    [
        ("it's calling EVIL.COM", [2]),
        ("Its conﬁgura-\ntion is", [3]),
        ("disks. It’s calling evil[.]com each hour", [2]),
        ("RAT", []),
        ("It copies itself to floppy disks.", []),
    ],
)
def test_a_quote_is_found_by_its_whole_words(quote, places):
    assert Pieces(SENTENCES).holding(quote) == places


def test_a_judgment_survives_a_new_cut_and_an_edit_elsewhere():
    judgment = " ".join(SENTENCES[1:3]), True
    assert resolved([" ".join(SENTENCES)], judgment) == ([[0]], [], [])
    assert resolved(["A new opening.", *SENTENCES], judgment) == ([[2, 3]], [], [])
    assert resolved(SENTENCES[:2], judgment) == ([], [], [judgment[0]])


def test_a_quote_outranks_the_whole_document():
    assert resolved(SENTENCES, ("", True), ("in May", False)) == ([[1, 2, 3]], [0], [])
    assert resolved(SENTENCES, ("", False), ("USB", True)) == ([[1]], [0, 2, 3], [])
    assert resolved(SENTENCES, ("", True), ("USB", True)) == ([[1]], [], [])
    assert resolved([], ("", True)) == ([], [], [""])


def test_quotes_in_one_passage_are_one_answer():
    judgments = ("USB", True), ("copies itself", True), ("disks", False)
    assert resolved(SENTENCES, *judgments) == ([[1]], [], [])


def test_a_quote_of_a_whole_sentence_means_no_longer_one():
    pieces = Pieces(["PowerShell", "It runs PowerShell daily.", "Powershell."])
    assert (pieces.sentences("PowerShell"), pieces.sentences("runs PowerShell")) == ([0, 2], [1])
    assert resolved(["USB disks", *SENTENCES], ("USB disks", False)) == ([], [0], [])
