"""Chooses the families that a retraining trains, and makes each one's champion its parent."""

import logging
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import HEADER
from outlinevec.models.families import BASE
from outlinevec.models.loading import find_header, read_failure
from outlinevec.registry.store import Store, open_store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    OVERALL,
    champion,
    family_name,
    fetched,
    is_intact,
)
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import RetrainConfig
from outlinevec_flows.config.params import Params
from outlinevec_flows.runs import replacement
from outlinevec_flows.runs.parents import Start, place_parent
from outlinevec_flows.runs.studies import is_due

log = logging.getLogger(__name__)


def place_champions(
    workspace: Workspace, params: Params, config: RetrainConfig, new_documents: list[str]
) -> list[str]:
    """Return the families. One without a sound champion trains from the start."""
    store = open_store(workspace)
    families = _families(workspace, params, config, store)
    shares = config.steps_share, config.learning_rate_share, config.new_share
    for key in families:
        if key in params.train and (holder := champion(store, family_name(key))):
            if LEARNED_FORGOTTEN in holder.tags:
                log.info("%s learned a forgotten document, so %s starts anew", holder.label, key)
                continue
            with fetched(store.uri, holder.uri) as folder:
                if is_intact(holder, folder):
                    weight = _weight(workspace, params, config, store) if key == "static" else None
                    start = Start(holder.uri, *shares, tuple(new_documents), weight)
                    place_parent(workspace, key, start, folder)
                else:
                    log.warning("%s is damaged, so %s starts anew", holder.label, key)
    return families


def _weight(
    workspace: Workspace, params: Params, config: RetrainConfig, store: Store
) -> float | None:
    """That of the words in the `hybrid` champion, so that stored vectors and new ones compare.

    It is chosen anew when the table is tuned again, or when params.yaml asks for another share.
    """
    holder = champion(store, family_name("hybrid")) if "hybrid" in params.join else None
    if not holder or is_due(workspace, params, params.train["static"].study, config.retune_share):
        return None
    asked = store.client.get_run(holder.run_id).data.params.get("static_share")
    if asked != str(params.join["hybrid"].static_share):
        return None
    with fetched(store.uri, holder.uri) as folder:
        return read_json(find_header(folder)).get("weight") if is_intact(holder, folder) else None


def _families(
    workspace: Workspace, params: Params, config: RetrainConfig, store: Store
) -> list[str]:
    wanted = set(config.families)
    if replacement.is_owed(workspace, "models"):  # `forget` may have deleted those of any family
        wanted |= set(params.families)
    if "champion" in wanted and (best := champion(store, OVERALL)):
        # Only a family that keeps the base model's general skill can unseat it.
        heir = "hybrid" if params.join else "transformer"
        wanted.add(heir if best.family == BASE else best.family)
    for key in wanted & set(params.join):
        # The first part is cheap, and always trained on. The others are made only if absent.
        first, *others = params.parts_of(key)
        wanted |= {first, *(part for part in others if not _is_made(workspace.models / part))}
    if families := [key for key in params.families if key in wanted]:
        return families
    raise OutlinevecError(
        f"{workspace.configs / 'retrain.yaml'}: families: params.yaml trains none of them; "
        f"name some of {', '.join(params.families)}"
    )


def _is_made(model: Path) -> bool:
    return (model / HEADER).exists() and not read_failure(model)
