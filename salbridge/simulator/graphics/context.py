"""OpenGL contexts, programs and matrices."""

import sys
from functools import lru_cache
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np

from salbridge.bridge.geometry import Camera, Floats, Lens
from salbridge.errors import SalbridgeError

NEEDS_OPENGL = (
    "The built-in street needs OpenGL 3.3 ({}). Update the graphics driver; "
    "on Debian or Ubuntu, `apt install libegl1 libgl1 libgl1-mesa-dri`."
)
_NEAR_M, _FAR_M = 0.1, 900.0


def offscreen_context() -> moderngl.Context:
    """It needs no display. Use it on the thread that made it, and release it."""
    backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    try:
        return moderngl.create_context(require=330, standalone=True, **backend)
    except Exception as error:  # glcontext raises a bare Exception
        raise SalbridgeError(NEEDS_OPENGL.format(error)) from None


def in_software(gl: moderngl.Context) -> bool:
    return any(name in gl.info["GL_RENDERER"] for name in ("llvmpipe", "softpipe", "Basic Render"))


def program(gl: moderngl.Context, vertex: str, fragment: str) -> moderngl.Program:
    folder = files(__package__)
    return gl.program((folder / f"{vertex}.vert").read_text("utf-8"), (folder / f"{fragment}.frag").read_text("utf-8"))


def set_matrix(shader: moderngl.Program, name: str, matrix: Floats) -> None:
    shader[name] = tuple(matrix.T.ravel().tolist())


def to_camera(camera: Camera) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = camera.axes, -camera.axes @ camera.position
    return matrix


@lru_cache(maxsize=16)
def to_clip(lens: Lens, top_first: bool) -> Floats:
    """OpenGL's rows go upwards. To read them back top first, the picture is drawn upside down."""
    flip = -1 if top_first else 1
    (fx, fy), (cx, cy) = 2 * lens.focal / (lens.width, lens.height), 2 * lens.centre / (lens.width, lens.height) - 1
    a, b = (_FAR_M + _NEAR_M) / (_NEAR_M - _FAR_M), 2 * _FAR_M * _NEAR_M / (_NEAR_M - _FAR_M)
    return np.array([[fx, 0, -cx, 0], [0, flip * fy, flip * cy, 0], [0, 0, a, b], [0, 0, -1, 0]])


def from_clip(camera: Camera, top_first: bool) -> Floats:
    """Takes (x, y, 1, 1) in the picture to its direction in the world."""
    (fx, _, x, _), (_, fy, y, _), *_ = to_clip(camera.lens, top_first).tolist()
    matrix = np.eye(4)
    matrix[:3, :3] = camera.axes.T @ [[1 / fx, 0, x / fx], [0, 1 / fy, y / fy], [0, 0, -1]]
    return matrix
