import numpy as np
import pytest

from salbridge.attention.head_motion import head_turns
from salbridge.bridge.geometry import from_angles, quat
from salbridge.bridge.messages import Head
from tests.rigs import HERE, MS

LAGS_S = np.array([0.05, 0.15, 0.3, 0.6])


def turning(left_deg_s, up_deg_s, times_ms=range(0, 1001, 8)):
    def pose(ms):
        return quat(from_angles(*np.radians([170 + left_deg_s * ms / 1000, up_deg_s * ms / 1000])))

    return [Head(time_ns=ms * MS, position=HERE, orientation=pose(ms)) for ms in times_ms]


def test_turns_are_degrees_left_and_up_over_each_lag():
    assert head_turns(turning(40, 0), 1000 * MS) == pytest.approx(np.outer(LAGS_S, (40, 0)).ravel(), abs=1e-6)
    assert head_turns(turning(0, -15), 1000 * MS) == pytest.approx(np.outer(LAGS_S, (0, -15)).ravel(), abs=1e-6)


def test_nothing_from_after_the_frame_is_used():
    past, future = turning(40, 5, range(0, 801, 8)), turning(-300, 80, range(804, 1000, 8))
    assert np.array_equal(head_turns(past + future, 803 * MS), head_turns(past, 803 * MS))


def test_motion_is_unknown_without_samples_for_the_whole_time():
    assert head_turns([], 0) is None
    assert head_turns(turning(40, 0), 500 * MS) is None
    assert head_turns(turning(40, 0), 1100 * MS) is None
    assert head_turns(turning(40, 0, [*range(0, 600, 8), *range(800, 1001, 8)]), 1000 * MS) is None
