"""Which device computes, and in which type."""

import logging
from functools import cache

import torch

log = logging.getLogger(__name__)

_LEAST_DRIVER = {"12": 525, "13": 580}  # NVIDIA's, by CUDA's major version


def gpu_fault() -> str | None:
    """Why torch cannot compute on a GPU that it counts; None if it can, or counts none.

    torch counts a card whose driver is too old for it, and calls a card available for which it has
    no kernels. Only running a kernel tells both.
    """
    if not torch.cuda.device_count():
        return None
    try:
        torch.ones(1, device="cuda").item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).partition("\n")[0]
        driver = _LEAST_DRIVER.get(str(torch.version.cuda).partition(".")[0])
        needs = f", which needs NVIDIA's driver {driver} or later," if driver else ""
        return (
            f"torch {torch.__version__}{needs} cannot use the GPU ({cause:.200}); "
            "update the driver, or install a build of torch that fits the driver and the card"
        )
    return None


@cache
def avoids_gpu() -> bool:
    """Warns once in a process."""
    if fault := gpu_fault():
        log.warning("computing on the CPU, since %s", fault)
    return fault is not None


def best_device() -> torch.device:
    return torch.device("cuda" if not avoids_gpu() and torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """In hardware. By default torch also says yes for a card that emulates it, such as a T4."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
