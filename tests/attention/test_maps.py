import numpy as np
import pytest

from salbridge.attention.maps import density_map, find_peaks
from salbridge.attention.metrics import cc, nss


def test_peaks_come_strongest_first_in_pixels_of_the_frame():
    values = density_map(64, 48, np.array([[10.2, 30.7]]), 2) / 2 + density_map(64, 48, np.array([[50.4, 8.1]]), 2)
    peaks = find_peaks(values, 1280, 720)
    assert peaks == pytest.approx(np.array([[50.4 * 20, 8.1 * 15, 1], [10.2 * 20, 30.7 * 15, 0.5]]), abs=0.5)
    assert find_peaks(np.zeros((48, 64), np.float32), 1280, 720).shape == (0, 3)


def test_nss_and_cc_of_a_map_small_enough_to_check_by_hand():
    values = np.array([[0, 0, 3], [0, 3, 0]], np.float32)  # mean 1, standard deviation the root of 2
    assert nss(values, np.array([[2.9, 0.1], [0.0, 1.5]])) == pytest.approx(0.5 / np.sqrt(2))
    assert cc(values, np.array([[0, 0, 1], [1, 0, 0]], np.float32)) == pytest.approx(0.25)
