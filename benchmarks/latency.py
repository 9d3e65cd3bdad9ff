"""From sending a frame to holding its mean and variance, through `serve` with the recorder running.

python benchmarks/latency.py MODEL

The yardstick is one single-threaded eager pass of timm's mobilenetv2_100 trunk at 224 x 224, in a new process.
With an allocator that keeps its memory, it takes no page faults and is harder to beat; that is shown too.
The goals are a median of at most 1.1 yardsticks at 1280 x 720, and that all samples cost at most 1.5 times one.
The exit status says whether they held.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from msgspec.structs import replace
from rig import machine, median_ms, serving

from salbridge import Client, Context, Fov
from salbridge.bridge.geometry import Camera, Lens, from_angles
from salbridge.bridge.wire import retain_frame_memory
from salbridge.model.inference import load_network
from salbridge.model.network.weights import save_network, stored_network
from salbridge.model.settings import read_settings
from salbridge.simulator.graphics.capture import Capture
from salbridge.simulator.graphics.context import offscreen_context
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street

FOV = Fov(-0.87, 0.87, 0.59, -0.59)  # not the model's own, so every frame is reprojected
HERE, AHEAD = (0.0, 1.6, 0.0), (0.0, 0.0, 0.0, 1.0)
GOAL, SAMPLING_GOAL = 1.1, 1.5


def yardstick_ms() -> float:
    torch.set_num_threads(1)
    trunk, image = timm.create_model("mobilenetv2_100").eval(), torch.rand(1, 3, 224, 224)
    with torch.inference_mode():
        return median_ms(lambda: trunk.forward_features(image))


def street_frames(width: int, height: int) -> list[dict[str, np.ndarray]]:
    street, renderer = Street(load_scenario("zebra"), seed=11), Renderer(offscreen_context())
    renderer.load(build_scenery(street))
    renderer.pose([*street.things(), *street.site.things])
    capture, lens = Capture(renderer, (width, height)), Lens(FOV, width, height)
    frames = [vars(capture.take(Camera(lens, HERE, from_angles(yaw)))) for yaw in np.linspace(-1.3, 1.3, 6)]
    renderer.gl.release()
    return frames


def round_trips_ms(address: str, frames: list[dict], fps: int, count: int) -> list[float]:
    """Between frames, head and gaze flow at 120 Hz. At 0 fps, each frame follows the last answer at once."""
    trips = []
    with Client(address) as sim:
        sim.start_trial(time.perf_counter_ns(), "benchmark", time_pressure=True, risky=False)
        for index in range(count + 3):
            images = dict(frames[index % len(frames)])
            rgb, sent_ns = images.pop("rgb"), time.perf_counter_ns()
            sim.send_frame(sent_ns, rgb, HERE, AHEAD, FOV, **images)
            attention = sim.attention(timeout=5)
            trips.append((time.perf_counter_ns() - sent_ns) / 1e6)
            assert attention and attention.time == sent_ns
            while fps and (now_ns := time.perf_counter_ns()) < sent_ns + 1e9 / fps:
                sim.send_head(now_ns, HERE, AHEAD)
                sim.send_gaze(now_ns, (0, 0, -1))
                time.sleep(1 / 120)
        sim.end_trial(time.perf_counter_ns())
    return trips[3:]


def sampling_ms(model: Path) -> tuple[float, float]:
    """The network alone, in turns: as it is, and exported with one sample."""
    settings = read_settings(model)
    shape = replace(settings.preset.architecture, samples=1)
    with tempfile.TemporaryDirectory() as folder:
        save_network(stored_network(model, shape), Path(folder))
        single = load_network(Path(folder), replace(settings, preset=replace(settings.preset, architecture=shape)))
    image = np.random.default_rng(0).integers(0, 256, (shape.height, shape.width, 3), np.uint8)
    runs = [partial(network, image[None], [Context()], [None]) for network in (load_network(model, settings), single)]
    return tuple(np.median([list(map(median_ms, runs)) for _ in range(5)], axis=0))


def main(model: str) -> int:
    plain = yardstick_ms()
    retain_frame_memory()
    full = street_frames(1280, 720)
    noise = [{"rgb": np.random.default_rng(seed).integers(0, 256, (720, 1280, 3), np.uint8)} for seed in range(6)]
    jpegs = [{"rgb": cv2.imencode(".jpg", frame["rgb"][..., ::-1])[1].tobytes()} for frame in full]
    cases = [
        ("1280x720 colour", [{"rgb": frame["rgb"]} for frame in full], 3, 60),
        ("1280x720 colour, classes, instances, depth", full, 3, 60),
        ("1280x720 JPEG", jpegs, 3, 60),
        ("1280x720 noise", noise, 30, 200),
        ("1280x720 colour, classes, instances, depth", full, 0, 200),
        ("320x180 colour, classes, instances, depth", street_frames(320, 180), 30, 200),
        ("3840x2160 colour", [{"rgb": frame["rgb"]} for frame in street_frames(3840, 2160)], 3, 30),
    ]
    before = yardstick_ms()
    with tempfile.TemporaryDirectory() as folder, serving("--record", folder, "--model", model) as address:
        results = [round_trips_ms(address, frames, fps, count) for _, frames, fps, count in cases]
    after = yardstick_ms()
    warm, held = min(before, after), True
    print(f"{machine()}\nYardstick: {plain:.1f} ms; with a warm allocator {before:.1f} before, {after:.1f} after.\n")
    print("| Frame | Rate | Median ms | 95th percentile | Yardsticks | Warm yardsticks |\n|---|---|--:|--:|--:|--:|")
    for (name, _, fps, _), trips in zip(cases, results, strict=True):
        rate = f"{fps} fps" if fps else "back to back"
        median, tail = np.percentile(trips, [50, 95])
        print(f"| {name} | {rate} | {median:.1f} | {tail:.1f} | {median / plain:.2f} | {median / warm:.2f} |")
        held &= not name.startswith("1280x720") or median <= GOAL * plain
    many, one = sampling_ms(Path(model))
    print(f"\nThe network takes {many:.2f} ms for all its samples and {one:.2f} ms for one: {many / one:.2f} times.")
    return 0 if held and many <= SAMPLING_GOAL * one else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
