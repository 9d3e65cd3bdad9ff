"""`check` against a client that commits one fault at a time. All gaze here is synthetic."""

import json
import math
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from salbridge.bridge.geometry import Camera, from_angles, inverse, rotate, to_angles, unit
from salbridge.pictures import read_picture
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.graphics.context import offscreen_context
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street
from salbridge.workflows.check.run import BEGIN, PROMPTS, listening
from tests.commands import inspect
from tests.rigs import Stranger, refusal, salbridge

LENS, SECONDS, IMAGES = wide_lens(320), 14, ("rgb", "classes", "instances", "depth")


def pose(t):
    """Somebody who follows the prompts: they turn, nod, look up, and walk."""
    turn, nod, up = (
        math.sin(math.pi * np.clip((t - start) / span, 0, 1) * halves)
        for start, span, halves in ((0, 5, 4), (5, 3.5, 4), (8.5, 2, 1))
    )
    position = 0.5 + 0.004 * math.sin(t) + np.clip(t - 12, 0, 2), 1.7, 7.0 - np.clip(t - 10.5, 0, 1.5)
    return position, from_angles(0.3 + 0.5 * turn, 0.25 * nod + 1.1 * up, 0.03)


@pytest.fixture(scope="module")
def films(made_once):
    """Each frame's images; and those of 25 ms later, as if they had been rendered in another display frame."""

    def render(folder):
        street, gl = Street(load_scenario("zebra"), 1), offscreen_context()
        renderer = Renderer(gl)
        renderer.load(build_scenery(street))
        capture, taken = Capture(renderer, (LENS.width, LENS.height)), []
        for index in range(3 * SECONDS):
            street.step(0.1)
            renderer.pose([*street.things(), *street.site.things])
            taken.append([capture.take(Camera(LENS, *pose(index / 3 + late_s))) for late_s in (0, 0.025)])
        gl.release()
        folder.mkdir()
        for name in IMAGES:
            np.save(folder / name, [[getattr(images, name) for images in pair] for pair in taken])

    folder = made_once("check", render)
    return {name: np.load(folder / f"{name}.npy") for name in IMAGES}


@pytest.fixture(scope="module")
def right(films):
    return list(stream(films))


