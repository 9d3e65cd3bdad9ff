"""Synthetic gaze, made with scipy's rotations and none of the simulator's code."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from salbridge.attention.calibration import check_tracker
from salbridge.attention.tracks import PoseTrack
from salbridge.bridge.messages import Target

PLACES_DEG = [(0, 0), (12, -8), (-15, 10), (0, 0)]


def direction(angles_deg):
    return Rotation.from_euler("YX", angles_deg, degrees=True).apply((0, 0, -1))


def check(delay_ms=0, offset=(0, 0), noise_deg=0.0, shake_deg=15, gain=1.0, closed_from_s=99):
    """A target every 2 s, and the last for 8 s of shaking."""
    time_s = np.arange(0, 14, 1 / 120)

    def yaw_deg(at_s):
        return shake_deg * np.sin(2 * np.pi * 1.3 * at_s) * (at_s > 6)

    true_s = time_s - delay_ms / 1000
    eyes = np.array(PLACES_DEG, float)[((true_s - 0.25) // 2).astype(int).clip(0, 3)]
    eyes[:, 0] -= gain * yaw_deg(true_s)
    gaze = direction(eyes + offset + np.random.default_rng(0).normal(0, noise_deg, eyes.shape))
    gaze[(time_s % 3 < 0.15) | (time_s > closed_from_s)] = np.nan
    time_ns, zeros = (time_s * 1e9).astype(np.int64), np.zeros_like(gaze)
    head = PoseTrack(time_ns, zeros, Rotation.from_euler("Y", yaw_deg(time_s)[:, None], degrees=True).as_quat())
    targets = [
        Target(
            time_ns=2 * index * 10**9, position=tuple(2 * direction(place)), fixed_to="head" if index < 3 else "world"
        )
        for index, place in enumerate(PLACES_DEG)
    ]
    return check_tracker(targets, 14 * 10**9, (time_ns, zeros, gaze), head, stated_ms=0)


@pytest.mark.parametrize(("delay_ms", "gain"), [(0, 1), (47, 1), (130, 0.9)])
def test_it_recovers_offset_noise_and_delay(delay_ms, gain):
    found = check(delay_ms, (-0.9, 1.2), noise_deg=0.1, gain=gain)
    assert (found.accuracy_deg, found.offset_left_deg, found.offset_up_deg) == pytest.approx((1.5, -0.9, 1.2), abs=0.03)
    assert found.precision_deg == pytest.approx(0.2, abs=0.02)
    assert found.delay_ms == pytest.approx(delay_ms, abs=2)


def test_what_was_not_done_is_unknown():
    assert check(50, shake_deg=0, noise_deg=0.1).delay_ms is None
    assert check(50, gain=0, noise_deg=0.1).delay_ms is None  # the eyes went with the head
    found = check(closed_from_s=2)
    assert (found.accuracy_deg, found.targets_seen, found.targets) == (None, 1, 3)
