"""Any sentence-transformers model works as a base, from training to export."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from tests.tiny_base import cased, word_piece, write_tiny_base
from transformers import AutoModel, BertTokenizer

import outlinevec
from outlinevec.models.bases import Prompts, find_base
from outlinevec.models.embedder import GRAPH, unit
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.loading import load_folder
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.models.transformer.graph import Graph
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.onnx_embedder import OnnxEmbedder
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.models.transformer.tracing import TOLERANCE
from outlinevec.models.vector_cache import VectorCache
from outlinevec.stems import language_named
from outlinevec.training.settings import Schedule

TEXTS = ["The loader steals cookies.", "", "A <mask> in 9 servers, 勒索", "word " * 500]
PROMPTS = {"query": "find: ", "passage": "text: "}
WORDS = WordEmbedder(WordTable.untrained(language_named("english"), 32), "base")


def sharded(folder):
    write_tiny_base(folder)
    model = AutoModel.from_pretrained(folder)
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="40KB")
    assert len(list(folder.glob("*.safetensors"))) > 1


def edit(path, **settings):
    path.write_text(json.dumps({**json.loads(path.read_text()), **settings}))


def with_settings(file, **settings):
    def write(folder):
        vocabulary = word_piece().get_vocab()
        write_tiny_base(folder, tokenizer=BertTokenizer(vocab=vocabulary, do_lower_case=False))
        edit(folder / file, **settings)

    return write


def without_prompt(folder):
    write_tiny_base(folder, prompts={"any": "text: "}, default_prompt_name="any")
    edit(folder / "1_Pooling/config.json", include_prompt=False)


# What sentence-transformers' `encode` applies around the modules.
SETTINGS = {
    "truncate_dim": with_settings("config_sentence_transformers.json", truncate_dim=12),
    "do_lower_case": with_settings("sentence_bert_config.json", do_lower_case=True),
    "max_length": with_settings(
        "sentence_bert_config.json", processing_kwargs={"text": {"max_length": 40}}
    ),
    "left": with_settings("tokenizer_config.json", padding_side="left", truncation_side="left"),
    "default prompt": without_prompt,
}
KINDS = {
    "bpe": lambda folder: write_tiny_base(folder, tokenizer=cased("bpe")),
    "unigram": lambda folder: write_tiny_base(folder, tokenizer=cased("unigram")),
    "dense": lambda folder: write_tiny_base(folder, head=12),
    "short table": lambda folder: write_tiny_base(folder, tokenizer=cased("bpe"), lacking=1),
    "prompts": lambda folder: write_tiny_base(folder, prompts=PROMPTS),
    "sharded": sharded,
    "truncate_dim": SETTINGS["truncate_dim"],
}


def made(kind, home):
    (KINDS | SETTINGS)[kind](home / "base")
    return find_base("base", home)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bases_hybrid_is_the_same_everywhere(kind, pairs, tmp_path):
    base = made(kind, tmp_path)
    join_models(WORDS, TransformerEmbedder.of_base(base), 0.3, pairs).save(tmp_path / "hybrid")
    hybrid, stock = (
        outlinevec.load(tmp_path / "hybrid"),
        SentenceTransformer(str(tmp_path / "hybrid"), trust_remote_code=True),
    )
    assert isinstance(hybrid.contextual, OnnxEmbedder)
    assert hybrid.dimension == WORDS.dimension + outlinevec.load(base.folder).dimension
    assert hybrid.dimension == stock.get_embedding_dimension()
    passages = hybrid.encode(TEXTS, truncate=True)
    queries = hybrid.encode_query(TEXTS, truncate=True)
    assert np.allclose(passages, queries) == (kind != "prompts")
    np.testing.assert_allclose(stock.encode(TEXTS), passages, atol=TOLERANCE)
    np.testing.assert_allclose(stock.encode_document(TEXTS), passages, atol=TOLERANCE)
    np.testing.assert_allclose(stock.encode_query(TEXTS), queries, atol=TOLERANCE)

    bulk = load_folder(tmp_path / "hybrid").for_bulk(VectorCache(tmp_path / "vectors"))
    assert (bulk.encode(TEXTS) * hybrid.encode(TEXTS)).sum(axis=1).min() > 0.999
    assert (bulk.encode_query(TEXTS) * hybrid.encode_query(TEXTS)).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_setting_of_the_base_holds_in_every_runtime(kind, tmp_path):
    texts, export = [*TEXTS[:3], "the first. " * 30 + "a last, " * 30], tmp_path / "export"
    model = TransformerEmbedder.of_base(base := made(kind, tmp_path))
    stock = SentenceTransformer(str(base.folder))
    cut, whole = stock.encode(texts, batch_size=1), model.encode(texts)
    model.save(export)
    np.testing.assert_allclose(SentenceTransformer(str(export)).encode(texts), cut, atol=TOLERANCE)
    graph = Graph.at(export / GRAPH)
    np.testing.assert_allclose(graph.run(texts, model.prompts.passage), cut, atol=TOLERANCE)
    for opened in (load_folder(export), load_folder(export, onnx=True)):
        assert opened.dimension == cut.shape[1]
        np.testing.assert_allclose(opened.encode(texts, truncate=True), cut, atol=TOLERANCE)
        np.testing.assert_allclose(opened.encode(texts), whole, atol=TOLERANCE)
    bulk = load_folder(export).for_bulk(VectorCache(tmp_path / "vectors"))
    assert (unit(bulk.encode(texts)) * unit(whole)).sum(axis=1).min() > 0.999


def test_a_stored_model_whose_files_disagree_gives_one_vector(tmp_path):
    """Its graph lacks `truncate_dim` and `max_length`; only its tokenizer has `do_lower_case`."""
    model = TransformerEmbedder.of_base(made("do_lower_case", tmp_path))
    model.save(stored := tmp_path / "stored")
    edit(stored / "config_sentence_transformers.json", truncate_dim=12)
    shorter = {"text": {"max_length": 40}}
    edit(stored / "sentence_bert_config.json", do_lower_case=False, processing_kwargs=shorter)
    by_torch, by_onnx = load_folder(stored), load_folder(stored, onnx=True)
    assert by_torch.dimension == by_onnx.dimension == 12
    np.testing.assert_allclose(by_onnx.encode(TEXTS), by_torch.encode(TEXTS), atol=TOLERANCE)
    np.testing.assert_allclose(by_torch.encode(TEXTS)[0], model.encode(TEXTS)[0, :12], atol=1e-5)


def test_prompts_are_those_of_the_base_in_serving_and_in_training(pairs, tmp_path):
    base, plain = made("prompts", tmp_path), SentenceTransformer(str(tmp_path / "base"))
    model = outlinevec.load(tmp_path / "base")
    np.testing.assert_allclose(model.encode(["a"]), plain.encode(["text: a"]), atol=1e-6)
    np.testing.assert_allclose(model.encode_query(["a"]), plain.encode(["find: a"]), atol=1e-6)

    settings = TransformerSettings(None, 1e-9, 8, 20, 0, max_tokens=128, base="base")
    learner = TransformerLearner(base, pairs, settings, Schedule(1), 0)
    texts = learner._texts(learner._train.draw(8, 0, np.random.default_rng(0)))
    served = learner.embedder()
    for place, encode in ((0, served.encode_query), (-1, served.encode)):
        seen = learner._embed(texts, [place]).detach().float().cpu().numpy()
        assert (unit(seen) * unit(encode([texts[place][1]], truncate=True))).sum() > 0.9999
    assert [texts[0][0], texts[-1][0]] == list(PROMPTS.values())


def test_e5_gets_the_prompts_that_its_files_lack(tmp_path):
    for name in ("e5-small-v2", "other"):
        write_tiny_base(tmp_path / name)
    e5, other = find_base("e5-small-v2", tmp_path), find_base("other", tmp_path)
    assert (e5.prompts, other.prompts) == (Prompts("query: ", "passage: "), Prompts())
    assert e5.revision != other.revision


def test_the_base_encodes_a_text_once_for_all_the_models_that_hold_it(tiny_base, pairs, tmp_path):
    cache, base = VectorCache(tmp_path), TransformerEmbedder.of_base(tiny_base)
    hybrid = join_models(WORDS, base, 0.3, pairs)
    expected = hybrid.encode(TEXTS)
    TransformerEmbedder.of_base(tiny_base).for_bulk(cache).encode(TEXTS)
    base.network[0].auto_model.embeddings.word_embeddings.weight.data.fill_(torch.nan)
    found = hybrid.for_bulk(cache).encode([*TEXTS, "A new text."])
    np.testing.assert_allclose(found[:-1], expected, atol=0.02)
    assert np.isnan(found[-1]).all()


@pytest.mark.parametrize("part", [".", "2_Dense"])
def test_pickled_weights_are_refused_with_the_reason(part, tmp_path):
    write_tiny_base(tmp_path / "base", head=12)
    weights = tmp_path / "base" / part / "model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    with pytest.raises(outlinevec.OutlinevecError, match="base has only pickled weights"):
        find_base("base", tmp_path)


def test_a_hub_name_is_loaded_and_a_mistyped_folder_is_not_asked_for(tmp_path, monkeypatch):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = outlinevec.load(name, workspace=tmp_path)
    assert (model.key, model.encode(["a"]).shape) == ("base", (1, 384))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(outlinevec.OutlinevecError, match="there is no model 'models/statc'"):
        outlinevec.load("models/statc")
