"""Chooses where PyTorch runs."""

import os

import torch

from salbridge.errors import InputError
from salbridge.model.settings import Device


def chosen_device(wanted: Device, index: int | None = None) -> torch.device:
    """By default the process's current GPU. It is set up to repeat its results."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if (index or 0) >= (count := gpu_count(wanted)):
        raise InputError(
            f"PyTorch finds {count} CUDA GPUs, and this needs {(index or 0) + 1}. Install its "
            "CUDA build (pytorch.org), start no more processes than there are GPUs, or pass --device cpu."
        )
    device = torch.device("cuda", torch.cuda.current_device() if index is None else index)
    torch.cuda.set_device(device)
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    return device


def try_gpu() -> str | None:
    """The name of the GPU, once it has run a convolution. None if there is none."""
    if (device := chosen_device("auto")).type != "cuda":
        return None
    ones = torch.ones(1, 1, 3, 3, device=device)
    torch.nn.functional.conv2d(ones, ones).cpu()
    return torch.cuda.get_device_name(device)


def gpu_count(wanted: Device) -> int:
    return torch.cuda.device_count() if wanted != "cpu" and torch.cuda.is_available() else 0


def share_machine(number: int, count: int, wanted: Device) -> None:
    """Take this process's part of the cores and GPUs, as one of `count`."""
    torch.set_num_threads(max(1, torch.get_num_threads() // count))
    if gpus := gpu_count(wanted):
        torch.cuda.set_device(number % gpus)
