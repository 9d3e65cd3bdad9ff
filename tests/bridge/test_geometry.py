import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from salbridge.bridge import geometry
from salbridge.bridge.clocks import RoundTrip, fit_clock
from salbridge.bridge.messages import Fov

ANGLES = np.random.default_rng(0).uniform(-1, 1, (20, 3)) * (3, 1.5, 3)
ROTATIONS = Rotation.from_euler("YXZ", ANGLES)


def test_angles_and_rotations_agree_with_scipy():
    ours = [geometry.from_angles(*angles) for angles in ANGLES]
    assert np.allclose(geometry.rotate(ours, (1, 2, -3)), ROTATIONS.apply((1, 2, -3)))
    assert np.allclose(geometry.to_angles(ROTATIONS.as_quat()), ANGLES)


def test_slerp_takes_the_shorter_arc_whatever_the_sign():
    first, second = ROTATIONS[:2].as_quat()
    expected = Slerp([0, 1], ROTATIONS[:2])(0.3).apply((1, 2, -3))
    for sign in (1, -1):
        assert np.allclose(geometry.rotate(geometry.slerp(first, sign * second, np.array(0.3)), (1, 2, -3)), expected)


def test_the_corners_of_the_field_of_view_are_the_outer_corners_of_the_image():
    lens = geometry.Lens(Fov(-0.9, 0.7, 0.6, -0.8), 640, 480)
    corners = np.array([[np.tan(-0.9), np.tan(0.6), -1], [np.tan(0.7), np.tan(-0.8), -1]])
    assert np.allclose(lens.project(corners * 5), [[0, 0], [640, 480]])
    assert np.allclose(lens.rays([[0, 0], [640, 480]]), corners)
    assert not lens.contains(lens.project(np.array([0.0, 0.0, 1.0])))


def test_a_drifting_clock_is_fitted_despite_queues():
    rng = np.random.default_rng(1)
    source = lambda bridge_ns: round((bridge_ns - 18 * 10**17) * 1.0001) + 5 * 10**12
    trips = []
    for step in range(240):
        sent = 18 * 10**17 + step * 250_000_000
        there, back = (100_000 + int(rng.exponential(20e6)) * (rng.random() < 0.2) for _ in range(2))
        trips.append(RoundTrip(sent, source(sent + there), sent + there + back))
    clock, moment = fit_clock(trips), trips[-1].sent_ns
    assert clock.to_bridge(source(moment)) - moment == pytest.approx(0, abs=20_000)
    assert clock.to_source(moment) - source(moment) == pytest.approx(0, abs=20_000)
