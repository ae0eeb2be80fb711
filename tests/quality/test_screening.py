import random

import pytest

from outlinevec.corpus.shards import read_corpus
from outlinevec.corpus.word_pairs import WordPairs
from outlinevec.quality.screening import Profile, screen
from outlinevec.quality.settings import ScreeningSettings

LIMITS = ScreeningSettings()
GERMAN = [
    "Die Angreifer nutzen eine Schwachstelle im Server, um Schadcode in das Netzwerk zu laden.",
    "Das Update steht seit Montag bereit und sollte nach Angaben des Herstellers sofort rein.",
]
CHINESE = ["攻击者利用服务器中的漏洞，将恶意代码载入公司网络。更新已于周一发布，应当立即安装。"] * 5
ADVISORY = [
    "The vendor has fixed a flaw in version {} of the server, and it should be updated at once.",
    "An attacker who has no account can use the flaw to read the files on the host.",
]


@pytest.fixture(scope="module")
def profile(prepared_folder):
    return Profile(WordPairs.open(prepared_folder))


@pytest.fixture(scope="module")
def posts(sample_corpus):
    return {
        post.entry.identity: [s.text for s in post.annotation.sentences if s.role == "body"]
        for post in read_corpus(sample_corpus)
    }


def reasons(profile, documents, sources=None):
    verdicts = screen(profile, documents, sources or dict.fromkeys(documents, "feed"), LIMITS)
    return {name: reason for name, (reason, _) in verdicts.items()}


def test_junk_is_told_from_the_posts_around_it(profile, posts):
    words = " ".join(text for post in list(posts.values())[:8] for text in post).split()
    random.Random(0).shuffle(words)
    junk = {
        "german": GERMAN,
        "chinese": CHINESE,
        "salad": [" ".join(words)],
        "padding": ADVISORY * 20,
    }
    assert reasons(profile, {**posts, **junk, "short": ["Ja."], "empty": []}) == {
        "german": "another language or noise",
        "chinese": "another language or noise",
        "salad": "word salad",
        "padding": "repetitive",
    }


def test_a_template_is_a_flood_only_when_it_is_most_of_its_sources_batch(profile, posts):
    def advisories(count):
        return {f"a{n}": [text.format(n) for text in ADVISORY] for n in range(count)}

    assert reasons(profile, advisories(9)) == {}
    assert reasons(profile, {**posts, **advisories(12)}) == {}
    sources = {**dict.fromkeys(posts, "blog"), **dict.fromkeys(advisories(12), "mill")}
    flood = reasons(profile, {**posts, **advisories(12)}, sources)
    assert flood == dict.fromkeys(advisories(12), "flood")


def test_a_new_term_is_an_unknown_word_that_three_documents_share(profile):
    documents = {name: ["The Zorblax loader."] for name in "abc"}
    documents |= {"d": ["Quux and quux and quux."], "e": ["Quux, 2031."]}
    assert profile.new_terms(documents) == ["zorblax"]
