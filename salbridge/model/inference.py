"""Runs a trained model. On a CPU that is in ONNX Runtime, without torch."""

import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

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

Network = Callable[[Picture, Context, Floats | None], tuple[Map, Map]]
"""From an image of the model's size, the context and the head's turns to the mean and the variance."""

Runner = Callable[[dict[str, np.ndarray]], list[np.ndarray]]


def _onnx_runner(folder: Path, settings: ModelSettings) -> Runner:
    import onnxruntime  # here, so that the bridge's own process does not load it

    shape, options = settings.preset.architecture, onnxruntime.SessionOptions()
    if shape.layout == "light":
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


def load_network(folder: Path, settings: ModelSettings, device: Device = "auto") -> Network:
    """By default only the paper's layout takes a GPU. The light one leaves it to the headset."""
    on_gpu, heavy = None, settings.preset.architecture.layout != "light"
    if device == "cuda" or (device == "auto" and heavy and find_spec("timm")):
        require("Predicting on a GPU", "train", "torch", "timm")
        from salbridge.model.network.cuda import cuda_runner

        on_gpu = cuda_runner(folder, settings, device)
    run = on_gpu or _onnx_runner(folder, settings)
    turn = threading.Lock() if heavy else nullcontext()  # one frame takes every core, and gigabytes

    def network(image: Picture, context: Context, turns: Floats | None) -> tuple[Map, Map]:
        motion = turn_features(turns).astype(np.float32)
        with turn:
            mean, variance = run({"image": image[None], "context": context_codes(context), "motion": motion[None]})
        return mean[0], variance[0]

    return network


def predict_frame(
    network: Network, settings: ModelSettings, rgb: Picture, context: Context, fov: Fov | None, turns: Floats | None
) -> tuple[Map, Map]:
    """The mean and variance over the whole frame, at the model's resolution."""
    shape, framing = settings.preset.architecture, Framing.between(fov, settings.fov)
    mean, variance = network(framing.image(rgb, shape.width, shape.height, shape.clahe), context, turns)
    return framing.to_frame(mean), framing.to_frame(variance)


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
        return predict_frame(self._network, self.settings, decode_image(part, data), context or Context(), view, turns)
