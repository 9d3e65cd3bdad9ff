"""Ground-truth maps from gaze points, and peak points from predicted maps."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from salbridge.bridge.geometry import Floats, Lens, angle_between, unit

Map = NDArray[np.float32]

HISTORY_WEIGHTS = (1.0, 1 / 2, 1 / 3)  # the gaze of this frame and the two before it


def _peak_of_one(total: np.ndarray) -> Map:
    return np.asarray(total / max(float(total.max()), 1e-30), np.float32)


def gaze_map(lens: Lens, pixels: Floats, weights: Sequence[float], sigma_deg: float) -> Map:
    """Gaussians in visual angle, which a wide view stretches towards its edges."""
    total = np.zeros((lens.height, lens.width), np.float32)
    sigma = np.radians(sigma_deg)
    for pixel, weight in zip(pixels, weights, strict=True):
        ray = unit(lens.rays(pixel))
        off_axis = np.arccos(-ray[2])
        reach = lens.focal * (np.tan(min(off_axis + 4 * sigma, 1.57)) - np.tan(off_axis)) + 1
        low = np.maximum(pixel - reach, 0).astype(int)
        high = np.minimum(pixel + reach + 1, (lens.width, lens.height)).astype(int)
        grid = np.stack(np.meshgrid(*map(np.arange, low, high)), axis=-1) + 0.5
        angles = angle_between(unit(lens.rays(grid)), ray)
        total[low[1] : high[1], low[0] : high[0]] += weight * np.exp(-0.5 * (angles / sigma) ** 2)
    return _peak_of_one(total)


def density_map(width: int, height: int, pixels: Floats, sigma_px: float) -> Map:
    """Equal Gaussians around the fixated pixels, for pictures whose field of view is not known.

    Each ends at 4 σ, so this is the count image under scipy's `gaussian_filter`, as benchmarks make it.
    """

    def bells(side: int, centres: Floats) -> Map:
        offsets = np.arange(-side, side)
        bell = np.exp(-0.5 * (offsets / sigma_px) ** 2) * (np.abs(offsets) <= int(4 * sigma_px + 0.5))
        return np.asarray(sliding_window_view(bell.astype(np.float32), side)[side - centres.astype(int)])

    return _peak_of_one(bells(height, pixels[:, 1]).T @ bells(width, pixels[:, 0]))


def resize_map(values: Map, width: int, height: int) -> Map:
    shrinking = width < values.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(values, (width, height), interpolation=method), np.float32)


def find_peaks(values: Map, width: int, height: int, most: int = 5) -> Floats:
    """Rows of x, y and value for the local maxima, strongest first, in pixels of a `width` x `height` frame."""
    highest_nearby = cv2.dilate(values, np.ones((5, 5), np.uint8))
    rows, columns = np.nonzero((values >= highest_nearby) & (values > 0.1 * values.max()))
    order = np.argsort(-values[rows, columns], kind="stable")[:most]
    rows, columns = rows[order], columns[order]
    padded, top = cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE), values[rows, columns]

    def vertex(before: np.ndarray, after: np.ndarray) -> Floats:
        return np.asarray(0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-12), float)

    x = columns + 0.5 + vertex(padded[rows + 1, columns], padded[rows + 1, columns + 2])
    y = rows + 0.5 + vertex(padded[rows, columns + 1], padded[rows + 2, columns + 1])
    return np.stack([x * width / values.shape[1], y * height / values.shape[0], top], axis=1)
