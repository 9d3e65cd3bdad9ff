"""Attention per object and per class."""

import cv2
import numpy as np

from salbridge.attention.maps import Map
from salbridge.pictures import Picture

_SAMPLES_PER_CELL = 3  # along each side of a map's pixel


def sampled_ids(ids: Picture, map_size: tuple[int, int]) -> Picture:
    """The ids at the centres of a grid that is finer than the map, or all of them in a small frame."""
    size = [min(side, _SAMPLES_PER_CELL * cells) for side, cells in zip(ids.shape[::-1], map_size, strict=True)]
    return cv2.resize(ids, size, interpolation=cv2.INTER_NEAREST_EXACT)


def attention_per_id(mean: Map, ids: Picture) -> dict[int, float]:
    """The share of the map's sum that lies on each id in view, largest first."""
    weights = cv2.resize(mean, ids.shape[::-1], interpolation=cv2.INTER_LINEAR).ravel()
    flat = ids.ravel()
    starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]  # ids come in long runs, which are quick to sum
    sums = np.bincount(flat[starts], np.add.reduceat(weights, starts))
    present = np.flatnonzero(np.bincount(flat[starts]))
    present = present[np.argsort(-sums[present], kind="stable")]
    return dict(zip(present.tolist(), (sums[present] / max(sums.sum(), 1e-30)).tolist(), strict=True))
