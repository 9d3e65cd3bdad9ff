"""Draws the street off screen: colour, classes, instances and depth in one pass."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.geometry import Floats, Lens, rotate
from salbridge.bridge.messages import Fov, Quat, Thing, Vec3
from salbridge.errors import SalbridgeError
from salbridge.simulator.meshes import Mesh
from salbridge.simulator.scenery import VEHICLE_SIZES, sky, vehicle_body

_NEAR_M, _FAR_M = 0.1, 900.0
_HALF_WIDTH = np.radians(50)
_HALF_HEIGHT = np.arctan(np.tan(_HALF_WIDTH) * 3 / 4)
LENS = Lens(Fov(*np.array([-_HALF_WIDTH, _HALF_WIDTH, _HALF_HEIGHT, -_HALF_HEIGHT]).tolist()), 640, 480)


@dataclass(frozen=True)
class Images:
    rgb: NDArray[Any]
    classes: NDArray[np.uint8]
    instances: NDArray[np.uint16]
    depth: NDArray[np.float32]


def _to_world(position: Vec3, orientation: Quat) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotate(orientation, np.eye(3)).T, position
    return matrix


def _to_clip(lens: Lens) -> Floats:
    """Upside down, so that OpenGL's bottom-up rows come out top first."""
    (fx, fy), (cx, cy) = 2 * lens.focal / (lens.width, lens.height), 2 * lens.centre / (lens.width, lens.height) - 1
    a, b = (_FAR_M + _NEAR_M) / (_NEAR_M - _FAR_M), 2 * _FAR_M * _NEAR_M / (_NEAR_M - _FAR_M)
    return np.array([[fx, 0, -cx, 0], [0, -fy, -cy, 0], [0, 0, a, b], [0, 0, -1, 0]])


class Renderer:
    """Use it on the thread that made it."""

    def __init__(self, street: Mesh, lens: Lens = LENS) -> None:
        self.lens = lens
        backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        try:
            self._gl = moderngl.create_context(require=330, standalone=True, **backend)
        except Exception as error:  # glcontext raises a bare Exception
            raise SalbridgeError(
                f"The built-in street needs OpenGL 3.3 ({error}). Update the graphics driver; "
                "on Debian or Ubuntu, `apt install libegl1 libgl1 libgl1-mesa-dri`."
            ) from None
        vertex, fragment = ((files(__package__) / f"street.{stage}").read_text("utf-8") for stage in ("vert", "frag"))
        self._program = self._gl.program(vertex, fragment)
        self._street, self._sky = self._upload(street), self._upload(sky())
        self._bodies = {int(label): self._upload(vehicle_body(label)) for label in VEHICLE_SIZES}
        size = lens.width, lens.height
        targets = [self._gl.renderbuffer(size, count, dtype=kind) for count, kind in ((4, "f1"), (4, "f1"), (1, "f4"))]
        self._target = self._gl.framebuffer(targets, self._gl.depth_renderbuffer(size))
        self._gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._gl.front_face = "cw"  # because of the flip in _to_clip
        self._set_matrix("to_clip", _to_clip(lens))

    def _upload(self, mesh: Mesh) -> moderngl.VertexArray:
        layout = (self._gl.buffer(mesh.tobytes()), "3f 3f 3f 3f", "position", "normal", "colour", "ids")
        return self._gl.vertex_array(self._program, [layout])

    def _set_matrix(self, name: str, matrix: NDArray[Any]) -> None:
        self._program[name] = tuple(matrix.T.flat)

    def _read(self, attachment: int, channels: int, dtype: str) -> NDArray[Any]:
        pixels = np.empty((self.lens.height, self.lens.width, channels), np.float32 if dtype == "f4" else np.uint8)
        self._target.read_into(pixels, components=channels, attachment=attachment, dtype=dtype)
        return pixels

    def render(self, position: Vec3, orientation: Quat, vehicles: Iterable[tuple[Thing, Vec3]]) -> Images:
        """Draw the street, and each vehicle in its colour. The arrays are new each time."""
        self._target.use()
        self._target.clear()
        self._set_matrix("to_camera", np.linalg.inv(_to_world(position, orientation)))
        for thing, colour in vehicles:
            self._set_matrix("to_world", _to_world(thing.position, thing.orientation))
            self._program["paint"], self._program["vehicle"] = colour, thing.instance
            self._bodies[thing.label].render()
        self._set_matrix("to_world", np.eye(4))
        self._program["vehicle"] = 0
        self._street.render()
        self._sky.render()
        labels = self._read(1, 4, "f1")
        return Images(
            rgb=cv2.cvtColor(self._read(0, 4, "f1"), cv2.COLOR_RGBA2RGB),
            classes=labels[..., 2].copy(),
            instances=labels.view(np.uint16)[..., 0].copy(),
            depth=self._read(2, 1, "f4")[..., 0],
        )

    def close(self) -> None:
        self._gl.release()
