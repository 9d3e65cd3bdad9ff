"""Fits frames to the model's size and field of view, and its maps back. Training and serving share it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from salbridge.attention.maps import Map, resize_map
from salbridge.bridge.geometry import Floats, Lens
from salbridge.bridge.messages import Fov
from salbridge.pictures import Picture


def _shrink(rgb: Picture, width: int, height: int) -> Picture:
    """Area averaging is quick only by halves. Between them, one linear step that skips no pixel."""
    rows, columns = rgb.shape[:2]
    if (columns, rows) == (width, height):
        return rgb
    if columns <= width and rows <= height:
        return cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR)
    while columns > 4 * width or rows > 4 * height:
        columns, rows = (
            side // 2 if side > 2 * wanted else side for side, wanted in ((columns, width), (rows, height))
        )
        rgb = cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_LINEAR)
    doubled = cv2.resize(rgb, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


def _equalised(rgb: Picture, clip_limit: float) -> Picture:
    """CLAHE on the lightness, so that hues stay."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    lab[..., 0] = cv2.createCLAHE(clip_limit, (8, 8)).apply(np.ascontiguousarray(lab[..., 0]))
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)


@dataclass(frozen=True)
class Framing:
    """Where the frame lies in the model's view, in shares of that view's width and height.

    Both share one camera, so the reprojection is a scale and an offset.
    """

    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)

    @staticmethod
    @lru_cache(maxsize=64)
    def between(frame: Fov | None, model: Fov | None) -> "Framing":
        if frame is None or model is None or np.allclose(frame, model, atol=1e-3):
            return Framing()
        first, last = Lens(model, 1, 1).project(Lens(frame, 1, 1).rays([(0, 0), (1, 1)]))
        return Framing(tuple((last - first).tolist()), tuple(first.tolist()))

    def point(self, shares_of_frame: Floats) -> Floats:
        return shares_of_frame * self.scale + self.offset

    def image(self, rgb: Picture, width: int, height: int, clahe: float = 0.0) -> Picture:
        """The model's input. Where the frame does not reach, its edge is drawn out."""
        if self == Framing():
            image = _shrink(rgb, width, height)
        else:
            small = _shrink(rgb, *self._size_in_view(rgb, width, height))
            image = self._warp(small, width, height, cv2.BORDER_REPLICATE)
        return _equalised(image, clahe) if clahe else image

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
        sides = zip(self.scale, (width, height), image.shape[1::-1], strict=True)
        return [min(max(round(scale * side), 1), own) for scale, side, own in sides]

    def _matrix(self, image: Picture, width: int, height: int) -> Floats:
        """From the image's pixel indices to those of the model's view."""
        across, down = self.scale[0] * width / image.shape[1], self.scale[1] * height / image.shape[0]
        left, top = self.offset[0] * width + (across - 1) / 2, self.offset[1] * height + (down - 1) / 2
        return np.array([[across, 0, left], [0, down, top]])

    def _warp(self, image: Picture, width: int, height: int, border: int) -> Picture:
        return cv2.warpAffine(image, self._matrix(image, width, height), (width, height), borderMode=border)
