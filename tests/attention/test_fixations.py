import numpy as np
import pytest

from salbridge.attention.fixations import GazeState, classify_gaze
from salbridge.attention.tracks import PoseTrack
from tests.rigs import MS

STILL = PoseTrack.of([(0, (0, 0, 0), (0, 0, 0, 1))])


def classify(yaw_deg, hz=120, noise_deg=0.0):
    t = np.arange(0, 2, 1 / hz)
    yaw, pitch = np.radians(np.random.default_rng(0).normal([yaw_deg(t), 0 * t], noise_deg))
    directions = np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)], axis=1)
    return t, classify_gaze((t * 1e9).astype(np.int64), np.zeros_like(directions), directions, STILL, 0)


@pytest.mark.parametrize(("hz", "noise_deg"), [(30, 0), (120, 0), (120, 0.3), (1000, 0.1)])
@pytest.mark.parametrize(("amplitude_deg", "duration_s"), [(10, 0.045), (30, 0.15), (100, 0.3)])
def test_a_saccade_is_found_at_any_rate_and_the_rest_is_steady(hz, noise_deg, amplitude_deg, duration_s):
    t, track = classify(lambda t: amplitude_deg * np.clip((t - 1) / duration_s, 0, 1), hz, noise_deg)
    assert track.at(round((1 + duration_s / 2) * 1e9))[0] == GazeState.SACCADE
    assert (track.states[(t < 0.95) | (t > 1.05 + duration_s)] == GazeState.STEADY).mean() > 0.99


def test_following_a_car_at_160_degrees_a_second_is_steady():
    _, track = classify(lambda t: np.degrees(np.arctan2(13.9 * (t - 1), 5)))
    assert (track.states == GazeState.STEADY).all()


def test_there_is_no_gaze_between_distant_samples_or_beyond_the_ends():
    _, track = classify(lambda t: 0 * t, hz=4)
    states = [track.at(ms * MS)[0] for ms in (-50, 250, 375, 1750, 1800)]
    assert states == [GazeState.LOST, GazeState.STEADY, GazeState.LOST, GazeState.STEADY, GazeState.LOST]


def test_head_poses_that_repeat_between_display_frames_are_smoothed_but_a_rest_is_kept():
    xs = [0, 1, 1, 3, 4, 4, 4, 4, 4, 4]
    track = PoseTrack.of([(index * 8 * MS, (x, 0, 0), (0, 0, 0, 1)) for index, x in enumerate(xs)]).without_stale()
    assert list(track.at([16 * MS, 48 * MS])[0][:, 0]) == [2, 4]
