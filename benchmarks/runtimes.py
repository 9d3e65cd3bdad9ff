"""The network in ONNX Runtime and OpenVINO, in 32, 16 and 8 bits: its time, and what each does to accuracy.

python -m benchmarks.runtimes MODEL DATASET

It needs `pip install openvino nncf`. The 8-bit networks are calibrated on every third of DATASET's frames.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime import quantization

from benchmarks.rig import machine, seconds
from salbridge.attention.maps import resize_map
from salbridge.model.framing import Framing
from salbridge.model.settings import ONNX, context_codes, prediction_masks, read_settings
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import Example, read_dataset

Inputs = dict[str, np.ndarray]


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def runtimes(model: Path, calibration: list[Inputs]) -> Iterator[tuple[str, Callable[[Inputs], list[np.ndarray]]]]:
    sys.modules["openvino_telemetry"] = None  # or both would report their use
    import nncf
    import openvino

    class Reader(quantization.CalibrationDataReader):
        rest = iter(calibration)

        def get_next(self) -> Inputs | None:
            return next(self.rest, None)

    with tempfile.TemporaryDirectory() as folder:
        kinds = {"activation_type": quantization.QuantType.QUInt8, "op_types_to_quantize": ["Conv"]}
        quantization.quantize_static(model / ONNX, small := Path(folder, ONNX), Reader(), per_channel=True, **kinds)
        for name, each in (("float32", session(model / ONNX)), ("int8", session(small))):
            yield f"ONNX Runtime, {name}", lambda inputs, each=each: each.run(None, inputs)
    core = openvino.Core()
    whole = core.read_model(model / ONNX)
    whole.reshape({name: value.shape for name, value in calibration[0].items()})
    small = nncf.quantize(whole.clone(), nncf.Dataset(calibration), preset=nncf.QuantizationPreset.MIXED)
    for name, graph, precision in (("float32", whole, "f32"), ("bfloat16", whole, "bf16"), ("int8", small, "f32")):
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": 2}
        request = core.compile_model(graph, "CPU", settings).create_infer_request()
        yield f"OpenVINO, {name}", lambda inputs, request=request: list(request.infer(inputs).values())


def nss(mean: np.ndarray, example: Example) -> float:
    values = resize_map(mean[0], *example.size)
    return float((values[tuple(example.fixations.astype(int).T[::-1])].mean() - values.mean()) / values.std())


def main(model: str, dataset: str) -> None:
    settings, examples = (
        read_settings(Path(model)),
        [each for each in read_dataset(Path(dataset)).examples if each.has_gaze][:100],
    )
    shape, wanted = (
        settings.preset.architecture,
        {each.name: each.shape for each in session(Path(model, ONNX)).get_inputs()},
    )
    fixed = {
        "masks": prediction_masks(shape, wanted["masks"][2], settings.seed),
        "motion": np.zeros((1, 9), np.float32),
    }
    fixed = {name: value for name, value in fixed.items() if name in wanted}
    images = (Framing().image(read_picture(each.files["images"]), shape.width, shape.height) for each in examples)
    frames = [
        fixed | {"image": image[None], "context": context_codes(each.context)}
        for image, each in zip(images, examples, strict=True)
    ]
    runs = dict(runtimes(Path(model), frames[::3]))
    maps = {name: np.array([np.stack(run(frame)) for frame in frames]) for name, run in runs.items()}
    took_s = [  # in turns, since the machine's speed drifts
        [(time.sleep(0.1), seconds(partial(run, frame)))[1] for run in runs.values()] for frame in frames
    ]
    print(
        f"{machine()}\n\n| | Median ms | NSS | Largest change of a mean | Median change of a variance | Peaks moved |"
    )
    exact = next(iter(maps.values()))
    for (name, each), median_ms in zip(maps.items(), 1000 * np.median(took_s, axis=0), strict=True):
        score, change = np.mean(list(map(nss, each[:, 0], examples))), np.abs(each - exact)
        lit = exact[:, 0] > 0.05
        variance = np.median(change[:, 1][lit] / exact[:, 1][lit])
        moved = np.mean(
            [ours.argmax() != theirs.argmax() for ours, theirs in zip(each[:, 0], exact[:, 0], strict=True)]
        )
        print(f"| {name} | {median_ms:.1f} | {score:.3f} | {change[:, 0].max():.3f} | {variance:.0%} | {moved:.0%} |")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
