"""What has arrived since the last finished run, and whether it is fit and enough to learn from."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace

from outlinevec.evaluation.judgments import store as judgments
from outlinevec.evaluation.judgments.versions import read_version
from outlinevec.quality.settings import ScreeningSettings
from outlinevec.sources.manifest import read_manifest
from outlinevec.storage import check_format, read_json, write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import RetrainConfig, read_retraining
from outlinevec_flows.config.params import Params
from outlinevec_flows.services.outcomes import Outcome

log = logging.getLogger(__name__)

FORMAT = 1
_LEARNED = "learned.json"


@dataclass(frozen=True)
class Arrival:
    """`quarantined` counts by reason what was quarantined just now.

    `documents` are those that no champion has learned, and `untried` of them are new to any run.
    So are `judgments`, which counts corrections of tags too.
    """

    documents: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    quarantined: dict[str, int] = field(default_factory=dict)
    untried: int = 0
    judgments: int = 0

    def outcome(self) -> Outcome:
        """As it stands before any training."""
        reason = f"{_new(len(self.documents), 'document')} with {_new(len(self.terms), 'term')}"
        reason += f", and {_new(self.judgments, 'judgment')}" if self.judgments else ""
        return Outcome("skipped", reason, len(self.documents), self.terms, self.quarantined)

    def waiting(self, outcome: Outcome, config: RetrainConfig) -> Outcome | None:
        """The outcome with the reason why training waits, or None if enough is new."""
        if self.judgments:
            return None
        documents = len(self.documents)
        if documents < config.min_new_documents and len(self.terms) < config.min_new_terms:
            needed = f"{config.min_new_documents} documents or {config.min_new_terms} terms"
            return replace(outcome, reason=f"{outcome.reason}; training waits for {needed}")
        if not self.untried:
            why = f"the model of the last {documents} was not promoted, so training waits for more"
            return replace(outcome, reason=f"0 new documents; {why}", new_documents=0)
        return None


def _new(count: int, noun: str) -> str:
    return f"{count} new {noun}{'' if count == 1 else 's'}"


def mark_learned(workspace: Workspace, *, refused: bool = False) -> None:
    """A run's last act, so that after one that was cut short the same documents are still new.

    Those of a refused challenger wait: they are not screened again, and count for the next one.
    """
    path = workspace.state / _LEARNED
    hashes = {entry.content_hash for entry in read_manifest(workspace.manifest)}
    seen, waiting = _stored(workspace) if refused and path.exists() else (hashes, set())
    waiting = hashes - (seen - waiting)
    had = {"content_hashes": hashes, "waiting": waiting}
    had["judgments"] = read_version(workspace).digests()
    write_json(path, {"format": FORMAT, **{name: sorted(one) for name, one in had.items()}})


def _stored(workspace: Workspace) -> tuple[set[str], set[str]]:
    """What the last finished run had, and those of them that wait."""
    stored = read_json(path := workspace.state / _LEARNED)
    check_format(path, stored["format"], FORMAT)
    return set(stored["content_hashes"]), set(stored.get("waiting", ()))


def unseen(workspace: Workspace) -> set[str]:
    """The documents that are new or changed since the last finished run; none before the first."""
    if not (workspace.state / _LEARNED).exists():
        return set()
    seen, _ = _stored(workspace)
    return {
        one.identity for one in read_manifest(workspace.manifest) if one.content_hash not in seen
    }


def _new_judgments(workspace: Workspace) -> int:
    learned = read_json(workspace.state / _LEARNED).get("judgments", ())
    return len(judgments.read(workspace).digests().difference(learned))


def unlearn(workspace: Workspace, hashes: set[str]) -> None:
    """For documents that the last run had, and could not read."""
    if (path := workspace.state / _LEARNED).exists():
        seen, waiting = (sorted(one - hashes) for one in _stored(workspace))
        write_json(path, read_json(path) | {"content_hashes": seen, "waiting": waiting})


def has_learned(workspace: Workspace) -> bool:
    return (workspace.state / _LEARNED).exists() and workspace.prepared.exists()


def screen_new(workspace: Workspace, params: Params) -> None:
    """For a run that was asked to screen, whatever configs/retrain.yaml says of that."""
    if not has_learned(workspace):
        log.warning(
            "nothing is screened in the first run, since there is no corpus to compare with"
        )
        return
    config = read_retraining(workspace)
    limits = config.screening or ScreeningSettings()
    examine(workspace, params, config.model_copy(update={"screening": limits}))


def examine(workspace: Workspace, params: Params, config: RetrainConfig) -> Arrival:
    """Read the new documents, and quarantine those that are unlike the corpus."""
    (seen, waiting), manifest = _stored(workspace), list(read_manifest(workspace.manifest))
    entries = [one for one in manifest if one.content_hash not in seen]
    earlier = {one.identity for one in manifest if one.content_hash in waiting}
    if not entries:
        return Arrival(sorted(earlier), judgments=_new_judgments(workspace))

    from outlinevec.corpus.word_pairs import WordPairs
    from outlinevec.quality.screening import Profile, screen
    from outlinevec_flows.updates import intake
    from outlinevec_flows.updates.annotation import read_entries
    from outlinevec_flows.updates.preparation import rebuild_outdated

    documents = read_entries(workspace, params, entries)
    rebuild_outdated(workspace, params)
    profile, verdicts = Profile(WordPairs.open(workspace.prepared)), {}
    if config.screening is not None:
        released = intake.released(workspace)
        sources = {one.identity: one.source for one in entries if one.content_hash not in released}
        doubted = {name: text for name, text in documents.items() if name in sources}
        verdicts = screen(profile, doubted, sources, config.screening)
    if verdicts:
        intake.quarantine(workspace, params, verdicts)
        log.warning("quarantined %d new documents; `outlinevec status` lists them", len(verdicts))
    kept = {name: text for name, text in documents.items() if name not in verdicts}
    reasons = Counter(reason for reason, _ in verdicts.values())
    terms = profile.new_terms(kept)
    counts = len(kept), _new_judgments(workspace)
    return Arrival(sorted({*kept, *earlier}), terms, dict(reasons.most_common()), *counts)
