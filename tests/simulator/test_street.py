import itertools
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Lens
from salbridge.simulator import scenario
from salbridge.simulator.looker import Looker
from salbridge.simulator.meshes import Material, box
from salbridge.simulator.renderer import Renderer
from salbridge.simulator.scenery import build_scenery
from salbridge.simulator.traffic import Traffic
from salbridge.simulator.walker import Phase, Walker
from salbridge.workflows.serve import background_bridge
from tests import scenes
from tests.recorder.test_datasets import contents
from tests.rigs import codes, inspect, refusal, salbridge, segments

ZEBRA = scenario.load_scenario("zebra")


def test_the_renderer_agrees_with_a_ray_tracer():
    car, pose = scenes.Box((1.5, 0.75, -6), (4.4, 1.5, 1.8), instance=40_000), scenes.turning_head(0.3)
    mesh = np.concatenate(
        [
            box((-0.7, 3.7), (0, 1.5), (-6.9, -5.1), Material((1, 0, 0), Label.CAR, instance=40_000)),
            box((-300, 300), (-1, 0), (scenes.WALL_Z, 5), Material((0, 0, 0), Label.ROAD)),
            box((-300, 300), (0, 8), (scenes.WALL_Z - 0.01, scenes.WALL_Z), Material((0, 0, 0), Label.BUILDING)),
        ]
    )
    with closing(Renderer(mesh, Lens(m.Fov(*scenes.FOV), scenes.WIDTH, scenes.HEIGHT))) as renderer:
        seen = renderer.render(tuple(pose[0]), tuple(pose[1].as_quat()), [])
    truth = scenes.trace(pose, [car], 0)
    same = seen.classes.ravel() == truth["classes"]
    assert same.mean() > 0.9995
    assert np.array_equal(seen.instances.ravel()[same], truth["instances"][same])
    assert np.allclose(seen.depth.ravel()[same], np.nan_to_num(truth["depth"], posinf=0)[same], rtol=2e-3)
    red, green, blue = seen.rgb[seen.classes == Label.CAR].mean(axis=0)
    assert red > 150 > 10 > max(green, blue)


def walk(context, seed):
    """Return the seconds taken, and the shares of them spent looking at a vehicle and at the goal."""
    rng = np.random.default_rng(seed)
    scenery, traffic, walker = build_scenery(ZEBRA, rng), Traffic(ZEBRA, rng), Walker(ZEBRA, context, rng)
    looker, looks = Looker(walker, scenery, context, rng), []
    for tick in itertools.count():
        assert tick < 60 * 60
        traffic.step(1 / 60, waiting=walker.phase == Phase.WAIT, crossing=walker.phase == Phase.CROSS)
        walker.step(1 / 60, traffic.vehicles)
        looker.step(1 / 60, traffic.vehicles)
        if tick % 6 == 0 and (gaze := looker.tracked_gaze(looker.head)):
            offsets = np.array([scenery.goal, *(vehicle.position for vehicle in traffic.vehicles)]) - walker.eyes
            aimed = offsets @ Rotation.from_quat(looker.head).apply(gaze) / np.linalg.norm(offsets, axis=1) > 0.999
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


def test_vehicles_keep_right_and_keep_their_distance():
    traffic = Traffic(ZEBRA, np.random.default_rng(0))
    for tick in range(3000):
        traffic.step(0.05, crossing=tick % 600 < 200)
        for ahead, behind in itertools.pairwise(traffic.vehicles):
            assert ahead.direction != behind.direction or ahead.rear_m - behind.front_m > 1
    for thing in (vehicle.thing for vehicle in traffic.vehicles):
        forward, right = Rotation.from_quat(thing.orientation).apply([(0, 0, -1), (1, 0, 0)])
        assert forward @ thing.velocity == pytest.approx(np.linalg.norm(thing.velocity))
        assert right[2] * (thing.position[2] - (scenario.NEAR_KERB_Z + scenario.FAR_KERB_Z) / 2) > 1


def test_the_synthetic_participant_fixates_saccades_blinks_and_turns(street_dataset):
    metadata, fixations = scenes.tables(street_dataset)
    assert set(metadata.gaze_state) >= {"steady", "saccade", "blink"}
    assert 0.6 < metadata.gaze_x.notna().mean() < 0.95
    assert {Label.CAR, Label.TRAFFIC_SIGN, Label.ROAD} <= set(metadata.gaze_class)
    assert np.ptp(metadata.head_yaw_deg) > 90
    assert set(fixations.age) == {0, 1, 2}


def test_simulate_sends_one_marked_trial_that_repeats_with_its_seed(bridge, recordings):
    for seed in (5, 5, 6):
        said = salbridge(
            "simulate", "--connect", bridge.address, "--seed", seed, "--speed", 0, "--time-pressure", "--risky"
        )
    assert "synthetic" in said
    found = inspect(recordings)
    assert (found["trials"], found["synthetic"], found["lost"], found["warnings"]) == (3, True, 0, [])
    assert found["frames"] == pytest.approx(3 * found["duration_s"], abs=3)
    assert found["head_samples"] == pytest.approx(120 * found["duration_s"], abs=4)
    first, same, other = (
        ([gaze.direction for gaze in s.of(m.Gaze)], list(map(bytes, s.parts(s.of(m.Frame)[-1]))))
        for s in segments(recordings)
    )
    assert first == same != other


def test_scenarios_are_listed_and_a_wrong_name_is_told_the_right_ones():
    assert salbridge("simulate", "--list").splitlines() == ["zebra"]
    assert "zebra" in refusal("simulate", "--scenario", "../zebra")


def test_a_replay_gives_the_same_dataset_and_counts_once(street_recording, street_dataset, tmp_path):
    with background_bridge(tmp_path / "replayed") as server:
        salbridge("replay", street_recording, "--connect", server.address, "--speed", 0)
    found = inspect(tmp_path / "replayed")
    assert [(trial["replayed"], trial["synthetic"]) for trial in found["by_trial"]] == [(True, True)] * 3
    assert codes(found) == set()
    salbridge("dataset", tmp_path / "replayed", "--out", tmp_path / "alone")
    assert contents(tmp_path / "alone") == contents(street_dataset)
    salbridge("dataset", tmp_path / "replayed", street_recording, "--out", tmp_path / "both")
    assert (tmp_path / "both" / "metadata.csv").read_bytes() == (street_dataset / "metadata.csv").read_bytes()
