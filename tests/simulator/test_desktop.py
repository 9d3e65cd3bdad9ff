import math
import signal
import time

import glfw
import numpy as np
import pandas as pd
import pytest

from salbridge.bridge import messages as m
from salbridge.bridge.geometry import to_angles
from salbridge.simulator.live.panels import text_picture
from salbridge.simulator.live.rig import Placing, Pose
from salbridge.simulator.live.window import Wishes, gamepad_wishes
from tests.commands import inspect
from tests.operating import Operator, write_plan
from tests.rigs import eventually, refusal, salbridge, segments

ONE_CORE = {"LP_NUM_THREADS": "0"}  # a window draws as often as it can, and Mesa would take every core for that


def test_keys_and_mouse_cross_the_street_and_the_pointer_is_never_gaze(bridge, launch, display, recordings, tmp_path):
    (tmp_path / "empty.yaml").write_text("strips: [from_left]\ntraffic: {}\nstart_x_m: 0\ngoal_x_m: 0")
    chosen = "--scenarios", tmp_path, "--scenario", "empty", "--width", 96
    street = launch("simulate", "--desktop", "--connect", bridge.address, *chosen, env=display.env | ONE_CORE)
    window = display.focus("salbridge")
    display.do("windowsize", "--sync", window, 480, 360, "mousemove", "--window", window, 360, 180, "keydown", "space")
    eventually(lambda: list(recordings.glob("*pilot*")), 60)
    display.do("keyup", "space", "keydown", "c", "sleep", 1, "keyup", "c")
    drag = "mousedown", 1, "sleep", 0.4, "mousemove", "--window", window, 345, 180, "sleep", 0.4, "mouseup", 1
    display.do(*drag, "keydown", "w", "keydown", "Shift_L")
    assert street.wait(60) == 0, street.stdout.read()

    (trial,) = (segment for segment in segments(recordings) if segment.trial)
    heads, found = trial.of(m.Head), inspect(recordings)
    assert (trial.outcome, found["gaze_samples"], found["warnings"]) == ("completed", 0, [])
    assert min(head.position[1] for head in heads) < 1.2
    focal = 240 / math.tan(math.radians(50))
    assert to_angles(heads[-1].orientation)[0] == pytest.approx(15 / focal, abs=1e-3)
    x, y, z = trial.of(m.Pointer)[0].direction
    assert (x / -z, y) == pytest.approx((120 / focal, 0), abs=3e-3)
    assert 1 < found["by_trial"][0]["measures"]["crossing_speed_m_s"] < 2.5
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    assert pd.read_csv(tmp_path / "dataset" / "metadata.csv").gaze_x.isna().all()
    salbridge("export", recordings, "--out", tmp_path / "csv")
    assert [len(pd.read_csv(tmp_path / "csv" / f"{name}.csv")) > 0 for name in ("pointer", "gaze")] == [True, False]


def test_only_the_screen_shows_the_overlay_and_datasets_leave_such_trials_out(
    serve, launch, display, model, recordings, tmp_path
):
    blocks = [{"name": "plain"}, {"name": "shown", "overlay": True}]
    plan = write_plan(tmp_path / "plan.yaml", scenarios=["empty"], blocks=blocks, counterbalance=False, cue_s=0)
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "empty.yaml").write_text("strips: [from_left]\ntraffic: {}\npassers_by: 0")
    assert "--model" in Operator(serve("--plan", plan).console).ask("start", participant="p", consent=True)["error"]
    bridge = serve("--plan", plan, "--model", model)
    chosen = "--connect", bridge.address, "--scenarios", tmp_path / "own", "--width", 320
    street, operator = launch("simulate", "--desktop", "--follow", *chosen, env=display.env), Operator(bridge.console)
    operator.do("start", participant="p", consent=True)
    screens = {}
    for _ in blocks:
        session = operator.until(lambda session: session["doing"] == "Running.")
        (now,) = (step for step in session["steps"] if step["status"] == "now")
        time.sleep(2.5)
        screens[now["block"]] = display.picture()
        assert operator.state()["seats"]["default"]["alarms"] == []
        operator.do("skip", index=now["index"])
        time.sleep(0.5)
    street.send_signal(signal.SIGINT)
    assert street.wait(30) == 0

    trials = {segment.trial.step.block: segment for segment in segments(recordings) if segment.trial}
    for name, trial in trials.items():
        assert trial.trial.overlay == (name == "shown")
        assert len({bytes(trial.parts(frame)[0]) for frame in trial.of(m.Frame)}) == 1  # the first has had no answer
        rgb = np.frombuffer(trial.parts(trial.of(m.Frame)[-1])[0], np.uint8).reshape(240, 320, 3)
        rows, columns = np.nonzero(screens[name].any(axis=2))
        shown = screens[name][rows.min() :, columns.min() :][:720, :960]
        patches = [image.reshape(24, -1, 32, image.shape[1] // 32, 3).mean((1, 3)) for image in (rgb, shown)]
        assert (np.abs(np.subtract(*patches)).max() > 15) == (name == "shown")
    for kept, more in ((["plain"], []), (["plain", "shown"], ["--include-overlay"])):
        salbridge("dataset", recordings, "--out", tmp_path / kept[-1], "--all-attempts", *more)
        rows = pd.read_csv(tmp_path / kept[-1] / "metadata.csv").drop_duplicates("trial")
        assert (list(rows.block), list(rows.overlay)) == (kept, [False, True][: len(kept)])


def test_without_a_desktop_it_says_so(display):
    env = {name: value for name, value in display.env.items() if name != "DISPLAY"}
    assert "needs a desktop" in refusal("simulate", "--desktop", env=env)


def test_a_gamepad_s_sticks_have_a_dead_zone_and_reach_full_speed():
    buttons = [int(button == glfw.GAMEPAD_BUTTON_A) for button in range(15)]
    wishes = gamepad_wishes([0.1, -1, 0.6, -0.15, 1, -1], buttons)
    assert wishes == Wishes(forward=1, turn_left=pytest.approx(-0.5), proceed=1)


def test_turning_the_room_turns_the_head_about_itself():
    head = Pose((0.4, 1.2, -0.7), (0.1, 0.3, 0.2, math.sqrt(0.86)))
    moved = Placing(3, -0.12, 5, yaw=1.0).holding(head, -2, 6).to_world(head)
    assert moved.position == pytest.approx((-2, 1.08, 6))
    assert to_angles(moved.orientation) == pytest.approx(to_angles(head.orientation) + np.array((1, 0, 0)))


def test_instructions_are_shown_as_typed_in_any_script():
    def width(text):
        return text_picture(text).shape[1]

    assert width("<b>Straße & Co</b>") > width("Straße & Co") + 100
    for first, second in ("请过", "مر", "नम", "Жи"):  # without a font, each would be a box with its number
        assert not np.array_equal(text_picture(first), text_picture(second))
    assert width("مرحبا") < 0.9 * width("\u200c".join("مرحبا")), "Arabic letters join"
