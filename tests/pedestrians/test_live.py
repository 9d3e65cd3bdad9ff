"""Steering beside a real bridge."""

import math
import re

import numpy as np
import psutil
import pytest

from salbridge import Area, Client, Context, Site, Thing
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Lens, from_angles
from salbridge.bridge.wire import pack
from salbridge.pedestrians.behaviour import load_behaviour
from salbridge.pedestrians.pilot import Pilot, _things_at
from salbridge.pedestrians.policy import Minds
from salbridge.simulator.street.layout import rectangle
from tests.commands import inspect
from tests.pedestrians.orphans import assert_they_end
from tests.rigs import AHEAD, FOV, HERE, MS, eventually, picture, refusal, salbridge, segments

ROAD = Site((Area(7, rectangle((4, 8), (-99, 99))),))
POLICY = """
import os, pathlib
from salbridge.pedestrians import Move

class Mine:
    def __init__(self, pedestrian):
        self.risky, self.roads = pedestrian.context.risky, len(pedestrian.site.areas)

    def __call__(self, percept):
        if percept.goal == (0, 0, 1):
            return 1 / 0
        if percept.goal == (0, 0, 2):
            os._exit(1)
        while percept.goal == (0, 0, 3):
            pathlib.Path("stuck").touch()
        return Move((self.risky, self.roads, percept.things[0].position[0]), percept.camera.orientation)
"""


def shoot(sim, t, position=HERE, head=AHEAD, camera="Jörg", things=(), **fields):
    sim.send_world(t, things)
    images = {"instances": np.zeros((48, 64), np.uint16), "pedestrian": Context(False, True), "lockstep": True}
    sim.send_frame(t, picture(), position, head, FOV, camera=camera, **images | fields)


def test_another_engines_pedestrian_crosses_its_road_and_comes_back(serve, model):
    bridge, place, head, xs = serve("--model", model), np.array([0.0, 1.6, 3.0]), from_angles(2.0), []
    with Client(bridge.address, seat="lab") as sim:
        sim.start_trial(0, "p01", site=ROAD)
        for t in range(0, 28_000 * MS, 333 * MS):
            shoot(sim, t, place, head)
            told = sim.steering(timeout=30)["Jörg"]
            assert told.time_ns == t and Camera(Lens(m.Fov(*FOV), 1, 1), HERE, head).axes[2] @ told.gaze < 0
            place, head = place + np.array(told.velocity) / 3, told.orientation
            xs.append(place[0])
        assert max(xs) > 9 and min(xs[np.argmax(xs) :]) < 3.5 and abs(place[2] - 3) < 1.5

        with Client(bridge.address, seat="lab") as own:
            own.wait_for_bridge()
            own.steer(1, "Jörg", (0, 0, 9), AHEAD)
            assert sim.steering(timeout=30)["Jörg"].velocity == (0, 0, 9)
        shoot(sim, t)
        shoot(sim, t, camera="other")
        assert list(sim.steering(timeout=30)) == ["other"]
        assert "not steered" not in bridge.log()

        shoot(sim, t, camera="blind", instances=None)
        eventually(lambda: "have no instances" in bridge.log())
        sim.end_trial(t)
        sim.start_trial(t, "p01")
        shoot(sim, t, camera="lost")
        eventually(lambda: "sent no road" in bridge.log())
        assert sim.steering() == {}


def test_a_users_policy_and_map_plug_in_and_its_faults_cost_nothing(serve, model, recordings, tmp_path):
    (tmp_path / "mine.py").write_text(POLICY)
    salbridge("template", "site", "--out", site := tmp_path / "site.yaml")
    bridge = serve("--model", model, "--policy", "mine.py:Mine", "--site", site, cwd=tmp_path)
    car = [Thing(7, 26, (5, 0, 0), AHEAD)]
    with Client(bridge.address) as sim:
        for t, told in enumerate(("mine.py, line 11: ZeroDivisionError", "stalled or crashed"), 1):
            shoot(sim, t, things=car, goal=(0, 0, t))
            eventually(lambda told=told: told in bridge.log())
        shoot(sim, 3, things=car)
        assert sim.steering(timeout=30)["Jörg"].velocity == (1, 2, 5)
        shoot(sim, 4, things=car, goal=(0, 0, 3))
        eventually((tmp_path / "stuck").exists)
    family = psutil.Process(bridge.process.pid).children(recursive=True)
    bridge.process.kill()
    assert_they_end(family)
    (segment,) = segments(recordings)
    assert (len(segment.of(m.World)), segment.lost) == (4, [])
    assert "needs --model" in refusal("serve", "--site", site)
    bad = "--no-record", "--listen", "tcp://127.0.0.1:*", "--console-port", 0, "--policy", "mine.py:Mien"
    assert "no class or function Mien" in refusal("serve", "--model", model, *bad, cwd=tmp_path)


def test_a_policy_is_imported_before_the_first_frames_deadline_runs(tmp_path):
    (tmp_path / "slow.py").write_text("open(__file__ + '.imported', 'w').close()\nMine = print")
    Pilot(Minds(f"{tmp_path / 'slow.py'}:Mine", load_behaviour()))
    assert (tmp_path / "slow.py.imported").exists()


def test_vehicles_without_a_velocity_get_one_and_are_moved_to_the_frames_time():
    worlds = [m.World(seq=1, time_ns=t * MS, things=(Thing(7, 26, (t / 100, 0, -t / 50), AHEAD),)) for t in (200, 100)]
    (car,) = _things_at(230 * MS, tuple(bytes(pack(world).header) for world in worlds))
    assert (*car.position, *car.velocity) == pytest.approx((2.3, 0, -4.6, 10, 0, -20))


def test_pedestrians_cross_beside_a_participant_and_are_in_the_recording_only_as_things(serve, model, recordings):
    address = serve("--model", model).address
    options = "--pedestrians", 6, "--time-pressure", "--risky", "--width", 64
    frames, steered = map(
        int, re.search(r"sent (\d+) .* steered (\d+)", salbridge("simulate", "--connect", address, *options)).groups()
    )
    (segment,), found = segments(recordings), inspect(recordings)
    assert frames == pytest.approx(6 * 3 * found["duration_s"], abs=8) and steered > frames / 3
    assert (found["lost"], found["warnings"], {frame.camera for frame in segment.of(m.Frame)}) == (0, [], {"head"})
    first, last = (
        {t.instance: t.position for t in segment.of(m.World)[n].things if 400 <= t.instance < 800} for n in (0, -1)
    )
    assert len(first) == 6 and all(math.dist(first[each], last[each]) > 1 for each in first)


def test_they_need_a_model_and_real_time(bridge):
    assert "--model" in refusal("simulate", "--connect", bridge.address, "--pedestrians", 2)
    assert "walk --pedestrians" in refusal("simulate", "--connect", bridge.address, "--pedestrians", 2, "--speed", 0)
