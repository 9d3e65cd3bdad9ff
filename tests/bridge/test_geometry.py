import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from salbridge.bridge import geometry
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
