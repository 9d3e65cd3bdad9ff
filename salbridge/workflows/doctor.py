"""Tries what a lab needs of its PC. Each trial has a process of its own, since a bad driver can crash or hang it."""

import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from salbridge.errors import SalbridgeError
from salbridge.extras import require_display, require_training

_PATIENCE_S = 90
_SESSION_GB = 5.0
_GAZE_WAIT_S = 4.0


class Finding(msgspec.Struct, frozen=True):
    status: Literal["ok", "warning", "failed"]
    text: str


def _recording(folder: Path) -> Finding:
    import numpy as np

    from salbridge.bridge.client import Client
    from salbridge.bridge.messages import Frame
    from salbridge.recorder.reading import open_recording
    from salbridge.workflows.serve import background_bridge

    disk = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    rgb, count = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8), 30
    scratch = disk / f".doctor-{uuid.uuid4().hex[:8]}"
    try:
        with background_bridge(scratch) as server, Client(server.address, realtime=False) as client:
            client.wait_for_bridge()
            start_s = time.perf_counter()
            for index in range(count):
                client.send_frame(index, rgb, (0, 0, 0), (0, 0, 0, 1), (-0.8, 0.8, 0.6, -0.6))
                client.flush()
            rate = count / (time.perf_counter() - start_s)
        back = [s.parts(frame) for s in open_recording(scratch).segments() for frame in s.of(Frame)]
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if [bytes(parts[0]) for parts in back] != [rgb.tobytes()] * count:
        return Finding("failed", f"What was recorded in {disk} did not read back the same. Use another disk.")
    free_gb = shutil.disk_usage(disk).free / 1e9
    text = f"{count} frames were saved in {disk}, {rate:.0f} a second, and read back. {free_gb:.0f} GB are free."
    if rate < 6:
        return Finding("warning", f"{text} That is slow: use a local SSD, and exempt the folder from virus scans.")
    if free_gb < _SESSION_GB:
        return Finding("warning", f"{text} That may not hold a session: make room, or choose another --record.")
    return Finding("ok", text)


def _opengl(_: Path) -> Finding:
    from salbridge.simulator.graphics.context import in_software, offscreen_context
    from salbridge.simulator.graphics.timing import frames_a_second

    gl = offscreen_context()
    text = f"{gl.info['GL_RENDERER']} draws the richest street at {frames_a_second(gl, 'lights', 640, 30):.0f} fps."
    if in_software(gl):
        return Finding("warning", f"{text} That is the CPU. A headset needs a graphics card and its maker's driver.")
    return Finding("ok", text)


def _openxr(_: Path) -> Finding:
    require_display("A headset")
    from salbridge.bridge.messages import Gaze
    from salbridge.simulator.live.headset import opened_headset
    from salbridge.simulator.live.stereo import Stereo

    with opened_headset(visible=False) as (_window, session, sampler):
        stereo, name = Stereo(session), f"{session.runtime.headset} on {session.runtime.name}"
        deadline_s = time.monotonic() + _GAZE_WAIT_S
        while time.monotonic() < deadline_s:
            session.follow_events()
            if session.running:
                stereo.begin()
                stereo.end([], lambda *_: None)
            if any(isinstance(sample, Gaze) and sample.direction for sample in sampler.take()):
                return Finding("ok", f"{name} takes OpenGL pictures, and gives eye gaze.")
            time.sleep(0.005)
        cure = "Wear it during this test, and calibrate its tracker."
        if not sampler.has_tracker:
            cure = "If it has an eye tracker, start that tracker's software (SRanipal for a Vive Pro Eye), and wear it."
        return Finding("warning", f"{name} takes OpenGL pictures, but gives no eye gaze. {cure}")


def _cuda(_: Path) -> Finding:
    require_training()
    from salbridge.model.network.devices import try_gpu

    if name := try_gpu():
        return Finding("ok", f"PyTorch computes on {name}.")
    return Finding(
        "warning", "PyTorch finds no GPU, so training uses the CPU. For one, install its CUDA build (pytorch.org)."
    )


TRIALS: dict[str, Callable[[Path], Finding]] = {
    "Recording": _recording,
    "OpenGL": _opengl,
    "OpenXR": _openxr,
    "CUDA": _cuda,
}
ESSENTIAL = ("Recording", "OpenGL")


def examine(folder: Path) -> Iterator[tuple[str, Finding]]:
    for name in TRIALS:
        try:
            line = [sys.executable, "-m", __name__, name, str(folder.resolve())]
            done = subprocess.run(line, capture_output=True, timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired:
            yield name, Finding("failed", f"It hung for {_PATIENCE_S} s. Restart the PC, and update the drivers.")
            continue
        last = b"".join(done.stderr.splitlines()[-1:]).decode(errors="replace")
        finding = Finding(
            "failed", f"It crashed ({last or done.returncode}). Update the drivers, or install salbridge again."
        )
        for said in done.stdout.splitlines():  # drivers print there too
            with suppress(ValueError):
                finding = msgspec.json.decode(said, type=Finding)
        yield name, finding


def _try_one(name: str, folder: str) -> None:
    try:
        finding = TRIALS[name](Path(folder))
    except SalbridgeError as error:
        finding = Finding("failed", str(error))
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(finding) + b"\n")


if __name__ == "__main__":
    _try_one(*sys.argv[1:])
