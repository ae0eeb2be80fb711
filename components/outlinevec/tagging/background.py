"""The ordinary sentences that a tag must stand out from."""

import heapq
import logging
import zlib
from importlib.resources import files

from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

_SENTENCES, _FEWEST = 1000, 100


def background_of(workspace: Workspace | None) -> list[str]:
    """Those of the corpus with the lowest hashes, so that the sample changes little as it grows."""
    sample: list[str] = []
    if workspace and workspace.corpus.is_dir():
        from outlinevec.corpus.passages import is_prose
        from outlinevec.corpus.shards import read_sentences

        for shard in read_sentences(workspace.corpus):
            texts = {*sample, *(sentence.text for sentence in shard if is_prose(sentence))}
            sample = heapq.nsmallest(_SENTENCES, texts, lambda t: (zlib.crc32(t.encode()), t))
    if len(sample) < _FEWEST:
        log.info("with no corpus of %d sentences, tags are calibrated on built-in ones", _FEWEST)
        built_in = files("outlinevec.tagging") / "assets" / "background.txt"
        sample += built_in.read_text(encoding="utf-8").splitlines()
    return sample
