import numpy as np
import pytest

from salbridge import Fov
from salbridge.model.framing import Framing

MODEL = Fov(-0.8, 0.9, 0.7, -0.6)


def blob(fov, width, height):
    """A spot in a fixed direction, as a camera with this field of view sees it."""
    left, right, up, down = np.tan(fov)
    x = left + (np.arange(width) + 0.5) / width * (right - left)
    y = up - (np.arange(height) + 0.5) / height * (up - down)
    return np.exp(-0.5 * ((x - 0.3) ** 2 + (y[:, None] + 0.2) ** 2) / 0.05**2).astype(np.float32)


def centre(values):
    return [np.average(axis, weights=values) for axis in np.mgrid[: values.shape[0], : values.shape[1]]]


@pytest.mark.parametrize("fov", [MODEL, Fov(-0.5, 0.6, 0.3, -0.45), Fov(-1.1, 1.0, 0.9, -1.0)])
@pytest.mark.parametrize("size", [(1280, 720), (200, 150), (4001, 333)])
def test_a_direction_keeps_its_place_into_the_models_view_and_back(fov, size):
    framing, values = Framing.between(fov, MODEL), blob(fov, *size)
    image = framing.image(np.rint(values[..., None] * (255, 0, 0)).astype(np.uint8), 256, 192)
    assert centre(image[..., 0]) == pytest.approx(centre(blob(MODEL, 256, 192)), abs=0.1)
    assert centre(framing.label(values, 256, 192)) == pytest.approx(centre(blob(MODEL, 256, 192)), abs=0.1)
    assert centre(framing.to_frame(blob(MODEL, 64, 48))) == pytest.approx(centre(blob(fov, 64, 48)), abs=0.1)


def test_shrinking_skips_no_thin_line():
    for column in range(1000, 1016):
        rgb = np.zeros((2160, 3840, 3), np.uint8)
        rgb[:, column] = 255
        assert Framing().image(rgb, 256, 192).max() > 0
