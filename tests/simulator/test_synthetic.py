import itertools
import math
import signal

import numpy as np
import pytest

from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.stage import lone_task
from salbridge.simulator.street.scenario import load_scenario, load_scenarios
from salbridge.simulator.street.signals import display
from salbridge.simulator.street.vehicles import Person
from salbridge.simulator.street.world import Street
from salbridge.simulator.synthetic.looker import Looker
from salbridge.simulator.synthetic.participant import Tracker, run_synthetic
from salbridge.simulator.synthetic.walker import Phase, Walker
from salbridge.simulator.visit import Visit
from tests import scenes
from tests.commands import inspect
from tests.rigs import segments


def walk(context, seed):
    """Return the seconds taken, and the shares of them spent looking at a vehicle and at the goal."""
    rng, street = np.random.default_rng(seed), Street(load_scenario("zebra"), seed)
    walker, goal = Walker(street, context, rng), display(street.layout).position
    looker, looks = Looker(walker, [(-9, 4, -15), (8, 2, -14)], context, rng), []
    for tick in itertools.count():
        assert tick < 60 * 60
        street.step(1 / 60, [Person(walker.x, walker.z, -math.cos(walker.yaw) * walker.speed)])
        walker.step(1 / 60)
        looker.step(1 / 60)
        if tick % 6 == 0 and looker.gaze:
            offsets = np.array([goal, *(vehicle.position for vehicle in street.traffic.vehicles)]) - walker.eyes
            aimed = offsets @ looker.gaze / np.linalg.norm(offsets, axis=1) > 0.999
            looks.append((aimed[1:].any(), aimed[0]))
            assert ((np.abs(offsets[1:, 0]) > 2.9) | (np.abs(offsets[1:, 2]) > 1.1)).all(), "run over"
        if walker.phase == Phase.ARRIVED:
            return tick / 60, *np.mean(looks, axis=0)


def test_both_factors_change_how_the_synthetic_participant_walks_and_looks():
    calm, hurried, risky = (
        np.mean([walk(m.Context(*factors), seed) for seed in range(6)], axis=0)
        for factors in ((False, False), (True, False), (False, True))
    )
    assert max(hurried[0], risky[0]) < calm[0]
    assert hurried[2] > 2 * calm[2]
    assert risky[1] < 0.7 * calm[1]


def test_the_synthetic_participant_fixates_saccades_blinks_and_turns(street_dataset):
    metadata, fixations = scenes.tables(street_dataset)
    assert set(metadata.gaze_state) >= {"steady", "saccade", "blink"}
    assert 0.6 < metadata.gaze_x.notna().mean() < 0.95
    assert {Label.CAR, Label.TRAFFIC_SIGN, Label.ROAD} <= set(metadata.gaze_class)
    assert np.ptp(metadata.head_yaw_deg) > 90
    assert set(fixations.age) == {0, 1, 2}


def test_simulate_sends_one_marked_trial_that_repeats_with_its_seed(simulate, two_trials, bridge, recordings):
    assert "1 synthetic trial" in simulate(bridge.address, "--seed", 5)
    found = inspect(recordings)
    assert (found["trials"], found["synthetic"], found["lost"], found["warnings"]) == (1, True, 0, [])
    assert found["frames"] == pytest.approx(3 * found["duration_s"], abs=3)
    assert found["head_samples"] == pytest.approx(120 * found["duration_s"], abs=4)
    first, same, other = (
        ([gaze.direction for gaze in s.of(m.Gaze)], list(map(bytes, s.parts(s.of(m.Frame)[-1]))))
        for s in segments(recordings) + segments(two_trials)
    )
    assert first == same != other


def test_ctrl_c_in_the_middle_of_drawing_ends_the_trial_cleanly(bridge, recordings, monkeypatch):
    def draw(*arguments, real=Renderer.draw, **options):
        signal.raise_signal(signal.SIGINT)
        real(*arguments, **options)

    monkeypatch.setattr(Renderer, "draw", draw)
    task = lone_task("zebra", 0, "synthetic", m.Context())
    run_synthetic(Visit(bridge.address, "default", load_scenarios(), task), 0, Tracker())
    (trial,) = segments(recordings)
    assert (trial.outcome, len(trial.of(m.Frame))) == ("aborted", 1)
