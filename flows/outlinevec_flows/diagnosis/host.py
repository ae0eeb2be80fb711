"""Checks of this machine."""

import os
import shutil
import subprocess
from pathlib import Path

import psutil
from joblib import cpu_count

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.runtime.processes import has_gpu_driver
from outlinevec_flows.services import background

_GB = 10**9
_PORTS = {"prefect": 4200, "mlflow": 5000}


class CheckWarning(Exception):
    """A run would go on, but with less than was asked for."""


def device(params: Params | None) -> str:
    cpu = f"{cpu_count()} cores, {psutil.virtual_memory().total / _GB:.0f} GB of memory"
    if not has_gpu_driver():
        return f"no GPU; {cpu}"
    import torch

    from outlinevec.training.devices import gpu_fault

    if not (count := torch.cuda.device_count()):
        raise CheckWarning(
            f"there is a GPU driver, but torch {torch.__version__} sees no GPU; training will use "
            f"the CPU ({cpu}), so check torch's build and CUDA_VISIBLE_DEVICES"
        )
    if fault := gpu_fault():
        raise CheckWarning(f"training will use the CPU ({cpu}), since {fault}")
    for key, training in params.train.items() if params else ():
        if training.processes > count:
            raise OutlinevecError(f"train.{key}.processes is above the {count} GPUs; lower it")
    gpus = map(torch.cuda.get_device_properties, range(count))
    return ", ".join(f"{gpu.name} ({gpu.total_memory / _GB:.0f} GB)" for gpu in gpus) + f"; {cpu}"


def pandoc() -> str:
    from outlinevec.reading.converted import INSTALL, find_pandoc
    from outlinevec.reading.formats import PANDOC

    known = ""
    if program := find_pandoc():
        known = subprocess.run(
            [program, "--list-input-formats"], capture_output=True, text=True
        ).stdout
    if lacking := [label for name, label in PANDOC.items() if name not in known.split()]:
        raise CheckWarning(f"to read {', '.join(lacking)}, {INSTALL}")
    return str(program)


def ocr() -> str:
    from outlinevec.reading.tesseract import lacking

    if remedy := lacking():
        raise CheckWarning(f"to read scanned PDFs, {remedy}")
    languages = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout
    if "eng" not in languages.split():
        raise CheckWarning("to read scanned PDFs, install Tesseract's data for English (`eng`)")
    return str(shutil.which("tesseract"))


def require_writable(path: Path) -> None:
    """`path` itself, or the folder that it would be made in."""
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise OutlinevecError(f"{path} cannot be written; check {nearest} and its access")


def disk(workspace: Workspace) -> str:
    for folder in (workspace.root, workspace.data, workspace.models, workspace.state):
        require_writable(folder)
    free = shutil.disk_usage(workspace.root).free / _GB
    if free < 2:
        raise (OutlinevecError if free < 0.1 else CheckWarning)(
            f"only {free:.2f} GB are free; make room"
        )
    return f"{free:.0f} GB free"


def ports(workspace: Workspace) -> str:
    if running := background.running(workspace):
        if stopped := {"prefect", "deployment", "server"} - set(running):
            raise CheckWarning(f"{min(stopped)} has stopped; `outlinevec up` starts it again")
        return ", ".join(f"{name} at {running[name].url}" for name in _PORTS if name in running)
    if taken := {name: port for name, port in _PORTS.items() if not background.free_port(port)}:
        options = " and ".join(f"--{name}-port" for name in taken)
        raise CheckWarning(f"in use: {', '.join(map(str, taken.values()))}; give `up` {options}")
    return f"{' and '.join(map(str, _PORTS.values()))} are free for `outlinevec up`"
