"""One family's model."""

from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import KEY, Stage


def train(workspace: Workspace, params: Params, key: str) -> None:
    from outlinevec_flows.runs.trainings import run_training

    run_training(workspace, params, key)


STAGE = Stage(
    name="train",
    run=train,
    foreach={"train": "train"},
    deps=[
        "data/prepared",
        "data/pairs",
        "data/parents/${key}",
        "reports/tuning/${item.study}.json",
    ],
    params=["seed", "models.${key}", "train.${key}"],
    outs=["models/${key}", "reports/curves/${key}.csv"],
    plots={
        "reports/curves": {
            "x": "step",
            "y": ["train_loss", "dev_loss"],
            "y_label": "nats per token",
        }
    },
    shares_code_with=KEY,
)
