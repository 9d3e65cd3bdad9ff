"""Times the client's calls and each command, small and large, beside a plain baseline in the same run.

python benchmarks/commands.py MODEL [VIVE_LOG]

Commands are timed as whole processes, with their start-up. Baselines run inside this one, without.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import msgpack
import numpy as np
import pandas as pd
import torch
import zmq
from latency import AHEAD, FOV, HERE, street_frames
from mcap.reader import make_reader
from mcap.writer import Writer
from rig import machine, median_ms, salbridge, seconds, serving

from salbridge import Client, Context
from salbridge.model.inference import Model
from salbridge.model.network.weights import stored_network
from salbridge.model.settings import context_codes, prediction_masks
from salbridge.pictures import read_picture
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording


def row(what: str, ours: float, unit: str, baseline: str = "", theirs: float | None = None) -> None:
    other = "" if theirs is None else f"{theirs:.3g} {unit}"
    print(f"| {what} | {ours:.3g} {unit} | {baseline} | {other} |", flush=True)


def client_calls(address: str) -> None:
    frame = street_frames(1280, 720)[0]
    images = {name: image for name, image in frame.items() if name != "rgb"}
    with (
        Client(address) as sim,
        zmq.Context() as context,
        context.socket(zmq.PULL) as sink,
        context.socket(zmq.PUSH) as bare,
    ):
        bare.linger = 0
        bare.connect(f"tcp://127.0.0.1:{sink.bind_to_random_port('tcp://127.0.0.1')}")
        sim.wait_for_bridge()
        sample = {"time_ns": 0, "direction": (0.1, 0.2, -1.0)}
        ours = median_ms(lambda: sim.send_gaze(0, (0.1, 0.2, -1.0)), 900) * 1000
        row(
            "`send_gaze`",
            ours,
            "µs",
            "msgpack and a bare send",
            median_ms(lambda: bare.send(msgpack.packb(sample)), 900) * 1000,
        )
        for copy in (True, False):

            def paced(send: Callable[[], object]) -> float:
                return (
                    float(np.median([(sim.flush(), sim.attention(0.03), seconds(send))[2] for _ in range(15)])) * 1000
                )

            ours = paced(lambda copy=copy: sim.send_frame(0, frame["rgb"], HERE, AHEAD, FOV, **images, copy=copy))
            theirs = paced(lambda copy=copy: bare.send_multipart(list(frame.values()), copy=copy))
            row(f"`send_frame`, four 1280×720 images, `copy={copy}`", ours, "ms", "a bare send", theirs)


def recording_frames(address: str, folder: Path) -> None:
    frames = street_frames(1280, 720) * 25

    def record() -> None:
        with Client(address, realtime=False) as sim:
            for t, frame in enumerate(frames):
                sim.send_frame(t, position=HERE, orientation=AHEAD, fov=FOV, **frame)

    def write() -> None:
        with (folder / "plain.bin").open("wb") as file:
            writer = Writer(file)
            writer.start()
            channel = writer.register_channel("frames", "raw", 0)
            for t, frame in enumerate(frames):
                writer.add_message(channel, t, b"".join(image.tobytes() for image in frame.values()), t)
            writer.finish()

    row(
        f"Record {len(frames)} such frames through `serve`",
        seconds(record),
        "s",
        "mcap's writer: no socket, no fsync",
        seconds(write),
    )


def read_with_mcap(folder: Path) -> list[dict]:
    headers = []
    for path in folder.iterdir():
        with path.open("rb") as file:
            messages = make_reader(file, validate_crcs=True).iter_messages()
            headers += [msgpack.unpackb(message.data).get("header", {}) for *_, message in messages]
    return headers


def study(folder: Path, model: str, trials: int) -> None:
    recordings, dataset = folder / "recordings", folder / "dataset"
    with serving("--record", recordings) as address:
        took = sum(salbridge("simulate", "--connect", address, "--seed", 50 + n, "--speed", 0) for n in range(trials))
    found = inspect_recording(open_recording(recordings))
    size = f"{found.frames} frames"
    row(f"`simulate --speed 0`, {size}", took, "s", "real time", found.duration_s)
    with serving("--record", folder / "again") as address:
        took = salbridge("replay", recordings, "--connect", address, "--speed", 0)
    row(f"`replay --speed 0`, {size}", took, "s", "real time", found.duration_s)
    theirs = seconds(lambda: read_with_mcap(recordings))
    row(f"`inspect`, {size}", salbridge("inspect", recordings), "s", "mcap's reader and msgpack", theirs)
    theirs = seconds(lambda: pd.json_normalize(read_with_mcap(recordings)).to_csv(folder / "plain.csv"))
    row(
        f"`export`, {size}",
        salbridge("export", recordings, "--out", folder / "csv"),
        "s",
        "the same, then pandas",
        theirs,
    )
    took, theirs = salbridge("dataset", recordings, "--out", dataset), 0.0
    for path in dataset.glob("*/*.png"):
        picture = read_picture(path, cv2.IMREAD_UNCHANGED)
        theirs += seconds(lambda picture=picture: cv2.imwrite(str(folder / "plain.png"), picture))
    row(f"`dataset`, {size}", took, "s", "only `cv2.imwrite` of its pictures", theirs)
    took = salbridge("predict", model, dataset / "images", "--out", folder / "maps")
    row(
        f"`predict`, {size}",
        took,
        "s",
        "20 eager passes a frame, from one timed frame",
        eager_ms(model) * found.frames / 1000,
    )


def eager_ms(model: str) -> float:
    network = stored_network(Path(model))
    image = torch.zeros(1, network.shape.height, network.shape.width, 3, dtype=torch.uint8)
    context, masks = (
        torch.from_numpy(context_codes(Context())),
        torch.from_numpy(prediction_masks(network.shape, network.mask_channels, 0)),
    )
    with torch.inference_mode():
        return median_ms(
            lambda: [network(image, context, torch.zeros(1, 9), mask) for mask in masks.split(1, dim=1)], 5
        )


def main(model: str, log: str | None = None) -> None:
    print(f"{machine()}\n\n| What | salbridge | Baseline | |\n|---|--:|---|--:|")
    row("`--help`", min(salbridge("--help") for _ in range(5)), "s")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with serving("--record", folder / "calls") as address:
            client_calls(address)
            recording_frames(address, folder)
        loaded, rgb = Model(model), street_frames(1280, 720)[0]["rgb"]
        row(
            "`Model.predict`, 1280×720",
            median_ms(lambda: loaded.predict(rgb)),
            "ms",
            "20 eager passes",
            eager_ms(model),
        )
        if log:
            theirs = seconds(lambda: pd.read_csv(log, sep=";"))
            row(
                "`import`, a Vive log",
                salbridge("import", log, "--out", folder / "log"),
                "s",
                "only `pandas.read_csv`",
                theirs,
            )
        for trials in (1, 12):
            study(folder / str(trials), model, trials)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
