"""Baselines that never see the picture. Points are in shares of the view's width and height."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.attention.maps import Map
from salbridge.bridge.geometry import Floats

_GRID = np.array([128, 96])
_BLURS = np.geomspace(0.7, 24, 11)  # in cells
_UNIFORM_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3)
_RIDGE = 1.0


class BlindBaseline:
    """Ridge regression from features to the gaze point, with a kernel density of the errors around it.

    Without features, it is the centre bias. The kernel's width and a uniform part are those under which each half of
    the points is likeliest, given the other.
    """

    def __init__(self, features: Floats, points: Floats, in_first_half: NDArray[np.bool_]) -> None:
        self._origin, self._centre = features.mean(axis=0), points.mean(axis=0)
        centred = features - self._origin
        gram = centred.T @ centred + _RIDGE * np.eye(features.shape[1])
        self._slopes = np.linalg.solve(gram, centred.T @ (points - self._centre))
        cells = ((points - self._expected(features) + 1) * _GRID).astype(int).clip(0, 2 * _GRID - 1)
        halves = cells[in_first_half], cells[~in_first_half]

        def likelihood(choice: tuple[float, float]) -> float:
            pairs = itertools.permutations(halves)
            return sum(np.log(_density(given, *choice)[rest[:, 1], rest[:, 0]]).sum() for given, rest in pairs)

        self._errors = _density(cells, *max(itertools.product(_BLURS, _UNIFORM_SHARES), key=likelihood))

    def _expected(self, features: Floats) -> Floats:
        return np.asarray(self._centre + (features - self._origin) @ self._slopes).clip(0, 1)

    def predict(self, features: Floats) -> Map:
        middle = (1.5 - self._expected(features)) * _GRID - 0.5
        return np.asarray(cv2.getRectSubPix(self._errors, _GRID.tolist(), middle.tolist()), np.float32)


def _density(cells: NDArray[np.intp], blur: float, uniform: float) -> Map:
    """Over errors from -1 to 1 views."""
    counts = np.zeros(2 * _GRID[::-1], np.float32)
    np.add.at(counts, (cells[:, 1], cells[:, 0]), 1 / max(len(cells), 1))
    blurred = cv2.GaussianBlur(counts, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
    return np.asarray((1 - uniform) * blurred + uniform / _GRID.prod(), np.float32)
