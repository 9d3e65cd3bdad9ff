"""Runs a trained model in ONNX Runtime, without torch."""

import os
from collections.abc import Callable
from pathlib import Path

from salbridge.attention.maps import Map
from salbridge.bridge.images import check_images, decode_image, encode_image
from salbridge.bridge.messages import Context, Fov
from salbridge.errors import InputError
from salbridge.model.framing import Framing
from salbridge.model.settings import ONNX, ModelSettings, context_codes, prediction_masks, read_settings
from salbridge.pictures import Picture

Network = Callable[[Picture, Context], tuple[Map, Map]]
"""From an image of the model's size to the mean and the variance."""


def load_network(folder: Path, settings: ModelSettings) -> Network:
    import onnxruntime  # here, so that the bridge's own process does not load it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(2, os.cpu_count() or 1)  # the simulator and the recorder need the rest
    options.add_session_config_entry("session.force_spinning_stop", "1")
    onnxruntime.disable_telemetry_events()  # for builds that use Windows' own tracing
    try:
        session = onnxruntime.InferenceSession((folder / ONNX).read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(f"{folder / ONNX} cannot be loaded ({error!s:.150}). Copy the model again.") from None
    masks = prediction_masks(settings.preset.architecture, settings.seed)

    def network(image: Picture, context: Context) -> tuple[Map, Map]:
        mean, variance = session.run(None, {"image": image[None], "context": context_codes(context), "masks": masks})
        return mean[0], variance[0]

    return network


def predict_frame(
    network: Network, settings: ModelSettings, rgb: Picture, context: Context, fov: Fov | None
) -> tuple[Map, Map]:
    """The mean and variance over the whole frame, at the model's resolution."""
    shape, framing = settings.preset.architecture, Framing.between(fov, settings.fov)
    mean, variance = network(framing.image(rgb, shape.width, shape.height), context)
    return framing.to_frame(mean), framing.to_frame(variance)


class Model:
    """A model in this process."""

    def __init__(self, folder: Path | str) -> None:
        self.settings = read_settings(Path(folder))
        self._network = load_network(Path(folder), self.settings)

    def predict(self, rgb: Picture, context: Context | None = None, fov: Fov | None = None) -> tuple[Map, Map]:
        """The mean and variance over the whole frame, at the model's resolution."""
        part, data = encode_image("rgb", rgb, copy=False)
        check_images([part], [data])
        view = None if fov is None else Fov(*fov)
        return predict_frame(self._network, self.settings, decode_image(part, data), context or Context(), view)
