"""The loss that `ours` gives a sentence when a candidate's name takes a reference's place."""

from collections.abc import Sequence

import numpy as np
import torch

from outlinevec.coreference.discourse import Candidate, Discourse
from outlinevec.coreference.mentions import Reference, Span, Tokens
from outlinevec.corpus.examples import PREVIOUS, Examples, PreparedCorpus
from outlinevec.corpus.text_table import TextTable
from outlinevec.document import window_kind
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.models.inputs import to_device
from outlinevec.models.ours import Ours
from outlinevec.models.recurrent import RecurrentEmbedder
from outlinevec.models.targets import Batching
from outlinevec.progress import counted

_BATCH = 128

Trial = tuple[Reference, Candidate | None]
"""With no candidate, the sentence as it stands."""


class Scorer:
    def __init__(self, model: Embedder) -> None:
        if not isinstance(model, RecurrentEmbedder) or not isinstance(model.network, Ours):
            raise OutlinevecError(
                f"coreference needs the loss of an `ours` model, and this one is `{model.key}`; "
                "name `ours`, or a folder such as models/ours"
            )
        self._network, self._vocabulary = model.network, model.vocabulary
        self._shape = model.network.shape

    @torch.inference_mode()
    def losses(self, discourse: Discourse, trials: Sequence[Trial]) -> list[float]:
        """Nats per token, for each trial."""
        if not trials:
            return []
        corpus, network = self._corpus(discourse, trials), self._network
        how = Batching(np.random.default_rng(0))  # which only orders the governors of a sum
        starts, losses = range(0, len(trials), _BATCH), []
        for start in counted(starts, len(starts), "batches of candidates"):
            draw = corpus.draw("test", np.arange(start, min(start + _BATCH, len(trials))))
            of_tokens = network(to_device(network.collate(draw, how), network.device)).target
            lengths = np.diff(corpus.texts.offsets)[draw.targets] + 1
            losses += [float(part.mean()) for part in of_tokens.cpu().split(lengths.tolist())]
        return losses

    def _corpus(self, discourse: Discourse, trials: Sequence[Trial]) -> PreparedCorpus:
        """The trials as examples, so that they are read exactly as in training."""
        shape = self._shape
        table = TextTable(shape.max_words)
        targets, offsets, texts, kinds = [], [0], [], []
        for reference, candidate in trials:
            targets.append(table.number(self._target(discourse, reference, candidate)))
            for kind, text in self._governors(discourse, reference, candidate):
                texts.append(table.number(text))
                kinds.append(shape.kinds.index(kind))
            offsets.append(len(texts))
        examples = Examples(
            np.array(targets),
            np.full((len(trials), PREVIOUS), -1),
            np.array(offsets),
            np.array([*texts, 0]),  # one more, for a draw to read where there are none
            np.array([*kinds, 0]),
        )
        arrays = table.arrays(self._vocabulary, shape.oov_positions)
        unused = np.zeros(0, np.float32), np.zeros(0, np.int64)
        return PreparedCorpus(
            self._vocabulary, shape.kinds, shape.max_words, *unused, arrays, {"test": examples}
        )

    def _first_word(self, span: Span) -> int:
        """The model reads only so many words, so a long sentence is entered nearer to `span`."""
        return max(0, span.start - 2 * self._shape.max_words // 3)

    def _around(self, tokens: Tokens, span: Span, middle: list[str] | None = None) -> str:
        before = tokens.words[self._first_word(span) : span.start]
        after = tokens.words[span.end : span.end + self._shape.max_words]
        words = (*before, *(middle or tokens.words[span.start : span.end]), *after)
        return " ".join(words).replace(" 's", "'s").replace(" ’s", "’s")

    def _target(
        self, discourse: Discourse, reference: Reference, candidate: Candidate | None
    ) -> str:
        name = None
        if candidate:
            name = [discourse.text(candidate.mention) + ("'s" if reference.possessive else "")]
        return self._around(discourse.sentences[reference.span.sentence], reference.span, name)

    def _governors(
        self, discourse: Discourse, reference: Reference, candidate: Candidate | None
    ) -> list[tuple[str, str]]:
        """The candidate's own sentence governs too, or every unknown name would be `<unk>`."""
        edges = discourse.governors[reference.span.sentence]
        governors = [(edge.kind, edge.text) for edge in edges]
        if candidate and not candidate.governs.intersection(self._shape.kinds):
            tokens = discourse.sentences[candidate.mention.sentence]
            governors.insert(0, (window_kind(-1), self._around(tokens, candidate.mention)))
        # Where there are too many, those that name the candidate and the neighbours are kept.
        naming = candidate.governs if candidate else ()
        governors.sort(key=lambda edge: (edge[0] not in naming, not edge[0].startswith("window")))
        known = [(kind, text) for kind, text in governors if kind in self._shape.kinds and text]
        return known[: self._shape.max_governors]
