import gzip

import pytest
import sentencex
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.structure.sentences import split_sentences


def split(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It drops Trojan.Win32.Agent on disk.", "That needs .NET 4.5 to run."],
        ["Files end in .LOCKED afterwards.", "svchost.exe is then replaced."],
        ["It calls hxxp://bad[.]example/a.php?id=1 daily.", "The host is bad[.]example."],
        ["CVE-2021-44228 is fixed in v2.17.1.", "192.0.2.7 still scans for it."],
        [r"It writes C:\Temp\a.tmp.", "Mail goes to First.Last@example.org."],
        ["It spreads fast.[1]", "It also encrypts.[2][3]", "Nothing else is known."],
        ["See Fig. 3 for loaders vs. Droppers, e.g. This one.", "It is short."],
        ["The U.S. Treasury acted.", "It was seen in the U.S.", "The rest is unclear."],
        ["It hit in 2019 and 2020.", "The fix is in v4.2.x.", "It is free."],
        ["1. Open the file.", "Then close it."],
        ["Figure 2. The loader at work."],
        ["It stopped.", "(Nobody knows the reason.)", "Then it came back."],
        ['The note says "pay now."', "Nobody paid."],
        ["它会加密文件。", "然后要求赎金。"],
    ],
)
def test_boundaries(sentences):
    joint = "" if sentences[0].endswith("。") else " "
    assert split(joint.join(sentences)) == sentences


def test_stray_inch_marks_do_not_join_a_paragraph():
    text = 'It came on a 5" disk. ' + "The worm then spread further. " * 8 + 'A 3" disk followed.'
    assert len(split(text)) == 10


def test_a_paragraph_longer_than_one_chunk_is_cut_at_every_sentence():
    sentences = [f"Host number {number} runs Trojan.Win32.Agent too." for number in range(500)]
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize("unit", [".", "[1].", "(1.", ". ", "1. ", "(a b. C) 'x' "])
def test_a_long_run_finishes(unit):
    text = unit * 20_000
    assert "".join("".join(split(text)).split()) == "".join(text.split())


@given(st.text() | st.lists(st.sampled_from([*'aB1.?!"()[] \n。😀', "Word. ", "[1]"])).map("".join))
def test_only_white_space_is_lost(text):
    sentences = split(text)
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


def boundary_scores(paragraphs, splitter):
    """Precision, recall and F1 of the boundaries inside paragraphs."""

    def ends(sentences):
        lengths = [len("".join(sentence.split())) for sentence in sentences]
        return {sum(lengths[:count]) for count in range(1, len(lengths))}

    pairs = [(ends(gold), ends(splitter(" ".join(gold)))) for gold in paragraphs]
    right = sum(len(gold & found) for gold, found in pairs)
    gold, found = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return right / found, right / gold, 2 * right / (gold + found)


def test_the_mending_improves_on_sentencex_on_ud_ewt(data_dir):
    paragraphs = []
    path = data_dir / "benchmarks/ud-ewt/en_ewt-ud-test.conllu.gz"
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        if line.startswith(("# newpar", "# newdoc")):
            paragraphs.append([])
        elif line.startswith("# text = "):
            paragraphs[-1].append(line.removeprefix("# text = "))
    mended = boundary_scores(paragraphs, split)
    plain = boundary_scores(paragraphs, lambda text: sentencex.segment("en", text))
    for name, scores in (("outlinevec", mended), ("sentencex", plain)):
        print(name, "precision {:.3f} recall {:.3f} F1 {:.3f}".format(*scores))
    assert mended[0] > 0.97
    assert mended[2] > plain[2]
