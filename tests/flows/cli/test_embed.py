import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from typer.testing import CliRunner

from outlinevec import OutlinevecError
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.reading import lines
from outlinevec_flows.cli import app

WORDS = ["?", "steals", "cookies", "café"]
LINES = ["steals cookies", "", "  ", "café\x0csteals\u2028cookies", "勒索", "cookies " * 9000]
RUSSIAN = "Загрузчик крадёт файлы из браузера и отправляет их на сервер злоумышленника."
FRENCH = "Le système a été piraté à Noël, déjà."


@pytest.fixture
def model(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    made = StaticEmbedder(tokenizer, np.eye(4, dtype=np.float32), "none")
    made.save(tmp_path / "m")
    return made


def embed(folder):
    words = ["embed", folder / "in.txt", "--model", folder / "m", "--out", folder / "x.npy"]
    assert CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).exit_code == 0
    return np.load(folder / "x.npy", mmap_mode="r")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("encoding", "line", "rare"),
    [
        *((name, RUSSIAN, "🔒") for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *((name, RUSSIAN, "a я b") for name in ("cp1251", "koi8_r")),
        ("cp1252", FRENCH, "è"),
        ("cp932", "ローダーはブラウザのクッキーを盗んで送信します。", "表"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_a_block_may_end_anywhere(monkeypatch, encoding, line, rare, ending):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1001)
    written = [*[line] * 20, *(f"line {n}" * (n % 3) for n in range(900)), rare, "\x01\x02\x03end"]
    data = ending.join(written).encode(encoding)
    blocks = list(lines.decode_blocks(io.BytesIO(data)))
    assert len(blocks) > 5
    assert "".join(blocks).split("\n") == [*written[:-1], "end", ""]


@pytest.mark.parametrize(("texts", "last"), [(LINES, ""), (LINES, "\r\n"), ([], ""), ([""], "\n")])
def test_one_row_a_line(model, tmp_path, monkeypatch, texts, last):
    monkeypatch.setattr(StaticEmbedder, "batch_size", 2)
    (tmp_path / "in.txt").write_bytes(("\r\n".join(texts) + last).encode("utf-16"))
    np.testing.assert_array_equal(embed(tmp_path), model.encode(texts), strict=True)


def test_memory_does_not_grow_with_the_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1 << 15)
    monkeypatch.setattr(StaticEmbedder, "batch_size", 50)
    (tmp_path / "in.txt").write_text("steals\n")
    embed(tmp_path)  # which imports all that it needs
    (tmp_path / "in.txt").write_text(f"steals {'x' * 993}\n" * 10_000)
    tracemalloc.start()
    try:
        assert embed(tmp_path).shape == (10_000, 4)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("tail", "message"),
    [(b"x" * 5000 + b"\nend", "line 501 is longer"), (bytes(range(256)) * 8, "not text")],
)
def test_a_bad_file_is_named_and_the_last_output_stays(model, tmp_path, monkeypatch, tail, message):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 3000)
    (tmp_path / "in.txt").write_bytes(b"steals\n" * 500 + tail)
    (tmp_path / "x.npy").write_text("earlier")
    with pytest.raises(OutlinevecError, match=rf"in\.txt: .*{message}"):
        embed(tmp_path)
    assert (tmp_path / "x.npy").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.txt", "x.npy", "m"}


def test_a_pipe_is_read(model, tmp_path):
    command = [sys.executable, "-m", "outlinevec_flows", "embed", "/dev/stdin", "--model", "m"]
    subprocess.run([*command, "--out", "x"], input=b"steals\ncookies", cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "x"), model.encode(["steals", "cookies"]))
