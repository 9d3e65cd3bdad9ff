"""The C# and Java cores follow trial commands, and say what the engine is to show."""

import itertools
import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Lens, ray, rotate
from salbridge.bridge.tasks import Aim, Task
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from tests.engines.runners import AT_REST, COORDINATES, MESSAGES, assert_alike, scene
from tests.operating import Operator, write_plan
from tests.rigs import AHEAD, FOV, HERE, eventually, refusal, salbridge, segments

GOAL, TURNED = (2, 1.6, -6), COORDINATES["rotations"][-1]
STEP = m.Step("session", 3, 2, "sitting", "block")


class Engine:
    """Its clock stands still unless it is told otherwise."""

    def __init__(self, core, address):
        core.call("open", address=address, scenarios=["zebra", "far_side"])
        self.core, self.time_ns = core, time.monotonic_ns()

    def tick(self, seconds=0.0, position=HERE, rotation=AT_REST):
        self.time_ns += round(seconds * 1e9)
        return self.core.call("tick", time_ns=self.time_ns, **self.core.placed(position, rotation))

    def until(self, phase):
        return eventually(lambda: (shown := self.tick())["phase"] == phase and shown)

    def place(self, panel):
        return self.core.point(*panel["middle"]["position"])


@pytest.fixture
def engine(core, bridge):
    engine = Engine(core, bridge.address)
    eventually(lambda: bridge.send_to_seat("default", m.Command(name="hi")) or core.call("take", what="command"))
    return engine


def ask(bridge, **fields):
    task = Task(**{"id": "a", "participant": "p01", "scenario": "zebra", "seed": 5} | fields)
    bridge.send_to_seat("default", task.command)
    return task


def test_a_trial_goes_from_instruction_over_cue_to_goal_and_runs_once(engine, bridge, recordings):
    copied = {"time_pressure": True, "conditions": {"Wetter": "Schnee"}, "step": STEP}
    task = ask(bridge, instruction="Bitte <b>gehen</b>", cue_s=5, cue_text="Dort", countdown_s=30, **copied)
    shown = engine.until("reading")
    assert (shown["words"], shown["scenery"]) == (task.instruction, [])
    assert engine.place(shown["text"]) == pytest.approx(np.add(HERE, (0, -0.1, -2.5)))
    assert engine.tick(60)["phase"] == "reading"
    bridge.send_to_seat("default", m.Command(name="proceed"))
    shown = engine.until("cue")
    assert (shown["words"], shown["scenery"]) == ("Dort", ["open zebra 5", "place"])
    assert engine.place(shown["beacon"])[::2] == pytest.approx(GOAL[::2])
    assert engine.tick(4.9)["phase"] == "cue"
    shown = engine.tick(0.2, GOAL)
    assert (shown["recording"], shown.keys() & {"beacon", "text", "countdown"}) == (True, {"countdown"})
    assert engine.tick(0.1, GOAL)["recording"], "they have not yet been carried to the start"
    assert engine.tick(1)["recording"]
    assert engine.tick(1, GOAL)["phase"] == "idle"
    ask(bridge)
    ask(bridge, id="b", scenario="unknown")
    bridge.send_to_seat("default", m.Command(name="run", arguments={"id": 7}))
    bridge.send_to_seat("default", m.Command(name="stop", arguments={"text": "Danke"}))
    eventually(lambda: (shown := engine.tick(2))["words"] == "Danke" or shown["phase"] != "idle")
    assert engine.core.close() is None

    (trial,) = [segment for segment in segments(recordings) if segment.trial]
    assert {name: getattr(trial.trial, name) for name in copied} == copied
    assert (trial.outcome, trial.trial.seed, trial.trial.site.goal) == ("completed", 5, (2, 0, -6))
    events = [event for segment in segments(recordings) for event in segment.of(m.Event)]
    assert [(event.name, event.detail) for event in sorted(events, key=lambda event: event.seq)] == [
        ("instruction", "a"),
        ("cue", "a"),
        ("cannot", "The scene has no scenario 'unknown'. It has: zebra, far_side."),
        ("cannot", "`id` is missing or wrong"),
    ]


def test_limits_stops_and_calibration_targets(engine, bridge, recordings):
    for kind in ("practice", "trial"):
        ask(bridge, id=kind, kind=kind, limit_s=10)
        engine.tick(2)
        assert engine.until("running")["recording"] == (kind == "trial")
        assert [engine.tick(seconds)["phase"] for seconds in (9.9, 0.2)] == ["running", "idle"]
    engine.tick(2)
    ask(bridge, id="stopped")
    engine.until("running")
    bridge.send_to_seat("default", m.Command(name="stop"))
    engine.until("idle")

    engine.tick(2)
    ask(bridge, id="check", kind="calibration", targets=(Aim(10, 5, 1), Aim(-20, 0, 2, True, "Kopf schütteln")))
    engine.until("running")
    on_head, off_head = (2 * np.array(ray(math.radians(left), math.radians(up))) for left, up in ((10, 5), (-20, 0)))
    in_world = rotate(TURNED["wire"], off_head) + HERE
    for seconds, rotation, wanted in (
        (0.1, AT_REST, on_head + HERE),
        (0.1, TURNED, rotate(TURNED["wire"], on_head) + HERE),
        (1, TURNED, in_world),
        (1, AT_REST, in_world),
    ):
        shown = engine.tick(seconds, rotation=rotation)
        assert engine.place(shown["target"]) == pytest.approx(wanted, abs=1e-4)
    assert (shown["words"], engine.tick(1)["phase"]) == ("Kopf schütteln", "idle")
    assert engine.core.close() is None
    trials = sorted((each for each in segments(recordings) if each.trial), key=lambda each: each.trial.seq)
    assert [trial.outcome for trial in trials] == ["completed", "aborted", "aborted", "completed"]
    targets = [(target.fixed_to, target.position) for target in trials[-1].of(m.Target)]
    assert_alike(targets, [("head", on_head.tolist()), ("world", in_world.tolist())])


