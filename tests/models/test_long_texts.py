"""All of a long text reaches its vector, in every family and runtime."""

import base64
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from tests.models.test_embedder import saved
from tests.tiny_base import cased, write_tiny_base

import outlinevec
from outlinevec.models.embedder import in_context, nonzero_unit, unit
from outlinevec.models.loading import load_folder
from outlinevec.models.transformer.quantizing import write_int8
from outlinevec.models.transformer.tracing import TOLERANCE
from outlinevec.models.vector_cache import VectorCache
from outlinevec.models.windows import MAX_CHARACTERS, Limit, encode_whole
from outlinevec.tokens import tokenize

STARTS = {
    "prose": "The van was washed. " * 15,
    "chinese": "勒索软件加密文件" * 15,
    "base64": base64.b64encode(random.Random(0).randbytes(240)).decode(),
    "sparse": "a" + " " * MAX_CHARACTERS,
}
ENDS = ["Ransomware encrypted the disk.", "0123456789" * 3]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A base that reads 128 bytes, its export and that export's int8 form."""
    home = tmp_path_factory.mktemp("long")
    prompts = {"query": "find these: ", "document": "text: "}
    write_tiny_base(home / "base", tokenizer=cased("bpe"), prompts=prompts)
    model = outlinevec.load(home / "base")
    model.save(home / "export")
    write_int8(model, home / "int8")
    return home


@pytest.fixture(scope="module")
def runtimes(home):
    return {
        "torch": load_folder(home / "export"),
        "onnx": load_folder(home / "export", onnx=True),
        "bulk": load_folder(home / "export").for_bulk(VectorCache(home / "vectors")),
        "int8": load_folder(home / "int8"),
    }


@pytest.mark.parametrize("method", ["encode", "encode_query"])
@pytest.mark.parametrize("start", STARTS)
def test_the_end_of_a_long_text_counts_in_every_runtime(runtimes, start, method):
    texts, found = [STARTS[start] + end for end in ENDS], {}
    for name, model in runtimes.items():
        cut = getattr(model, method)(texts, truncate=True)  # which fills the cache first
        np.testing.assert_allclose(cut[0], cut[1], atol=1e-6, err_msg=name)
        found[name] = getattr(model, method)(texts)
        assert np.abs(found[name][0] - found[name][1]).max() > 0.01, name
    np.testing.assert_allclose(found["onnx"], found["torch"], atol=TOLERANCE)
    for name in ("bulk", "int8"):
        assert (unit(found[name]) * unit(found["torch"])).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("runtime", ["torch", "onnx"])
def test_the_limit_is_exact_with_the_prompt_and_the_special_tokens(home, runtimes, runtime):
    model, stock = runtimes[runtime], SentenceTransformer(str(home / "export"))
    for encode, prompt in ((model.encode, "text: "), (model.encode_query, "find these: ")):
        full = "x" * (128 - 2 - len(prompt))
        short, last, over, other = encode(["b", full, f"{full}1", f"{full}2"])
        np.testing.assert_allclose(
            [short, last], stock.encode(["b", full], prompt=prompt), atol=1e-5
        )
        assert np.abs(over - other).max() > 1e-4


@pytest.mark.parametrize("key", ["ours", "cse2"])
def test_a_recurrent_model_reads_past_its_word_limit(prepared, tmp_path, key):
    model = saved(prepared, tmp_path / "m", key)
    start = "the " * model.network.shape.max_words
    texts = [start, f"{start}the the .", f"{start}. . ."]
    fits, first, second = model.encode(texts)
    np.testing.assert_allclose(model.encode(texts, truncate=True), [fits] * 3, atol=1e-6)
    assert np.abs(first - second).max() > 1e-4

    first, second = (in_context(model, [["the", text], ["."]], [()] * 3) for text in texts[1:])
    np.testing.assert_allclose(first[[0, 2]], second[[0, 2]], atol=1e-6)
    assert np.abs(first[1] - second[1]).max() > 1e-4


@given(st.text("ab .\n勒", max_size=400) | st.text(max_size=100), st.integers(4, 40), st.booleans())
def test_windows_fit_and_lose_only_white_space(text, most, by_words):
    count = (lambda t: len(tokenize(t))) if by_words else len
    windows = [window for window, _ in Limit(most, count, "q: ").windows(text)]
    assert max(count(f"q: {window}") for window in windows) <= most
    assert "".join("".join(windows).split()) == "".join(text.split())


def test_windows_are_weighted_by_their_tokens_and_end_between_words():
    rows = {"aaa aaa aaa": [2, 0], "bbb": [0, 2], "c": [3, 4]}
    limit, texts = Limit(3, lambda t: len(t.split())), ["c", "aaa aaa aaa bbb", "c"]
    found = encode_whole(texts, limit, lambda part: np.float32([rows[t] for t in part]), 2)
    np.testing.assert_allclose(found, [[3, 4], 2 * np.array([3, 1]) / 10**0.5, [3, 4]], rtol=1e-6)


def test_a_huge_text_is_tokenised_and_encoded_in_bounded_parts():
    counted, encoded = [], []
    limit = Limit(100, lambda text: counted.append(len(text)) or len(text))

    def encode(windows):
        encoded.append(sum(map(len, windows)))
        return np.ones((len(windows), 2), np.float32)

    encode_whole(["勒" * 1_000_000], limit, encode, 2)
    assert sum(encoded) == 1_000_000
    assert max(counted + encoded) <= MAX_CHARACTERS
    assert sum(counted) < 10_000_000


def test_a_served_row_has_unit_length_even_for_no_known_token():
    served = nonzero_unit(np.float32([[0, 0, 0, 0], [0, 3, 0, -4]]))
    np.testing.assert_array_equal(served, np.float32([[0.5] * 4, [0, 0.6, 0, -0.8]]), strict=True)
