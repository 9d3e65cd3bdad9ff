"""Fits frames to the model's size and field of view, and its maps back. Training and serving share it."""

from dataclasses import dataclass

import cv2
import numpy as np

from salbridge.attention.maps import Map, resize_map
from salbridge.bridge.geometry import Floats, Lens
from salbridge.bridge.messages import Fov
from salbridge.pictures import Picture


def _shrink(rgb: Picture, width: int, height: int) -> Picture:
    """Area averaging is quick only by halves. Between them, one linear step that skips no pixel."""
    size = np.array([width, height])
    if (rgb.shape[1::-1] <= size).all():
        return cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR)
    while (rgb.shape[1::-1] > 4 * size).any():
        half = np.where(rgb.shape[1::-1] > 2 * size, np.array(rgb.shape[1::-1]) // 2, rgb.shape[1::-1])
        rgb = cv2.resize(rgb, half.tolist(), interpolation=cv2.INTER_LINEAR)
    doubled = cv2.resize(rgb, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Framing:
    """Where the frame lies in the model's view, in shares of that view's width and height.

    Both share one camera, so the reprojection is a scale and an offset.
    """

    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def between(cls, frame: Fov | None, model: Fov | None) -> "Framing":
        if frame is None or model is None or np.allclose(frame, model, atol=1e-3):
            return cls()
        first, last = Lens(model, 1, 1).project(Lens(frame, 1, 1).rays([(0, 0), (1, 1)]))
        return cls(tuple(last - first), tuple(first))

    def point(self, shares_of_frame: Floats) -> Floats:
        return shares_of_frame * self.scale + self.offset

    def image(self, rgb: Picture, width: int, height: int) -> Picture:
        """The model's input. Where the frame does not reach, its edge is drawn out."""
        if self == Framing():
            return _shrink(rgb, width, height)
        return self._warp(_shrink(rgb, *self._size_in_view(rgb, width, height)), width, height, cv2.BORDER_REPLICATE)

    def label(self, values: Map, width: int, height: int) -> Map:
        if self == Framing():
            return resize_map(values, width, height)
        return self._warp(
            resize_map(values, *self._size_in_view(values, width, height)), width, height, cv2.BORDER_CONSTANT
        )

    def to_frame(self, values: Map) -> Map:
        """A map of the model's view as one of the whole frame. It is zero where the model did not look."""
        if self == Framing():
            return values
        height, width = values.shape
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(values, self._matrix(values, width, height), (width, height), flags=flags))

    def _size_in_view(self, image: Picture, width: int, height: int) -> list[int]:
        size = np.clip(np.multiply(self.scale, (width, height)), 1, image.shape[1::-1])
        return [round(side) for side in size]

    def _matrix(self, image: Picture, width: int, height: int) -> Floats:
        """From the image's pixel indices to those of the model's view."""
        scale = np.multiply(self.scale, (width, height)) / image.shape[1::-1]
        return np.column_stack([np.diag(scale), np.multiply(self.offset, (width, height)) + (scale - 1) / 2])

    def _warp(self, image: Picture, width: int, height: int, border: int) -> Picture:
        return cv2.warpAffine(image, self._matrix(image, width, height), (width, height), borderMode=border)
