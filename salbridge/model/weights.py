"""Weights in and out: the pretrained encoder, and a model's safetensors and ONNX files."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten

import timm
import torch
from safetensors.torch import load_file, save
from torch import nn

from salbridge.errors import InputError, SalbridgeError
from salbridge.model.network import ENCODER_LEVELS, ContextSalNet
from salbridge.model.settings import ONNX, WEIGHTS, Architecture, prediction_masks, read_settings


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


def pretrained_encoder(shape: Architecture, folder: Path | None = None) -> nn.Module:
    """ImageNet weights from the Hugging Face hub, or from a folder that holds the hub's model.safetensors."""
    file = folder / "model.safetensors" if folder else None
    if file and not file.is_file():
        raise InputError(f"{folder} has no model.safetensors. Get it from huggingface.co/timm/{shape.encoder}.")
    try:
        with _quiet("timm", "huggingface_hub"):
            overlay = {"file": str(file)} if file else None
            return timm.create_model(shape.encoder, pretrained=True, pretrained_cfg_overlay=overlay, **ENCODER_LEVELS)
    except Exception as error:  # the hub's client, safetensors and timm share no other base
        raise SalbridgeError(
            f"Cannot load the encoder {shape.encoder} ({shorten(str(error), 110)}). Connect to the internet once, "
            f"or download model.safetensors from huggingface.co/timm/{shape.encoder} "
            "and give its folder as --encoder-weights."
        ) from None


def save_network(network: ContextSalNet, folder: Path) -> None:
    shape = network.shape
    network = network.cpu().eval()
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in network.state_dict().items()}))
    example = (
        torch.zeros(2, shape.height, shape.width, 3, dtype=torch.uint8),
        torch.zeros(2, 2, dtype=torch.int64),
        torch.from_numpy(prediction_masks(shape, 0)),
    )
    with _quiet("torch.onnx", "onnxscript", "onnx_ir"):
        program = torch.onnx.export(
            network,
            example,
            input_names=["image", "context", "masks"],
            output_names=["mean_map", "variance_map"],
            dynamic_shapes=({0: "batch"}, {0: "batch"}, None),
            verbose=False,
        )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the user's machine
    (folder / ONNX).write_bytes(program.model_proto.SerializeToString())


def load_torch_network(folder: Path) -> ContextSalNet:
    network = ContextSalNet(read_settings(folder).preset.architecture)
    network.load_state_dict(load_file(folder / WEIGHTS))
    return network.eval()
