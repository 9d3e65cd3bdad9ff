"""Runs a trained model. On a CPU that is in ONNX Runtime, without torch."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from salbridge.attention.head_motion import TURNS, turn_features
from salbridge.attention.maps import Map
from salbridge.bridge.geometry import Floats
from salbridge.bridge.images import check_images, decode_image, encode_image
from salbridge.bridge.messages import Context, Fov
from salbridge.errors import InputError
from salbridge.extras import require
from salbridge.model.framing import Framing
from salbridge.model.settings import ONNX, Device, ModelSettings, context_codes, prediction_masks, read_settings
from salbridge.pictures import Picture

Network = Callable[[Picture, Sequence[Context], Sequence[Floats | None]], tuple[Map, Map]]
"""From a stack of images of the model's size, their contexts and the heads' turns to the means and the variances."""

Runner = Callable[[dict[str, np.ndarray]], list[np.ndarray]]


class Query(NamedTuple):
    rgb: Picture
    context: Context
    fov: Fov | None = None
    turns: Floats | None = None


def _onnx_runner(folder: Path, settings: ModelSettings, threads: int | None) -> Runner:
    import onnxruntime  # here, so that the bridge's own process does not load it

    shape, options = settings.preset.architecture, onnxruntime.SessionOptions()
    if threads:
        options.intra_op_num_threads = threads
    elif shape.layout == "light":
        options.intra_op_num_threads = min(2, os.cpu_count() or 1)  # the simulator and the recorder need the rest
    options.add_session_config_entry("session.force_spinning_stop", "1")
    onnxruntime.disable_telemetry_events()  # for builds that use Windows' own tracing
    try:
        session = onnxruntime.InferenceSession((folder / ONNX).read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(f"{folder / ONNX} cannot be loaded ({error!s:.150}). Copy the model again.") from None
    wanted = {each.name: each.shape for each in session.get_inputs()}
    masks = prediction_masks(shape, wanted.pop("masks")[2], settings.seed)
    return lambda inputs: session.run(None, {name: inputs[name] for name in wanted} | {"masks": masks})


def load_network(folder: Path, settings: ModelSettings, device: Device = "auto", threads: int | None = None) -> Network:
    """By default only the paper's layout takes a GPU. The light one leaves it to the headset."""
    on_gpu, heavy = None, settings.preset.architecture.layout != "light"
    if device == "cuda" or (device == "auto" and heavy and find_spec("timm")):
        require("Predicting on a GPU", "train", "torch", "timm")
        from salbridge.model.network.cuda import cuda_runner

        on_gpu = cuda_runner(folder, settings, device)
    run = on_gpu or _onnx_runner(folder, settings, threads)
    turn = threading.Lock() if heavy else nullcontext()  # one frame takes every core, and gigabytes

    def network(images: Picture, contexts: Sequence[Context], turns: Sequence[Floats | None]) -> tuple[Map, Map]:
        motion = np.array(list(map(turn_features, turns)), np.float32)
        with turn:
            means, variances = run({"image": images, "context": context_codes(*contexts), "motion": motion})
        return means, variances

    return network


def predict_frames(network: Network, settings: ModelSettings, batch: Sequence[Query]) -> list[tuple[Map, Map]]:
    """The mean and variance over the whole of each frame, at the model's resolution."""
    shape, (rgbs, contexts, fovs, turns) = settings.preset.architecture, zip(*batch, strict=True)
    framings = [Framing.between(fov, settings.fov) for fov in fovs]
    images = [each.image(rgb, shape.width, shape.height, shape.clahe) for each, rgb in zip(framings, rgbs, strict=True)]
    maps = zip(framings, *network(np.stack(images), contexts, turns), strict=True)
    return [(framing.to_frame(mean), framing.to_frame(variance)) for framing, mean, variance in maps]


class Model:
    """A model in this process."""

    def __init__(self, folder: Path | str, device: Device = "auto") -> None:
        self.settings = read_settings(Path(folder))
        self._network = load_network(Path(folder), self.settings, device)

    def predict(
        self, rgb: Picture, context: Context | None = None, fov: Fov | None = None, head_turns: ArrayLike | None = None
    ) -> tuple[Map, Map]:
        """The mean and variance over the whole frame, at the model's resolution.

        `head_turns` is a dataset's eight `turn_…` columns. Only a model trained with head motion uses it.
        """
        part, data = encode_image("rgb", rgb, copy=False)
        check_images([part], [data])
        view, turns = None if fov is None else Fov(*fov), None if head_turns is None else np.asarray(head_turns, float)
        if turns is not None and (turns.shape != (TURNS,) or not np.isfinite(turns).all()):
            raise InputError(f"head_turns must be {TURNS} angles in degrees, or None, not {head_turns!r}")
        query = Query(decode_image(part, data), context or Context(), view, turns)
        return predict_frames(self._network, self.settings, [query])[0]
