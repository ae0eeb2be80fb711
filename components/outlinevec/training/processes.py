"""The group of processes that torchrun started. Without torchrun it is a group of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist
from torch import Tensor

from outlinevec.errors import OutlinevecError
from outlinevec.training.devices import best_device, gpu_fault

RENDEZVOUS = "OUTLINEVEC_RENDEZVOUS"  # where the processes meet, if not at torchrun's address


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def under_torchrun() -> bool:
    return dist.is_torchelastic_launched()


@contextmanager
def joined() -> Iterator[None]:
    """Join the group, on this process's own GPU if there are GPUs."""
    if not under_torchrun():
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        if fault := gpu_fault():  # on the CPU, this process could not join those on other cards
            raise OutlinevecError(fault)
    dist.init_process_group(
        "nccl" if torch.cuda.is_available() else "gloo",
        os.environ.get(RENDEZVOUS),
        rank=int(os.environ["RANK"]),
        world_size=int(os.environ["WORLD_SIZE"]),
    )
    try:
        yield
    finally:
        dist.destroy_process_group()


def summed(values: Tensor) -> Tensor:
    """Over the group, in place."""
    if size() > 1:
        dist.all_reduce(values)
    return values


def agree(value: int) -> bool:
    """Whether every process has this value."""
    if size() == 1:
        return True
    ends = torch.tensor([value, -value], device=best_device())
    dist.all_reduce(ends, dist.ReduceOp.MAX)
    return bool(ends.sum() == 0)
