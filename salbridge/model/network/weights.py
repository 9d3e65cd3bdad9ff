"""Networks from and to files: the pretrained encoder, and a model's safetensors and ONNX."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from salbridge.attention.head_motion import TURNS
from salbridge.errors import InputError, SalbridgeError
from salbridge.model.network.salnet import ContextSalNet
from salbridge.model.settings import ONNX, WEIGHTS, Architecture, prediction_masks, read_settings

_FIXED_BY_WEIGHTS = (
    *("layout", "encoder", "bottleneck_blocks"),
    *("context_channels", "decoder_channels", "head_channels", "detail_channels"),
)


@contextmanager
def _quiet(*loggers: str) -> Iterator[None]:
    """These libraries warn of their own internals, which the user can do nothing about."""
    levels = {logging.getLogger(name): logging.getLogger(name).level for name in loggers}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _encoder(shape: Architecture, **options: Any) -> nn.Module:
    if shape.layout == "light":
        options["out_indices"] = (-4, -3, -2, -1) if shape.detail_channels else (-3, -2, -1)
    return timm.create_model(shape.encoder, features_only=True, **options)


def pretrained_network(shape: Architecture, folder: Path | None = None) -> ContextSalNet:
    """With the encoder's ImageNet weights from the Hugging Face hub, or from a folder with its model.safetensors."""
    file = folder / "model.safetensors" if folder else None
    if file and not file.is_file():
        raise InputError(f"{folder} has no model.safetensors. Get it from huggingface.co/timm/{shape.encoder}.")
    try:
        with _quiet("timm", "huggingface_hub"):
            encoder = _encoder(shape, pretrained=True, pretrained_cfg_overlay={"file": str(file)} if file else None)
    except Exception as error:  # the hub's client, safetensors and timm share no other base
        raise SalbridgeError(
            f"Cannot load the encoder {shape.encoder} ({shorten(str(error), 110)}). Connect to the internet once, "
            f"or download model.safetensors from huggingface.co/timm/{shape.encoder} "
            "and give its folder as --encoder-weights."
        ) from None
    return ContextSalNet(shape, encoder)


def stored_network(folder: Path, shape: Architecture | None = None) -> ContextSalNet:
    """A model's network. Another `shape` may differ in size, and may add or leave out head motion and skips."""
    settings = read_settings(folder)
    own = settings.preset.architecture
    shape = shape or own
    for name in _FIXED_BY_WEIGHTS:
        if getattr(own, name) != getattr(shape, name):
            raise InputError(
                f"{folder} has the {name} {getattr(own, name)}, and the preset {getattr(shape, name)}. "
                "Give the --preset that it was trained with."
            )
    try:
        weights = load_file(folder / WEIGHTS)
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{folder / WEIGHTS} cannot be loaded ({error}). Copy the model again.") from None
    if settings.format == 1:
        weights = {name if name.startswith("factors.") else f"layers.{name}": value for name, value in weights.items()}
    network = ContextSalNet(shape, _encoder(shape))
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if any(not name.startswith(("doubt.", "lean.", "layers.skips.", "layers.detail.")) for name in missing):
        raise InputError(f"{folder / WEIGHTS} belongs to another model. Copy the model again.")
    return network.eval()


def save_network(network: ContextSalNet, folder: Path) -> None:
    shape = network.shape
    network = network.cpu().eval()
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in network.state_dict().items()}))
    example = (
        torch.zeros(2, shape.height, shape.width, 3, dtype=torch.uint8),
        torch.zeros(2, 2, dtype=torch.int64),
        torch.zeros(2, TURNS + 1),
        torch.from_numpy(prediction_masks(shape, network.mask_channels, 0)),
    )
    with _quiet("torch.onnx", "onnxscript", "onnx_ir"):
        program = torch.onnx.export(
            network,
            example,
            input_names=["image", "context", "motion", "masks"],
            output_names=["mean_map", "variance_map"],
            dynamic_shapes=({0: "batch"}, {0: "batch"}, {0: "batch"}, None),
            verbose=False,
        )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the user's machine
    (folder / ONNX).write_bytes(program.model_proto.SerializeToString())
