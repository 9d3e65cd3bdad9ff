"""Where the eyes go in a frame, and what they find there."""

import math
from collections import deque
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.geometry import Floats, Lens, ray, unit
from salbridge.bridge.messages import Fov, Vec3
from salbridge.pedestrians.policy import Percept

_CURIOSITY = 1.0  # standard deviations that are added to the mean, so that uncertain places draw the eyes too
_SHARPNESS = 2
_LEVEL, _BAND, _ALONG = math.radians(-2), math.radians(5), math.radians(40)
_RETURN = 0.2  # what is left of the pull of a place that was just looked at


def uncertainty(percept: Percept) -> float:
    """The model's standard deviation over its mean, in the whole frame."""
    return float(np.sqrt(percept.variance).sum() / max(percept.mean.sum(), 1e-30))


@lru_cache(maxsize=8)
def _grid(fov: Fov, shape: tuple[int, int]) -> tuple[Lens, NDArray[np.float32]]:
    """A map's lens, and the direction of each of its pixels."""
    lens = Lens(fov, *shape[::-1])
    return lens, unit(lens.rays(np.indices(shape)[::-1].reshape(2, -1).T + 0.5)).astype(np.float32)


class Eyes:
    def __init__(self, focus_deg: float, rng: np.random.Generator) -> None:
        self._focus, self._rng = math.radians(focus_deg), rng
        self._recent: deque[Floats] = deque(maxlen=3)

    @property
    def gaze(self) -> Floats:
        """In the world."""
        return self._recent[-1]

    def roam(self, percept: Percept, road_yaw: float | None) -> set[int]:
        """Look at a place drawn from the predicted attention, and return the instances that are in focus there.

        Somebody who is checking the road toward `road_yaw` favours a broad band at street level.
        """
        camera, pull = percept.camera, percept.mean + _CURIOSITY * np.sqrt(percept.variance)
        pull = (pull / max(float(pull.max()), 1e-30)) ** _SHARPNESS + np.float32(1e-9)
        (grid, rays), visited = _grid(camera.lens.fov, pull.shape), np.ones_like(pull)
        if road_yaw is not None:
            toward, up = camera.axes @ ray(road_yaw, 0), camera.axes[:, 1]
            off = (1 - rays @ toward.astype(np.float32)) / _ALONG**2 + (rays @ up.astype(np.float32) - _LEVEL) ** 2 / (
                2 * _BAND**2
            )
            pull *= np.exp(-off).reshape(pull.shape)
        for pixel in grid.project(np.reshape(self._recent, (-1, 3)) @ camera.axes.T):
            if grid.contains(pixel):
                cv2.circle(visited, pixel.astype(int).tolist(), round(grid.focal[0] * self._focus), _RETURN, cv2.FILLED)
        sums = (pull * visited).ravel().cumsum(dtype=float)
        return self._fixate(percept, unit(rays[sums.searchsorted(self._rng.random() * sums[-1])]))

    def seek(self, percept: Percept, point: Vec3) -> set[int] | None:
        """Look at a point of the world. None if it is out of view, and the eyes stay."""
        local, lens = percept.camera.to_local(np.array(point)), percept.camera.lens
        return self._fixate(percept, unit(local)) if lens.contains(lens.project(local)) else None

    def _fixate(self, percept: Percept, gaze: Floats) -> set[int]:
        self._recent.append(gaze @ percept.camera.axes)
        lens, off_axis = percept.camera.lens, math.acos(min(-gaze[2], 1.0))
        reach = lens.focal * (math.tan(min(off_axis + self._focus, 1.5)) - math.tan(off_axis)) + 1
        pixel = lens.project(gaze)
        (left, top), (right, bottom) = np.maximum(pixel - reach, 0).astype(int), (pixel + reach).astype(int) + 1
        near = percept.instances[top:bottom, left:right]
        rows, columns = np.nonzero(near)
        rays = unit(lens.rays(np.stack([columns + left + 0.5, rows + top + 0.5], 1)))
        return set(near[rows, columns][rays @ gaze > math.cos(self._focus)].tolist())
