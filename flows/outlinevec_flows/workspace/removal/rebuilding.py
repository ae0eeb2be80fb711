"""Makes again what `forget` deleted: the corpus, the index and the models. It needs no Prefect."""

from outlinevec.workspace import Workspace
from outlinevec_flows.execution.runner import CORPUS_STAGES, run_stages
from outlinevec_flows.runs import replacement
from outlinevec_flows.services.indexing import refresh_index
from outlinevec_flows.versioning.sharing import share_weights


def rebuild_corpus(workspace: Workspace) -> None:
    """With the index, whose vectors are the base model's if the champion is gone."""
    run_stages(workspace, CORPUS_STAGES)
    refresh_index(workspace)
    share_weights(workspace)
    replacement.settle(workspace, models=False)


def train_anew(workspace: Workspace) -> None:
    """Every family from its start, and then the gate."""
    run_stages(workspace)
