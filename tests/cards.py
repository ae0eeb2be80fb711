"""GPUs that torch counts and cannot use, as torch's CUDA build reports them."""

import pytest


@pytest.fixture
def unusable_card(monkeypatch):
    import torch

    from outlinevec.training.devices import avoids_gpu

    ones = torch.ones

    def put(message, available):
        def kernel(*shape, device=None, **options):
            if device == "cuda":
                raise RuntimeError(message)
            return ones(*shape, device=device, **options)

        monkeypatch.setattr(torch, "ones", kernel)
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        avoids_gpu.cache_clear()

    yield put
    avoids_gpu.cache_clear()


@pytest.fixture
def old_driver(unusable_card):
    unusable_card("The NVIDIA driver on your system is too old (found version 12040).", False)


@pytest.fixture
def old_card(unusable_card):
    unusable_card("CUDA error: no kernel image is available\nFor debugging consider", True)
