"""Presets, and the settings that a model's folder holds (docs/model.md)."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salbridge.bridge.messages import Context, Fov
from salbridge.errors import InputError

FORMAT = 1
SETTINGS, WEIGHTS, ONNX = "model.json", "weights.safetensors", "model.onnx"
MAP_STRIDE = 4

_PRESETS = files("salbridge.model") / "presets"
Count = Annotated[int, msgspec.Meta(gt=0)]
Side = Annotated[int, msgspec.Meta(gt=0, multiple_of=32)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    encoder: str
    width: Side
    height: Side
    decoder_channels: Count
    context_channels: Count
    head_channels: Count
    dropout: Share
    samples: Count

    @property
    def map_size(self) -> tuple[int, int]:
        return self.width // MAP_STRIDE, self.height // MAP_STRIDE


class Training(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Count
    batch_size: Annotated[int, msgspec.Meta(gt=1)]
    learning_rate: Share
    encoder_learning_rate: Share
    frozen_stages: Annotated[int, msgspec.Meta(ge=0)]
    validation_share: Share
    least_sigma: Share
    label_power: Annotated[float, msgspec.Meta(gt=0)]


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: Architecture
    training: Training


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """What a model was trained on, and how it did on the part held out."""

    dataset: str
    encoder_from_hub: bool
    training_frames: int
    validation_frames: int
    contexts: list[Context]
    synthetic: bool
    unseen_scene: bool
    epoch: int
    validation_nss: float | None


class ModelSettings(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    preset: Preset
    seed: int
    """Of the training run, and of the dropout masks that every prediction uses."""
    fov: Fov | None
    origin: Origin


class _Version(msgspec.Struct):
    format: int


def load_preset(name: str, epochs: int | None = None) -> Preset:
    """A built-in preset by name, or the user's own YAML file."""
    built_in = {file.name.removesuffix(".yaml"): file for file in _PRESETS.iterdir()}
    if name not in built_in and not Path(name).is_file():
        raise InputError(f"There is no preset {name!r}. Give a YAML file, or one of: {', '.join(sorted(built_in))}.")
    try:
        preset = msgspec.yaml.decode(built_in.get(name, Path(name)).read_bytes(), type=Preset, strict=False)
    except msgspec.DecodeError as error:
        raise InputError(f"The preset {name} is not valid: {error}") from None
    return replace(preset, training=replace(preset.training, epochs=epochs or preset.training.epochs))


def read_settings(folder: Path) -> ModelSettings:
    for name in (SETTINGS, ONNX):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a model: it has no {name}. Give the folder that `salbridge train` made.")
    try:
        text = (folder / SETTINGS).read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise InputError(f"{folder} has format {version}, and this salbridge reads up to {FORMAT}. Update it.")
        return msgspec.json.decode(text, type=ModelSettings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / SETTINGS} is damaged ({error}). Copy the model again.") from None


def context_codes(*contexts: Context) -> NDArray[np.int64]:
    """A row for each context. Each factor is 0 for unknown, 1 for false and 2 for true."""
    code = {None: 0, False: 1, True: 2}
    return np.array([(code[context.time_pressure], code[context.risky]) for context in contexts], np.int64)


def dropout_masks(shape: Architecture, rng: np.random.RandomState, batch: int, samples: int) -> NDArray[np.float32]:
    kept = rng.random_sample((batch, samples, shape.decoder_channels + shape.head_channels)) >= shape.dropout
    return (kept / (1 - shape.dropout)).astype(np.float32)


def prediction_masks(shape: Architecture, seed: int) -> NDArray[np.float32]:
    """RandomState is the generator whose numbers numpy promises never to change."""
    return dropout_masks(shape, np.random.RandomState(seed), 1, shape.samples)
