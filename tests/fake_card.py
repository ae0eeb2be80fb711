"""A CUDA device made of torch's fake tensors, which have a device and a shape but no values.

Tensors on the CPU stay real. What is read back from the card is made up. A CPU build's autograd
cannot handle a CUDA device, so torch's C++ is told of `_STAND_IN`; Python sees and checks `_CARD`.
"""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from outlinevec.training.devices import avoids_gpu

_CARD, _STAND_IN = torch.device("cuda:0"), torch.device("meta:0")
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


class _ToStandIn(TorchFunctionMode):
    def __torch_function__(self, function, types, given=(), named=None):
        def told(value):
            is_card = isinstance(value, str | torch.device) and str(value) in ("cuda", "cuda:0")
            return _STAND_IN if is_card else value

        if function in (torch.device, torch._C._nn._parse_to):
            return function(*given, **named or {})
        return function(*map(told, given), **{k: told(v) for k, v in (named or {}).items()})


class _OnTheCard(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.fake = FakeTensorMode(static_shapes=True)

    def __torch_dispatch__(self, operation, types, given=(), named=None):
        named = dict(named or {})
        if operation.namespace == "aten" and operation.has_kernel_for_dispatch_key(_COMPOSITE):
            with self:  # inference mode hands these over whole
                return operation._op_dk(_COMPOSITE, *given, **named)
        if named.get("device") == _STAND_IN:
            named["device"] = _CARD
        elif not any(isinstance(value, FakeTensor) for value in tree_leaves((given, named))):
            return operation(*given, **named)
        if operation is torch.ops.prim.device.default:
            return _STAND_IN
        if operation is torch.ops.aten._local_scalar_dense.default:
            return torch.ones((), dtype=given[0].dtype).item()
        given, named = tree_map_only(torch.Tensor, self._as_fake, (given, named))
        with self.fake:
            result = operation(*given, **named)
        return tree_map_only(FakeTensor, _made_up_on_the_cpu, result)

    def _as_fake(self, tensor):
        return tensor if isinstance(tensor, FakeTensor) else self.fake.from_tensor(tensor)


def _made_up_on_the_cpu(tensor):
    if tensor.fake_device == _CARD:
        return tensor
    return (torch.rand(tensor.shape) + 0.01).to(tensor.dtype)


@torch.no_grad()
def _moved(module, move, recurse=True):
    """torch's own way swaps a fake parameter in place, which fails once it has been used."""
    for child in module.children():
        child._apply(move)
    for name, old in module.named_parameters(recurse=False):
        if (new := move(old)) is not old:
            module._parameters[name] = torch.nn.Parameter(new, old.requires_grad)
    module._buffers.update({name: move(old) for name, old in module.named_buffers(recurse=False)})
    return module


@contextmanager
def _without_the_card():
    """torch's tracer does not work under a mode, so it can trace only what is on the CPU."""
    with _disable_current_modes(), torch._C.DisableTorchFunction():
        yield


@contextmanager
def fake_card():
    driver = {
        "_lazy_init": lambda: None,
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "get_device_properties": lambda _: SimpleNamespace(major=9, minor=0),
        "is_bf16_supported": lambda including_emulation=True: True,
        "is_current_stream_capturing": lambda: False,
        "_exchange_device": lambda _: 0,
        "_maybe_exchange_device": lambda _: 0,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, answer in driver.items():
            patch.setattr(torch.cuda, name, answer)
        patch.setattr(torch.nn.Module, "_apply", _moved)
        patch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
        patch.setattr(FakeTensor, "tolist", lambda tensor: tensor.cpu().tolist())
        patch.setattr(FakeTensorMode, "avoid_device_init", True)
        patch.setattr(FakeTensor, "__deepcopy__", lambda tensor, _: tensor.detach().clone())
        patch.setattr(torch.onnx, "export", _without_the_card()(torch.onnx.export))
        patch.setattr(FakeTensor, "is_meta", False)
        patch.setattr(FakeTensor, "is_cuda", True)
        avoids_gpu.cache_clear()
        try:
            with _ToStandIn(), _OnTheCard():
                yield
        finally:
            avoids_gpu.cache_clear()
