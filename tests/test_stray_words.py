from outlinevec.index.building import update_index
from outlinevec.index.queries import open_index
from outlinevec.index.scope import Scope
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.stems import language_named

DOCUMENTS = {
    "blog/fraud": ["Bread", "It signs victims up for costly text services and hides the bills."],
    "blog/wiper": ["Wiper", "It erases each disk at midnight."],
    "feed/miner": ["Miner", "It burns power in a rented cloud."],
}


def test_one_shared_word_is_no_good_match_for_a_table_of_words(put_corpus, tmp_path):
    model = WordEmbedder(WordTable.untrained(language_named("english")), "base")
    update_index(tmp_path / "index", put_corpus(tmp_path / "corpus", DOCUMENTS), "a", lambda: model)
    index = open_index(tmp_path / "index")
    asked = {
        "recipe for banana bread": True,
        "Bread": False,
        "an app quietly signs its victims up for costly games, then hides the monthly bills": False,
    }
    assert {query: index.search(query, 1, Scope())[0].weak for query in asked} == asked