@pytest.mark.parametrize("overlay", [True, False])
def test_the_overlay_covers_what_its_frame_showed_and_only_if_the_plan_says_so(core, mock, overlay):
    engine = Engine(core, mock.address)
    mock.welcome()
    mock.send("command", name="run", arguments={"id": "a", "participant": "p", "scenario": "zebra", "overlay": overlay})
    engine.until("running")
    core.frame(10, scene(0), **core.placed(GOAL, TURNED))
    vector = MESSAGES["attention"]
    maps = [np.array(vector[name], np.float32).tobytes() for name in ("variance", "mean")]
    wire = {key: value for key, value in vector["wire"].items() if key != "type"}
    mock.send("attention", *maps, frame_seq=mock.expect("frame")["seq"], **wire)
    mock.send("steering", camera="after it", time_ns=0, velocity=HERE, orientation=AHEAD)
    core.take("steering", camera="after it")
    shown = engine.tick()
    assert ("overlay" in shown) == overlay
    if overlay:
        panel, axes = shown["overlay"], COORDINATES["own_axes"][core.axes]
        half = np.multiply(axes["right"], panel["size"][0] / 2) - np.multiply(axes["up"], panel["size"][1] / 2)
        corners = rotate(panel["middle"]["orientation"], [-half, half]) + panel["middle"]["position"]
        seen = Camera(Lens(m.Fov(*FOV), 66, 48), GOAL, TURNED["wire"]).project(
            np.array([core.point(*c) for c in corners])
        )
        assert seen == pytest.approx(np.array([(0, 0), (66, 48)]), abs=1e-3)
        opacity = np.frombuffer(shown["heat"], np.uint8).reshape(2, 3, 4)[::-1, :, 3]
        assert opacity.tolist() == [[0, 85, 180], [170, 0, 180]]


def test_the_console_leads_a_whole_session(core, serve, recordings, tmp_path):
    bridge = serve("--plan", write_plan(tmp_path / "plan.yaml", check=None))
    engine, operator = Engine(core, bridge.address), Operator(bridge.console)
    eventually(lambda: "joined" in bridge.log())
    operator.do("start", participant="p01", consent=True)
    places = itertools.cycle([HERE, HERE, GOAL])

    def finished():
        if engine.tick(0.3, next(places))["phase"] == "reading":
            operator.do("proceed")
        return "Trial completed" in bridge.log().partition("Trial completed")[2]

    eventually(finished)
    operator.until(lambda session: "Finished" in session["doing"])
    assert core.close() is None
    trials = inspect_recording(open_recording(recordings)).by_trial
    assert sorted((each.scenario, each.outcome) for each in trials) == [
        ("far_side", "completed"),
        ("zebra", "completed"),
    ]


def test_replay_poses_the_scene_between_its_samples(engine, bridge, recordings):
    car = lambda x: [m.Thing(9, 26, (x, 0.7, -3.0), AHEAD)]
    with Client(bridge.address, seat="earlier") as sim:
        sim.start_task(0, Task(id="", participant="p01", scenario="zebra", seed=4))
        for second in (0, 1):
            sim.send_head(second * 10**9, (second, 1.6, 0), TURNED["wire"])
            sim.send_world(second * 10**9, car(-10.0 * second))
        sim.end_trial(10**9)
    assert "No simulator is on seat 'empty'" in refusal(
        "replay", recordings, "--connect", bridge.address, "--pose", "--seat", "empty"
    )
    with Client(bridge.address) as watcher, ThreadPoolExecutor() as pool:
        replay, moments = pool.submit(salbridge, "replay", recordings, "--connect", bridge.address, "--pose"), []
        shown = engine.until("posed")
        while not replay.done():
            moments += filter(None, [watcher.posing()])
            time.sleep(0.01)
    assert (replay.result(), shown["scenery"]) == ("Posed 1 trials on seat default.\n", ["open zebra 4"])
    assert any(0.1 < moment.position[0] < 0.9 for moment in moments)
    for moment in moments:
        assert moment.things[0].position[0] == pytest.approx(-10 * moment.position[0]) == -moment.time_ns / 1e8
    assert [engine.tick(seconds)["phase"] for seconds in (0, 2)] == ["posed", "idle"]
