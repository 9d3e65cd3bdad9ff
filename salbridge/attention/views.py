"""What a frame shows, as surfaces in the world."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.geometry import Camera, Floats


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    depth_m: NDArray[np.float32] | None = None
    classes: NDArray[np.uint8] | None = None
    instances: NDArray[np.uint16] | None = None
    poses: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)
    """Position and orientation of the instances whose world state is known."""

    def label_at(self, pixel: Floats) -> int | None:
        return None if self.classes is None else int(self.classes[int(pixel[1]), int(pixel[0])])

    def instance_at(self, pixel: Floats) -> int:
        return 0 if self.instances is None else int(self.instances[int(pixel[1]), int(pixel[0])])

    def depth_at(self, pixel: Floats) -> float | None:
        """None where there is no surface, or no depth image."""
        if self.depth_m is None or not 0 < (nearest := float(self.depth_m[int(pixel[1]), int(pixel[0])])) < np.inf:
            return None
        x, y = np.floor(pixel - 0.5).astype(int)
        block = self.depth_m[max(y, 0) : y + 2, max(x, 0) : x + 2].astype(float)
        if block.shape != (2, 2) or not (np.abs(block - nearest) < 0.1 * nearest).all():
            return nearest  # at an edge, a blend would lie on neither surface
        across, down = pixel - 0.5 - (x, y)
        return float(1 / ((1 - down, down) @ (1 / block) @ (1 - across, across)))  # exact on a plane


def around(pixel: Floats, reach: int = 1) -> tuple[slice, slice]:
    """The index of a pixel and its neighbours."""
    x, y = int(pixel[0]), int(pixel[1])
    return slice(max(y - reach, 0), y + reach + 1), slice(max(x - reach, 0), x + reach + 1)
