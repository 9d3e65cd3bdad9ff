"""Serves a model on a GPU.

It uses PyTorch, which whoever trained on the GPU has. ONNX Runtime's CUDA package clashes with its CPU one.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from salbridge.model.network.devices import chosen_device
from salbridge.model.network.weights import stored_network
from salbridge.model.settings import Device, ModelSettings, prediction_masks


def cuda_runner(
    folder: Path, settings: ModelSettings, wanted: Device
) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]] | None:
    """From the ONNX file's inputs to its outputs. None if there is no GPU."""
    if (device := chosen_device(wanted)).type != "cuda":
        return None
    network = stored_network(folder).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    masks = torch.from_numpy(prediction_masks(network.shape, network.mask_channels, settings.seed)).to(device)

    @torch.inference_mode()
    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        tensors = {name: torch.tensor(values, device=device) for name, values in inputs.items()}
        return [values.cpu().numpy() for values in network(**tensors, masks=masks)]

    return run
