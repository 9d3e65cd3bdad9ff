"""Against Monado's simulated headset. It has no eyes of its own: eyes.py injects them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.recorder.reading import open_recording
from salbridge.recorder.seats import tracking_for
from tests.commands import inspect
from tests.displays import monado
from tests.operating import Operator, write_plan
from tests.rigs import AHEAD, FOV, NO_TORCH, eventually, picture, refusal, salbridge, segments
from tests.simulator import eyes

EYES = Path(eyes.__file__)
RECVMSG = "47"  # on x86-64


@pytest.fixture
def runtime(display):
    with monado(display) as client:
        yield client


def complaints(said):
    assert "Core Validation Layer is initialized" in said
    return re.findall(r"VALID_(?:INFO|WARNING|ERROR).*", said)


def ended(process):
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=60)[0]
    assert process.returncode == 0, said
    assert complaints(said) == []
    return said


def test_the_validation_layer_would_speak(runtime):
    python, env = runtime
    said = subprocess.run([*python, EYES, "misuse"], env=env, capture_output=True, text=True, timeout=60)
    assert complaints(said.stdout + said.stderr)


@pytest.mark.parametrize("tracked", [True, False])
def test_a_study_s_trial_in_stereo(serve, launch, runtime, display, recordings, tmp_path, tracked):
    (python, env), bridge = (
        runtime,
        serve("--plan", write_plan(tmp_path / "plan.yaml", check=None, scenarios=["zebra"])),
    )
    operator, chosen = Operator(bridge.console), ("--connect", bridge.address, "--width", 160)
    headset = launch(
        "simulate", "--headset", "--follow", *chosen, line=(*python, EYES), env=env | {"EYES": "1" * tracked}
    )
    operator.do("start", participant="p1", consent=True)
    operator.until(lambda session: session["reading"])
    display.focus("salbridge")
    display.do("key", "space")
    operator.until(lambda session: session["doing"] == "Running.")
    time.sleep(4)
    left, right = np.split(display.picture()[:360, :640].astype(float), 2, axis=1)  # Monado's own window
    alarms = operator.state()["seats"]["default"]["alarms"]
    display.do("keydown", "w")
    time.sleep(1.5)
    display.do("keyup", "w")
    said = ended(headset)

    assert int(re.search(r"stereo frames: (\d+)", said)[1]) > 20
    pavement = slice(320, 360), slice(20, 300)
    shifts = [np.abs(left[pavement] - np.roll(right, shift, axis=1)[pavement]).mean() for shift in range(-12, 13)]
    assert np.argmin(shifts) - 12 >= 2, "what is near lies further right for the left eye"
    (trial,) = (segment for segment in segments(recordings) if segment.trial)
    heads, gazes, frames = trial.of(m.Head), trial.of(m.Gaze), trial.of(m.Frame)
    assert (trial.outcome, trial.lost) == ("aborted", [])
    assert len(frames) == pytest.approx(3 * np.ptp(trial.span_ns) / 1e9, abs=3)
    assert 1 < frames[0].position[2] - frames[-1].position[2] < 3.5
    track = tracking_for(trial, open_recording(recordings)).head_track()
    for frame in frames[1:-1]:
        assert track.at(frame.time_ns)[0] == pytest.approx(frame.position, abs=0.2)
    assert np.ptp([head.position[1] for head in heads]) > 0.02  # the simulated head rises and sinks

    salbridge("dataset", recordings, "--out", tmp_path / "dataset", "--all-attempts")
    states = set(pd.read_csv(tmp_path / "dataset" / "metadata.csv").gaze_state)
    if tracked:
        assert len(gazes) > 200
        for gaze in (gaze for gaze in gazes if gaze.direction):
            assert gaze.time_ns % eyes.PERIOD_NS == 0
            assert gaze.direction == pytest.approx(eyes.direction(gaze.time_ns), abs=1e-6)
            assert not eyes.blinking(gaze.time_ns)
        assert 0.03 < np.mean([gaze.direction is None for gaze in gazes]) < 0.2
        assert "steady" in states
        assert "no_tracker" not in states
        assert (alarms, "no eye tracker" in said) == ([], False)
    else:
        assert (gazes, states, alarms) == ([], {"no_tracker"}, ["Gaze is missing: no eye tracker reports."])
        assert "no eye tracker" in said
        assert "No eye tracker" in json.dumps(inspect(recordings)["warnings"])


def test_track_adds_head_and_gaze_to_a_simulator_without_them(display, bridge, launch, recordings, tmp_path):
    with monado(display, XRT_COMPOSITOR_NULL="1") as (python, env):
        tracker = launch("track", "--connect", bridge.address, line=(*python, EYES), env=env | {"EYES": "1"})
        eventually(lambda: list(recordings.glob("*.mcap")))
        with Client(bridge.address) as sim:
            sim.start_trial(time.perf_counter_ns(), "p1")
            for _ in range(9):
                time.sleep(0.3)
                sim.send_frame(time.perf_counter_ns(), picture(), (50, 1.6, -20), AHEAD, FOV)
            sim.end_trial(time.perf_counter_ns())
        time.sleep(0.2)
        assert re.search(r"Sent \d{3,} head and \d{3,} gaze", ended(tracker))
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    seen = pd.read_csv(tmp_path / "dataset" / "metadata.csv").dropna(subset="gaze_x")
    left, right, *_ = np.tan(FOV)
    assert len(seen) >= 4
    assert (-np.arctan(left + seen.gaze_x / 64 * (right - left))).between(0.14, 0.26).all()


def test_ctrl_c_while_the_runtime_is_busy_is_a_clean_end(display, bridge, launch, recordings):
    with monado(display, XRT_COMPOSITOR_NULL="1") as (python, env):
        (service,) = (each for each in psutil.Process().children() if "monado-service" in "".join(each.cmdline()))
        tracker = launch("track", "--connect", bridge.address, line=(*python, EYES), env=env)
        eventually(lambda: list(recordings.glob("*.mcap")))
        service.suspend()
        try:
            waits = list(Path(f"/proc/{tracker.pid}/task").glob("*/syscall"))
            time.sleep(0.3)
            reader = next(wait for wait in waits if wait.read_text().split()[0] == RECVMSG)
            os.kill(int(reader.parent.name), signal.SIGINT)  # any thread may get it, and this one minds
            time.sleep(0.3)
        finally:
            service.resume()
        assert tracker.wait(30) == 0, tracker.stdout.read()


def test_doctor_tries_each_part(runtime, tmp_path):
    python, env = runtime
    wrapper = tmp_path / "python"  # doctor's own processes need the loader too
    wrapper.write_text(f'#!/bin/sh\nexec {" ".join(map(str, python))} "$@"\n')
    wrapper.chmod(0o755)
    script = f"import sys; sys.executable = {str(wrapper)!r}; from salbridge.cli.main import main; main()"
    said = subprocess.check_output([*python, "-c", script, "doctor"], env=env, cwd=tmp_path, text=True, timeout=300)
    assert re.search(r"Recording +(ok|warning) +30 frames were saved", said)
    assert re.search(r"OpenGL .* draws the richest street at \d+ fps", said)
    assert re.search(r"OpenXR +warning .*Simulated HMD.* no eye gaze.*SRanipal", said)
    assert re.search(r"CUDA +(ok|warning) +PyTorch", said)
    assert [path.name for path in tmp_path.iterdir()] == ["python"]


def test_without_a_runtime_or_a_disk_the_cure_is_named(display, tmp_path):
    env = display.env | {"XR_RUNTIME_JSON": str(tmp_path / "none.json")}
    for command in (("simulate", "--headset"), ("track",)):
        assert "Start SteamVR" in refusal(*command, env=env)
    (tmp_path / "file").touch()
    (tmp_path / "sitecustomize.py").write_text(NO_TORCH)
    env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    assert "Recording failed" in refusal("doctor", "--record", tmp_path / "file" / "recordings", env=env)
