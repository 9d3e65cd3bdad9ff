"""Presets, and the settings that a model's folder holds (docs/model.md)."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salbridge.bridge.messages import Context, Fov
from salbridge.documents import read_yaml
from salbridge.errors import InputError

FORMAT = 2
SETTINGS, WEIGHTS, ONNX = "model.json", "weights.safetensors", "model.onnx"

_PRESETS = files("salbridge.model") / "presets"
Count = Annotated[int, msgspec.Meta(gt=0)]
Several = Annotated[int, msgspec.Meta(gt=1)]
CountOrNone = Annotated[int, msgspec.Meta(ge=0)]
Side = Annotated[int, msgspec.Meta(gt=0, multiple_of=32)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Device = Literal["auto", "cpu", "cuda"]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Architecture(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    layout: Literal["light", "mirrored"] = "light"
    encoder: str
    width: Side
    height: Side
    clahe: Weight = 0.0
    context_channels: Count
    decoder_channels: Count = 64
    bottleneck_blocks: Count = 1
    head_channels: Count = 32
    detail_channels: CountOrNone = 0
    skips: bool = True
    head_motion: bool = False
    output_bias: Annotated[float, msgspec.Meta(ge=-20, le=20)] = -3.0
    dropout: Share
    samples: Count
    doubt: bool = False

    @property
    def map_size(self) -> tuple[int, int]:
        stride = 4 if self.layout == "light" else 1
        return self.width // stride, self.height // stride

    @property
    def batch(self) -> int:
        """The most frames that are predicted at once. More no longer fit a CPU's cache."""
        return 4 if self.layout == "light" else 1


class Loss(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The weight of each term."""

    ew_mse: Weight = 0.0
    mse: Weight = 0.0
    kl: Weight = 0.0
    cc: Weight = 0.0
    nss: Weight = 0.0

    def __post_init__(self) -> None:
        if not any(msgspec.structs.astuple(self)):
            raise ValueError("the loss needs a term with a weight above 0")


class Training(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    epochs: Count
    batch_size: Several
    frames_at_once: Several = 8
    learning_rate: Share
    encoder_learning_rate: Share
    schedule: Literal["one_cycle", "constant"] = "one_cycle"
    weight_decay: Share = 0.01
    frozen_stages: CountOrNone
    frozen_norms: bool = False
    loss: Loss = Loss(ew_mse=1.0)
    least_sigma: Share
    label_power: Annotated[float, msgspec.Meta(gt=0, le=10)] = 1.0
    mirror: Literal["photos", "all", "none"] = "photos"
    colour_jitter: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = 0.0
    validation_share: Share
    best_by: Literal["nss", "auc"] = "nss"
    patience: CountOrNone = 0


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: Architecture
    training: Training


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """What a model was trained on, and how it did on the part held out."""

    dataset: str
    dataset_digest: str = ""
    encoder_from_hub: bool
    started_from: str | None = None
    training_frames: int
    validation_frames: int
    contexts: list[Context]
    synthetic: bool
    unseen_scene: bool
    epoch: int
    validation_nss: float | None
    validation_auc: float | None = None
    trials: list[str] = []
    """The ids of those in its dataset and in those of the models that it started from, for withdrawals."""


class ModelSettings(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    preset: Preset
    seed: int
    """Of the training run, and of the dropout masks that every prediction uses."""
    fov: Fov | None
    origin: Origin


class _Version(msgspec.Struct):
    format: int


def load_preset(name: str, epochs: int | None = None, head_motion: bool = False) -> Preset:
    """A built-in preset by name, or the user's own YAML file."""
    built_in = {file.name.removesuffix(".yaml"): file for file in _PRESETS.iterdir()}
    if name not in built_in and not Path(name).is_file():
        raise InputError(f"There is no preset {name!r}. Give a YAML file, or one of: {', '.join(sorted(built_in))}.")
    preset = read_yaml(built_in.get(name, Path(name)), Preset, f"The preset {name}")
    return Preset(
        replace(preset.architecture, head_motion=head_motion or preset.architecture.head_motion),
        replace(preset.training, epochs=epochs or preset.training.epochs),
    )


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


def dropout_masks(channels: int, dropout: float, rng: np.random.RandomState, *counts: int) -> NDArray[np.float32]:
    return ((rng.random_sample((*counts, channels)) >= dropout) / (1 - dropout)).astype(np.float32)


def prediction_masks(shape: Architecture, channels: int, seed: int) -> NDArray[np.float32]:
    """RandomState is the generator whose numbers numpy promises never to change."""
    return dropout_masks(channels, shape.dropout, np.random.RandomState(seed), 1, shape.samples)
