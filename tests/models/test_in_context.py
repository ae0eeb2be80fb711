import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import outlinevec
from outlinevec.models.families import recurrent_keys
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.static.embedder import StaticEmbedder

REPORT = "# Report\n\n## Locky\n\nIt encrypts the disk.\n\n## Petya\n\nIt encrypts the disk.\n"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.md"
    path.write_text(REPORT.replace("Locky", "Phishing").replace("Petya", "Credentials"))
    return outlinevec.annotate(path)


def test_a_sentence_is_found_by_its_heading(tmp_path):
    words = ["?", "report", "locky", "petya", "it", "encrypts", "the", "disk", "."]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.Whitespace(),
    )
    model = StaticEmbedder(tokenizer, np.eye(len(words), dtype=np.float32), "none")
    (tmp_path / "report.md").write_text(REPORT)
    scores = model.encode_document(tmp_path / "report.md") @ model.encode(["Petya"])[0]
    assert list(np.argsort(-scores)[:2]) == [3, 4]  # the heading, then the sentence under it
    assert scores[4] > scores[2] == 0


@pytest.mark.parametrize("key", recurrent_keys())
def test_every_network_sets_a_sentence_in_its_context(prepared, report, key):
    network = new_network(key, prepared, RecurrentSettings(12, "adam", 0.01))
    model = RecurrentEmbedder(network, prepared.vocabulary)
    rows, alone = model.encode_document(report), model.encode_document(report, context_weight=0)
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1] * 5)
    assert not np.allclose(rows[2], rows[4], atol=1e-5)
    # CSE's own embedding already reads the sentences before.
    assert np.allclose(alone[2], alone[4], atol=1e-6) != key.startswith("cse")
    assert model.encode_document([]).shape == (0, 12)
