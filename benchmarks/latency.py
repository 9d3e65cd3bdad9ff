"""From sending a frame to holding its mean and variance, through `serve` with the recorder running."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.rig import FOV, median_ms, serving, street_frames
from salbridge import Client, Context
from salbridge.model.settings import context_codes, prediction_masks
from tests.rigs import AHEAD, HERE


def eager_ms(model: Path, runs: int = 10) -> float:
    """The same weights as one eager PyTorch pass for each sample, on all cores, from a picture of the model's size."""
    import torch

    from salbridge.model.network.weights import stored_network

    network = stored_network(model)
    image = torch.zeros(1, network.shape.height, network.shape.width, 3, dtype=torch.uint8)
    context, masks = map(
        torch.from_numpy, (context_codes(Context()), prediction_masks(network.shape, network.mask_channels, 0))
    )
    with torch.inference_mode():
        return median_ms(lambda: [network(image, context, torch.zeros(1, 9), m) for m in masks.split(1, dim=1)], runs)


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


def main(model: Path) -> None:
    full = street_frames(1280, 720)
    colour = [{"rgb": frame["rgb"]} for frame in full]
    jpegs = [{"rgb": cv2.imencode(".jpg", frame["rgb"][..., ::-1])[1].tobytes()} for frame in full]
    noise = [{"rgb": np.random.default_rng(seed).integers(0, 256, (720, 1280, 3), np.uint8)} for seed in range(6)]
    cases = [
        ("1280×720 colour", colour, 3, 200),
        ("1280×720, all four images", full, 3, 100),
        ("1280×720 JPEG", jpegs, 10, 200),
        ("1280×720 colour", colour, 30, 600),
        ("1280×720 noise", noise, 30, 300),
        ("1280×720, all four images", full, 0, 300),
        ("320×180, all four images", street_frames(320, 180), 30, 300),
        ("3840×2160 colour", [{"rgb": frame["rgb"]} for frame in street_frames(3840, 2160)], 3, 30),
    ]
    print("\n| Frame | Rate | Frames | Median ms | 99th percentile | 20 eager passes | Times faster |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, serving("--record", folder, "--model", model) as server:
        for name, frames, fps, count in cases:  # in turns with the baseline, since a machine's speed drifts
            turns = [(eager_ms(model, 1), round_trips_ms(server.address, frames, fps, count // 5)) for _ in range(5)]
            eager, trips = np.median([each for each, _ in turns]), [each for _, each in turns]
            rate, (median, tail) = f"{fps} fps" if fps else "back to back", np.percentile(trips, [50, 99])
            print(f"| {name} | {rate} | {count} | {median:.1f} | {tail:.1f} | {eager:.0f} | {eager / median:.0f} |")
