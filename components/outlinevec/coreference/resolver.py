"""Resolves the references in a file, and words the answers."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from outlinevec.coreference.discourse import WINDOWS, Discourse
from outlinevec.coreference.gazetteer import Gazetteer, name_files
from outlinevec.coreference.learned import Learned, learned_in
from outlinevec.coreference.methods import BASELINES, BY_LOSS, METHODS, Choices, default
from outlinevec.coreference.topics import Topics
from outlinevec.coreference.weights import MARGIN
from outlinevec.coreference.words import EntityType
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.structure.files import annotate_paths
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.coreference.loss import Scorer
    from outlinevec.models.embedder import Embedder

log = logging.getLogger(__name__)

MAX_SENTENCES = 50_000


@dataclass(frozen=True, slots=True)
class Coreference:
    """A pronoun or generic phrase, with the entity that it stands for.

    Attributes:
        mention: The whole phrase, such as "it" or "the trojan".
        sentence: The sentence that holds the phrase.
        antecedent: The entity's name, or None where the method gives no answer.
        type: `malware`, `vulnerability`, `group`, `tool`, `person` or `organisation`, or None
            where the method gives no answer.
        margin: The best candidate's lead over the next best choice, which may be not to answer.
        index: The sentence's place in the document, counted from 0.
        start: Where the phrase starts, so that `mention` is `sentence[start:end]`.
        end: Where the phrase ends.
    """

    mention: str
    sentence: str
    antecedent: str | None
    type: EntityType | None
    margin: float
    index: int
    start: int
    end: int


@dataclass(frozen=True)
class Resolution:
    discourse: Discourse
    choices: Choices

    def coreferences(self) -> list[Coreference]:
        found = []
        for reference, (candidate, margin) in self.choices.items():
            tokens, name, kind = self.discourse.sentences[reference.span.sentence], None, None
            if candidate:
                name = candidate.entity.name
                kinds = candidate.entity.types
                kind = (
                    reference.types[0]
                    if reference.noun and reference.types[0] in kinds
                    else kinds[0]
                )
            mention, sentence = tokens.text(reference.span), tokens.sentence
            place = sentence.index, *tokens.characters(reference.span)
            found.append(Coreference(mention, sentence.text, name, kind, round(margin, 3), *place))
        return found


class Resolver:
    """`model` is loaded already, or is None to do without. `names` are files of known names.

    `vectors` is any model, whose vectors the default method weighs. Without `learned`, the shipped
    weights are used.
    """

    def __init__(
        self,
        model: "Embedder | None" = None,
        names: Sequence[Path] = (),
        method: str = "default",
        margin: float = MARGIN,
        vectors: "Embedder | None" = None,
        learned: Learned | None = None,
    ) -> None:
        if method not in METHODS:
            raise OutlinevecError(f"there is no method {method!r}; use one of {', '.join(METHODS)}")
        if not 0 <= margin < math.inf:
            raise OutlinevecError(f"the margin is {margin}; give a number from 0 up")
        if method in BY_LOSS and model is None:
            raise OutlinevecError(
                f"the method `{method}` needs a trained `ours`; name one as the model, "
                "or train one with `outlinevec run`"
            )
        self._method, self._margin, self._gazetteer = method, margin, Gazetteer(names, learned)
        self._vectors = vectors
        self._scorer: Scorer | None = None
        if model is not None:
            from outlinevec.coreference import loss  # which imports torch

            self._scorer = loss.Scorer(model)

    def resolve(self, path: Path) -> Resolution:
        if path.is_dir():
            raise OutlinevecError(f"{path} is a folder; name one file")
        files = annotate_paths([path], WINDOWS)
        for name, error in files.unread.items():
            raise UnreadableDocument(error.reason, f"{name}: {error.detail}")
        annotation = files.read[str(path)]
        if len(annotation.sentences) > MAX_SENTENCES:
            raise UnreadableDocument(
                "too large", f"{path} has over {MAX_SENTENCES:,} sentences; split it"
            )
        discourse = Discourse(annotation, self._gazetteer)
        if self._method in BASELINES:
            return Resolution(discourse, BASELINES[self._method](discourse))
        if self._method in BY_LOSS and self._scorer:
            method = BY_LOSS[self._method]
            return Resolution(discourse, method(discourse, self._scorer, discourse.candidates))
        topics = Topics(discourse, self._vectors) if self._vectors else None
        return Resolution(discourse, default(discourse, self._scorer, self._margin, topics))


def open_resolver(
    folder: str | Path,
    model: "Embedder | None",
    method: str,
    names: Sequence[str | Path],
    margin: float | None,
    vectors: "Embedder | None" = None,
) -> Resolver:
    """Add what a workspace has: its trained `ours`, its names, and what its corpus has taught."""
    workspace = Workspace(Path(folder))
    files = name_files(workspace, names)
    if model is None and method not in BASELINES and (workspace.models / "ours").is_dir():
        from outlinevec.models.loading import load_folder

        model = load_folder(workspace.models / "ours")
    margin = MARGIN if margin is None else margin
    resolver = Resolver(model, files, method, margin, vectors, learned_in(workspace))
    if model is None and method == "default":
        log.info("no trained `ours` here: resolving without its loss")
    if not files:
        log.info("no ATT&CK data or list of names here: finding names by patterns and cues alone")
    return resolver
