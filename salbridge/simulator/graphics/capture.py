"""The recorded camera. Reading its pictures back can be spread over display frames, so that none of them waits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.geometry import Camera, Lens
from salbridge.bridge.messages import Fov
from salbridge.simulator.graphics.renderer import Renderer

_TARGETS = ((4, "f1"), (4, "f1"), (1, "f4"))  # colour; instance and class; depth


def square_lens(width: int, height: int, across_deg: float) -> Lens:
    """Centred, and with square pixels."""
    across = float(np.radians(across_deg / 2))
    up = float(np.arctan(np.tan(across) * height / width))
    return Lens(Fov(-across, across, up, -up), width, height)


def wide_lens(width: int = 640) -> Lens:
    """100° wide and 4:3."""
    return square_lens(width, width * 3 // 4, 100)


PEDESTRIAN_LENS = Lens(wide_lens().fov, 320, 256)
"""The size of the `live` model's input."""


@dataclass(frozen=True)
class Images:
    rgb: NDArray[Any]
    classes: NDArray[np.uint8]
    instances: NDArray[np.uint16]
    depth: NDArray[np.float32] | None


class Capture:
    def __init__(self, renderer: Renderer, size: tuple[int, int], *, depth: bool = True) -> None:
        gl, self._renderer, self.size = renderer.gl, renderer, size
        self._kinds = _TARGETS if depth else _TARGETS[:2]
        colours = [gl.renderbuffer(size, count, dtype=kind) for count, kind in self._kinds]
        self._target = gl.framebuffer(colours, gl.depth_renderbuffer(size))
        self._buffers = [gl.buffer(reserve=4 * size[0] * size[1], dynamic=True) for _ in self._kinds]

    def take(self, camera: Camera, own: int = 0) -> Images:
        """Draw and read back at once. The arrays are new each time."""
        return next(filter(None, self.take_slowly(camera, own)))

    def take_slowly(self, camera: Camera, own: int = 0) -> Iterator[Images | None]:
        """Each step does a little. The first draws, and the last gives the images."""
        self._renderer.draw(self._target, camera, top_first=True, own=own)
        for index, (buffer, (count, kind)) in enumerate(zip(self._buffers, self._kinds, strict=True)):
            self._target.read_into(buffer, components=count, attachment=index, dtype=kind)
        yield None
        yield None  # a graphics card may be a whole frame behind
        rgb = cv2.cvtColor(self._read(0), cv2.COLOR_RGBA2RGB)
        yield None
        labels = self._read(1)
        classes, instances = labels[..., 2].copy(), labels.view(np.uint16)[..., 0].copy()
        yield None
        yield Images(rgb, classes, instances, self._read(2).view(np.float32)[..., 0] if self._buffers[2:] else None)

    def _read(self, index: int) -> NDArray[np.uint8]:
        pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
        self._buffers[index].read_into(pixels)
        return pixels
