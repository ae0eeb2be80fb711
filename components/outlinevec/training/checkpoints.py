"""A training's whole state in one safetensors file, so that it can go on after being killed."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from outlinevec.storage import replacing, scratch_for

log = logging.getLogger(__name__)

FORMAT = "1"


@dataclass(frozen=True)
class Saved:
    """`progress` is what the loop needs besides tensors."""

    progress: Any
    best: dict[str, Tensor]


@dataclass(frozen=True)
class Checkpoint:
    """`identity` must change with the data, the parameters and the code."""

    path: Path
    identity: str
    every_seconds: float = 60

    def save(
        self, module: nn.Module, optimizer: torch.optim.Optimizer | None, saved: Saved
    ) -> None:
        groups = {"weights": module.state_dict(), "best": saved.best}
        if optimizer is not None:
            groups |= {str(n): state for n, state in optimizer.state_dict()["state"].items()}
        tensors = {
            # Copied, because cuDNN keeps a recurrent layer's weights in one shared buffer.
            f"{group}/{name}": value.to("cpu", copy=True).contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        header = {"format": FORMAT, "identity": self.identity}
        header["progress"] = json.dumps(saved.progress)
        with replacing(self.path, durable=True) as draft, scratch_for(self.path) as scratch:
            safetensors.torch.save_file(tensors, scratch / self.path.name, header)
            (scratch / self.path.name).replace(draft)

    def restore(self, module: nn.Module, optimizer: torch.optim.Optimizer | None) -> Saved | None:
        """None, with both left alone, unless the file is this very training's."""
        groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safe_open(self.path, "pt") as file:
                header = file.metadata() or {}
                if (header.get("format"), header.get("identity")) != (FORMAT, self.identity):
                    return None
                for key in file.offset_keys():
                    group, _, name = key.partition("/")
                    groups[group][name] = file.get_tensor(key).clone()
        except FileNotFoundError:
            return None
        except SafetensorError as error:
            log.warning("%s is damaged (%s), so training starts again", self.path, error)
            return None
        module.load_state_dict(groups.pop("weights"))
        best = groups.pop("best", {})
        if optimizer is not None:
            state = {int(number): values for number, values in groups.items()}
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        return Saved(json.loads(header["progress"]), best)
