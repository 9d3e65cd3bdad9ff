"""What the benchmarks share."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace

from salbridge import Client, Fov
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Lens, from_angles
from salbridge.recorder.playback import trials_in
from salbridge.recorder.reading import open_recording
from tests.rigs import HERE, Serve

COMMAND = [sys.executable, "-m", "salbridge"]
FOV = Fov(-0.87, 0.87, 0.59, -0.59)  # not the model's own, so every frame is reprojected
timed: set[str] = set()
"""The commands that have been run."""


def machine() -> str:
    return f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def heading(title: str) -> None:
    print(f"\n| {title} | salbridge | Baseline | | Baseline ÷ salbridge |\n|---|--:|---|--:|--:|")


def row(what: str, ours: float, unit: str, baseline: str, theirs: float) -> None:
    shown = (f"{float(f'{value:.3g}'):g} {unit}" for value in (ours, theirs))
    print(f"| {what} | {next(shown)} | {baseline} | {next(shown)} | {theirs / ours:.2f} |", flush=True)


def output(*arguments: object) -> str:
    timed.add(str(arguments[0]))
    return subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def salbridge(*arguments: object) -> float:
    """Run a command, and return the seconds that it took."""
    return seconds(lambda: output(*arguments))


def peak_mb(*arguments: object) -> tuple[float, float]:
    """Run a command, and return the most memory that it and its children held, and its seconds."""
    timed.add(str(arguments[0]))
    line, start_s, most = [*COMMAND, *map(str, arguments)], time.perf_counter(), 0.0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not psutil.wait_procs([process], 0.1)[0]:
        most = max(most, memory_mb(process.pid))
    assert process.returncode == 0, line
    return most, time.perf_counter() - start_s


def memory_mb(pid: int) -> float:
    with suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (top, *top.children(recursive=True))) / 1e6
    return 0.0


def evaluate(*arguments: object) -> dict:
    return json.loads(output("evaluate", *arguments, "--json"))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action: Callable[[], object], runs: int = 50) -> float:
    warm_up = min(runs, 5)
    return float(np.median([seconds(action) for _ in range(warm_up + runs)][warm_up:]) * 1000)


@contextmanager
def serving(*arguments: object) -> Iterator[Serve]:
    """Run `salbridge serve` on loopback. It finishes its files at the end."""
    timed.add("serve")
    server = Serve(*arguments)
    try:
        yield server
        server.process.terminate()
        server.process.wait()
    finally:
        server.kill()


def street_frames(width: int, height: int, count: int = 6) -> list[dict[str, np.ndarray]]:
    from salbridge.simulator.graphics.capture import Capture
    from salbridge.simulator.graphics.context import offscreen_context
    from salbridge.simulator.graphics.renderer import Renderer
    from salbridge.simulator.graphics.scenery import build_scenery
    from salbridge.simulator.street.scenario import load_scenario
    from salbridge.simulator.street.world import Street

    street, renderer = Street(load_scenario("lights"), seed=811), Renderer(offscreen_context())
    renderer.load(build_scenery(street))
    renderer.pose([*street.things(), *street.site.things])
    capture, lens = Capture(renderer, (width, height)), Lens(FOV, width, height)
    frames = [vars(capture.take(Camera(lens, HERE, from_angles(yaw)))) for yaw in np.linspace(-1.3, 1.3, count)]
    renderer.gl.release()
    return frames


def repeat(source: Path, folder: Path, frames: int, *, one_trial: bool) -> None:
    """Record the trials of `source` again and again, until there are that many frames."""
    playbacks, sent, now_ns = trials_in(open_recording(source)), 0, 0
    with serving("--record", folder) as server, Client(server.address, realtime=False, synthetic=True) as client:
        while sent < frames:
            for playback in playbacks:
                shift_ns = now_ns - playback.span_ns[0]
                if not (one_trial and sent):
                    client.send(replace(playback.trial, time_ns=now_ns, trial=f"copy-{sent}"))
                for message, parts in playback.messages():
                    if not isinstance(message, m.TrialEnd):
                        client.send(replace(message, time_ns=message.time_ns + shift_ns), parts())
                        sent += isinstance(message, m.Frame)
                now_ns = playback.span_ns[1] + shift_ns + 10**7
                if not one_trial or sent >= frames:
                    client.end_trial(now_ns)
                if sent >= frames:
                    break
