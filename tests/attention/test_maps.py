import numpy as np
import pytest

from salbridge.attention.maps import find_peaks


def test_peaks_come_strongest_first_in_pixels_of_the_frame():
    y, x = np.mgrid[:48, :64] + 0.5
    bell = lambda across, down: np.exp(-((x - across) ** 2 + (y - down) ** 2) / 8).astype(np.float32)
    values = bell(10.2, 30.7) / 2 + bell(50.4, 8.1)
    peaks = find_peaks(values, 1280, 720)
    assert peaks == pytest.approx(np.array([[50.4 * 20, 8.1 * 15, 1], [10.2 * 20, 30.7 * 15, 0.5]]), abs=0.5)
    assert find_peaks(np.zeros((48, 64), np.float32), 1280, 720).shape == (0, 3)
