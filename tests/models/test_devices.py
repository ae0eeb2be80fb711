"""The choice of a device and a type. Only what torch learns from the driver is replaced."""

from types import SimpleNamespace

import pytest
import torch

from outlinevec.errors import OutlinevecError
from outlinevec.models.transformer.embedder import bulk_dtype, open_base
from outlinevec.training import processes
from outlinevec.training.devices import best_device, has_bf16


@pytest.mark.parametrize(("card", "cause"), [("old_driver", "too old"), ("old_card", "no kernel")])
def test_a_gpu_that_cannot_compute_is_left_with_one_warning(request, caplog, card, cause):
    request.getfixturevalue(card)
    assert best_device() == best_device() == torch.device("cpu")
    [warning] = caplog.messages
    assert warning.startswith("computing on the CPU")
    assert cause in warning
    assert "\n" not in warning


def test_a_base_model_leaves_such_a_gpu_too(tiny_base, old_card):
    assert open_base(tiny_base).device == torch.device("cpu")


def test_one_of_several_processes_stops_instead(old_card, monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "1")
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    with pytest.raises(OutlinevecError, match="no kernel"), processes.joined():
        pass


@pytest.mark.parametrize(("major", "dtype"), [(7, torch.float32), (8, torch.bfloat16)])
def test_bf16_is_used_only_where_the_card_does_not_emulate_it(monkeypatch, major, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(major=major))
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda _: True)
    assert torch.cuda.is_bf16_supported()
    assert has_bf16(torch.device("cuda")) == (dtype == torch.bfloat16)
    assert bulk_dtype(torch.device("cuda")) == dtype