def stream(films):
    """Messages in order. A frame holds its images under their names, and `late` ones."""
    for tick in range(90 * SECONDS):
        stamp, (position, orientation) = {"time_ns": tick * 10**9 // 90}, pose(tick / 90)
        placed = stamp | {"position": np.array(position), "orientation": np.array(orientation)}
        yield placed | {"type": "head"}
        position, turned = pose(tick / 90 - 0.05)
        direction = rotate(inverse(turned), unit(np.subtract((-3, 2 + 30 * (8.7 < tick / 90 < 10.3), -9), position)))
        yield stamp | {"type": "gaze", "direction": direction, "origin": np.array([0, 0.002, 0.03]), "turned": turned}
        if tick % 30 == 0:
            now, late = ({name: films[name][tick // 30, index] for name in IMAGES} for index in (0, 1))
            yield placed | now | {"type": "frame", "fov": np.array(LENS.fov), "late": late}


def send(address, messages, **hello):
    with Stranger(address) as client:
        client.hello(gaze_delay_ms=50, synthetic=True, **hello)
        for seq, message in enumerate(messages, 1):
            images = {name: message[name] for name in IMAGES if message.get(name) is not None}
            fields = {
                k: np.asarray(v).tolist() for k, v in message.items() if k not in (*IMAGES, "late", "turned", "type")
            }
            parts = [{"name": k, "encoding": "raw", "dtype": v.dtype.name, "shape": v.shape} for k, v in images.items()]
            client.send(message["type"], *(v.tobytes() for v in images.values()), seq=seq, parts=parts, **fields)
        client.expect("ack", saved_seq=seq)
        client.send("bye")
        client.socket.close(linger=1000)


def changing(names, change):
    return lambda message: message | {name: change(message[name]) for name in names.split() if name in message}


def late(names):
    return lambda message: message | {name: message["late"][name] for name in names.split() if name in message}


def only(kind, change):
    return lambda message: change(message) if message["type"] == kind else message


def both(first, then):
    return lambda message: then(first(message))


def every(count, kind):
    return only(kind, lambda message: message if round(message["time_ns"] * 9e-8) % count == 0 else None)


ALL, COLOUR_ALONE = " ".join(IMAGES), changing("classes instances depth", lambda _: None)
FAULTS = {
    "all upside down": (changing(ALL, np.flipud), "upside-down", "image is upside down"),
    "lone colour upside down": (both(COLOUR_ALONE, changing("rgb", np.flipud)), "upside-down", "colour image"),
    "only colour upside down": (changing("rgb", np.flipud), "upside-down", "colour image is upside down"),
    "only depth upside down": (changing("depth", np.flipud), "upside-down", "depth image is upside down"),
    "BGR": (changing("rgb", lambda rgb: rgb[..., ::-1]), "channels-swapped", "red and blue"),
    "lone BGR": (both(COLOUR_ALONE, changing("rgb", lambda rgb: rgb[..., ::-1])), "channels-swapped", "red and blue"),
    "mirrored images": (changing(ALL, np.fliplr), "mirrored-axis", "turns left when the pose turns right"),
    "Unity's rotation": (changing("orientation", lambda q: q * (-1, -1, 1, 1)), "mirrored-axis", "Z axis"),
    "Unity's position": (changing("position", lambda p: p * (1, 1, -1)), "mirrored-axis", "along Z"),
    "Unity's gaze": (changing("direction", lambda d: d * (1, 1, -1)), "mirrored-axis", "backwards"),
    "SRanipal's left": (changing("direction", lambda d: d * (-1, 1, 1)), "mirrored-axis", "gaze's X axis"),
    "gaze in the world": (
        only("gaze", lambda g: g | {"direction": rotate(g["turned"], g["direction"])}),
        "gaze-in-world",
        "head's frame",
    ),
    "positions in mm": (changing("position", lambda p: p * 1000), "millimetres", "positions"),
    "depth in mm": (changing("depth", lambda depth: depth * 1000), "millimetres", "depth"),
    "eyes in mm": (changing("origin", lambda origin: origin * 1000), "millimetres", "Gaze starts"),
    "the depth buffer": (changing("depth", lambda d: 1 - 0.1 / np.where(d > 0, d, np.inf)), "depth-unit", "buffer"),
    "fov in degrees": (changing("fov", np.degrees), "degrees", "field of view is in degrees"),
    "degrees for radians": (
        changing("orientation", lambda q: from_angles(*np.degrees(to_angles(q)))),
        "degrees",
        "spins",
    ),
    "another fov": (changing("fov", lambda fov: fov * 0.6), "field-of-view", "not what it was rendered with"),
    "late depth": (late("depth"), "depth-out-of-step", "depth image is out of step"),
    "late labels": (late("classes instances"), "labels-out-of-step", "image is out of step"),
    "late pose": (only("frame", changing("time_ns", lambda t: t + 10**8)), "pose-out-of-step", "readback"),
    "time restarts": (changing("time_ns", lambda t: t % (8 * 10**9)), "time-backwards", "backwards"),
    "few frames": (every(90, "frame"), "low-rate", "1.0 frames"),
    "little gaze": (every(6, "gaze"), "low-rate", "15.0 gaze samples"),
    "frozen gaze": (
        only("gaze", lambda g: g | {"direction": (0.1, 0, -1)} if g["time_ns"] > 1e10 else g),
        "gaze-frozen",
        "frozen",
    ),
    "no gaze": (only("gaze", lambda _: None), "gaze-missing", "No gaze"),
}


def findings_of(folder, *clients):
    with listening("tcp://127.0.0.1:*", folder) as check, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(lambda: [send(check.address, messages, **hello) for messages, hello in clients])
        simulator = check.watch(8, lambda _: None)
        sending.result()
        return check.conclude(simulator)[0]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_named_and_nothing_else_is_blamed(right, tmp_path, name):
    commit, code, said = FAULTS[name]
    findings = findings_of(tmp_path, (filter(None, map(commit, right)), {}))
    faults = [
        finding
        for finding in findings
        if finding.status == "fault" and (finding.code, name) != ("low-rate", "fov in degrees")
    ]
    assert {(fault.code, said in fault.message) for fault in faults} == {(code, True)}, faults


def test_a_right_client_passes_every_check_also_with_a_separate_tracker(right, tmp_path):
    tracker = ((each for each in right if each["type"] == "gaze"), {"stream": "tracker"})
    simulator = ((each for each in right if each["type"] != "gaze"), {})
    for index, clients in enumerate([[(right, {})], [tracker, simulator]]):
        findings = findings_of(tmp_path / str(index), *clients)
        assert [finding.status for finding in findings] == ["ok"] * 13, findings


def test_the_time_before_the_headset_is_put_on_is_no_fault(right, tmp_path):
    still = right[0]
    early = (-(10**9) * tick // 60 for tick in range(1500, 0, -1))
    lying = (each | {"time_ns": time_ns} for time_ns in early for each in (still, {"type": "gaze"}))
    assert {finding.status for finding in findings_of(tmp_path, ([*lying, *right], {}))} == {"ok"}


def started(launch, *arguments, **options):
    process = launch("check", "--listen", "127.0.0.1:*", *arguments, **options)
    return process, re.search(r"tcp://[\d.:]+\d", process.stdout.readline())[0]


def test_the_built_in_street_passes_and_its_trial_is_kept(launch, tmp_path):
    check, address = started(launch, "--json", cwd=tmp_path)
    salbridge("simulate", "--connect", address, "--speed", 0)
    result = json.loads(re.search(r"^{.*^}", check.communicate(timeout=60)[0], re.S | re.M)[0])
    assert (check.returncode, result["faults"]) == (0, 0), result
    assert {"channels", "classes", "depth", "turning", "gaze"} <= {
        f["code"] for f in result["findings"] if f["status"] == "ok"
    }
    assert read_picture(tmp_path / result["picture"]).shape == (1200, 2000, 3)
    assert inspect(tmp_path / "salbridge-check")["by_trial"][0]["outcome"] == "completed"
    assert "already exists" in refusal("check", "--out", tmp_path / "salbridge-check")


def test_prompts_reach_the_headset_and_milliseconds_fail_the_command(launch, tmp_path):
    check, address = started(launch, "--out", tmp_path, "--seconds", 0.3)
    shown = []
    with Stranger(address) as sim:
        sim.hello(source="wrong \x1b[2J", desktop=True)
        while not shown or "over" not in shown[-1]:
            sim.frame(len(shown) + 1, np.zeros((2, 3, 3), np.uint8), time_ns=time.monotonic_ns() // 10**6)
            shown.append(sim.expect("command")["arguments"]["text"])
    said = check.communicate(timeout=60)[0]
    assert (check.returncode, shown[:-1]) == (1, [BEGIN, *(f"{n}/5 {text}" for n, text in enumerate(PROMPTS, 1))])
    assert re.search(r"FAULT .* must be nanoseconds", said)
    assert "\x1b" not in said


def test_a_check_that_cannot_listen_leaves_nothing_in_the_way_of_the_next(bridge, tmp_path):
    assert "Cannot listen" in refusal("check", "--listen", bridge.address, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
