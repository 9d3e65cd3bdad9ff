"""The Python client's calls, and how much the recorder takes."""

import itertools
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import msgpack
import numpy as np
import zmq
from mcap.writer import Writer

from benchmarks.rig import COMMAND, FOV, heading, median_ms, memory_mb, row, seconds, serving, street_frames, timed
from salbridge import Client, Eye
from salbridge.bridge.keys import make_keys
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from tests.displays import running
from tests.rigs import AHEAD, HERE

HOLD_S, FPS, GAZE_HZ = 300, 30, 1200


def calls(address: str, sizes: dict[str, dict]) -> None:
    with Client(address) as sim, zmq.Context() as context, context.socket(zmq.PULL) as sink:
        bare = context.socket(zmq.PUSH)
        bare.connect(f"tcp://127.0.0.1:{sink.bind_to_random_port('tcp://127.0.0.1')}")
        sim.wait_for_bridge()

        def paced(send: Callable[[], object], pause_s: float, count: int) -> float:
            return float(np.median([(time.sleep(pause_s), seconds(send))[1] for _ in range(count)]))

        for name, sample in (("gaze", [(0.1, 0.2, -1.0)]), ("head", [HERE, AHEAD])):
            ours = paced(lambda name=name, sample=sample: getattr(sim, f"send_{name}")(0, *sample), 1 / 120, 200)
            theirs = paced(lambda sample=sample: bare.send(msgpack.packb({"time_ns": 0, "v": sample})), 1 / 120, 200)
            row(f"`send_{name}`, at 120 Hz", ours * 1e6, "µs", "msgpack and a bare send, unchecked", theirs * 1e6)
        row(
            "`attention`, with none",
            median_ms(sim.attention) * 1e3,
            "µs",
            "A bare poll",
            median_ms(lambda: bare.poll(0)) * 1e3,
        )
        for (size, frame), copy in itertools.product(sizes.items(), (True, False)):
            view = {"position": HERE, "orientation": AHEAD, "fov": FOV, "copy": copy}
            ours = paced(lambda frame=frame, view=view: sim.send_frame(0, **frame, **view), 0.1, 15)
            theirs = paced(lambda f=frame, copy=copy: bare.send_multipart(list(f.values()), copy=copy), 0.1, 15)
            row(f"`send_frame`, four {size} images, `copy={copy}`", ours * 1e3, "ms", "A bare send", theirs * 1e3)
        bare.close(0)


def record_s(address: str, frames: list[dict]) -> float:
    start_s = time.perf_counter()
    with Client(address, realtime=False) as sim:
        for t, frame in enumerate(frames):
            sim.send_frame(t, position=HERE, orientation=AHEAD, fov=FOV, **frame)
    return time.perf_counter() - start_s


def write_with_mcap(path: Path, frames: list[dict]) -> None:
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        channel = writer.register_channel("frames", "raw", 0)
        for t, frame in enumerate(frames):
            writer.add_message(channel, t, b"".join(image.tobytes() for image in frame.values()), t)
        writer.finish()


def throughput(folder: Path, sizes: dict[str, list[dict]]) -> None:
    make_keys(keys := folder / "keys")
    timed.add("relay")
    with serving("--record", folder) as plain, serving("--record", folder, "--key", keys) as locked:
        line = *COMMAND, "relay", locked.address, "--key", keys, "--listen", "127.0.0.1:*"
        with running(*line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as relay:
            relayed = re.findall(r"tcp://[\d.:]+", relay.stdout.readline())[0]
            for size, frames in sizes.items():
                what, ours = f"{len(frames)} frames of four {size} images", record_s(plain.address, frames)
                theirs = seconds(lambda frames=frames: write_with_mcap(folder / "plain.bin", frames))
                row(f"Recording {what}", ours, "s", "mcap's writer: no socket, no `fsync`", theirs)
                row("The same through `relay`, encrypted", record_s(relayed, frames), "s", "Without", ours)


def hold(folder: Path, frames: list[dict], hold_s: int = HOLD_S) -> None:
    """Ten times the usual load, from a live client that would drop frames rather than wait."""
    frames = [frame | {"rgb": cv2.imencode(".jpg", frame["rgb"][..., ::-1])[1].tobytes()} for frame in frames]
    eye, memory = Eye((0.03, 0.0, 0.0), (0.0, 0.0, -1.0), 0.9, 3.5), []
    with serving("--record", folder) as server:
        with Client(server.address) as sim:
            sim.start_trial(start_ns := time.perf_counter_ns(), "benchmark")
            for tick in range(hold_s * GAZE_HZ):
                t = start_ns + tick * 10**9 // GAZE_HZ
                if tick % 10 == 0:
                    time.sleep(max(0, t - time.perf_counter_ns()) / 1e9)
                sim.send_head(t, (tick / 1e5, 1.6, 0), AHEAD)
                sim.send_gaze(t, (tick / 1e6, 0, -1), left=eye, right=eye)
                if tick % (GAZE_HZ // FPS) == 0:
                    frame = frames[tick * FPS // GAZE_HZ % len(frames)]
                    sim.send_frame(t, position=HERE, orientation=AHEAD, fov=FOV, **frame)
                if tick % GAZE_HZ == 0:
                    memory.append(memory_mb(server.process.pid))
            sim.end_trial(t)
        late_s = (time.perf_counter_ns() - t) / 1e9
    found, fifths = (
        inspect_recording(open_recording(folder)),
        [f"{max(each):.0f}" for each in np.array_split(memory, 5)],
    )
    print(f"\nIn {hold_s} s: {found.frames} frames, {found.gaze_samples} gaze and {found.head_samples} head samples,")
    print(f"{found.lost} lost; saved {late_s:.2f} s after the last. Most memory in each fifth: {', '.join(fifths)} MB.")


def main(_: Path) -> None:
    small, large = street_frames(320, 180, 30), street_frames(1280, 720, 30)
    with tempfile.TemporaryDirectory() as folder:
        heading("The Python client")
        with serving("--record", Path(folder, "calls")) as server:
            calls(server.address, {"320×180": small[0], "1280×720": large[0]})
        throughput(Path(folder), {"320×180": small * 50, "1280×720": large * 10})


def load(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        hold(Path(folder), street_frames(1280, 720, 30))
