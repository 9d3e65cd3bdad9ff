"""Draws a scenery and the things in it: colour, classes, instances and depth in one pass."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import moderngl
import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Camera, Floats
from salbridge.bridge.messages import Thing, Vec3
from salbridge.simulator.graphics import context, furniture
from salbridge.simulator.graphics.bodies import body, paint
from salbridge.simulator.graphics.meshes import Mesh
from salbridge.simulator.graphics.scenery import MOST_SWITCHED, Scenery, empty_square
from salbridge.simulator.graphics.tiles import SIDE, all_tiles
from salbridge.simulator.street.vehicles import SIZES

_SHADOW_SIZE, _SHADOW_HALF_M, _SHADOW_MIDDLE_Z = (2048, 768), (100.0, 36.0), -10.0
_STILL = np.array([[0, 0, 0, 0, 1, 1, 1, 0, 0, 1]], np.float32)
_STRIDE_M = {Label.PERSON: 1.45, Label.BICYCLE: 4.5}
_THING_RADIUS_M, _SHADOWS_WITHIN_M = 3.2, 60.0


def _in_view(view: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Whether each box may reach into the picture. Its row has its middle, 1, and its half sizes."""
    sides = np.concatenate([view[3] + view[:2], view[3] - view[:2]])
    return np.asarray((boxes @ np.hstack([sides, np.abs(sides[:, :3])]).T > 0).all(1))


class _Model:
    """A mesh on the graphics card, which is drawn once for each row of `placings`."""

    def __init__(self, gl: moderngl.Context, shaders: Sequence[moderngl.Program], mesh: Mesh) -> None:
        self._vertices, self._placings = gl.buffer(mesh), gl.buffer(_STILL, dynamic=True)
        layout = [
            (self._vertices, "3f 3f 3f 3f 4f", "position", "normal", "colour", "texel", "kind"),
            (self._placings, "4f 3f 3f/i", "place", "paint", "state"),
        ]
        self.seen, self.shadow = (gl.vertex_array(shader, layout, skip_errors=True) for shader in shaders)

    def draw(self, array: moderngl.VertexArray, placings: NDArray[np.float32]) -> None:
        if len(placings):
            self._placings.orphan(placings.nbytes)
            self._placings.write(placings)
            array.render(instances=len(placings))

    def release(self) -> None:
        for part in (self.seen, self.shadow, self._vertices, self._placings):
            part.release()


class _Shadows:
    """Depth as the sun sees it."""

    def __init__(self, gl: moderngl.Context) -> None:
        self._gl, self.texture = gl, gl.depth_texture(_SHADOW_SIZE)
        self.texture.filter = moderngl.LINEAR, moderngl.LINEAR
        self.texture.repeat_x = self.texture.repeat_y = False
        self._target = gl.framebuffer(depth_attachment=self.texture)

    def begin(self) -> None:
        self._target.use()
        self._target.scissor = 0, 0, *_SHADOW_SIZE  # Mesa clears a whole target several times as fast as a part
        self._target.clear()
        self._target.scissor = 1, 1, _SHADOW_SIZE[0] - 2, _SHADOW_SIZE[1] - 2  # its rim stays lit, and so all beyond
        self._gl.enable_only(moderngl.DEPTH_TEST)


class Renderer:
    """`load` a scenery, `pose` the things in it, and `draw` from as many cameras as are needed."""

    def __init__(self, gl: moderngl.Context) -> None:
        self.gl = gl
        self._shaders = context.program(gl, "street", "street"), context.program(gl, "street", "shadow")
        self._sky = gl.vertex_array(context.program(gl, "backdrop", "sky"), [])
        self._tiles = gl.texture_array((SIDE, SIDE, len(all_tiles())), 4, all_tiles())
        self._tiles.build_mipmaps()
        if context.in_software(gl):
            self._tiles.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        else:
            self._tiles.anisotropy = 8
        self._still_shadows, self._moving_shadows = _Shadows(gl), _Shadows(gl)
        for unit, name in enumerate(("tiles", "still_shadows", "moving_shadows")):
            self._shaders[0][name] = unit
        self._bodies = {int(label): _Model(gl, self._shaders, body(label)) for label in SIZES}
        self._beacon = _Model(gl, self._shaders, furniture.beacon())
        self._placings: dict[int, NDArray[np.float32]] = {}
        self._scenery: _Model | None = None
        self.load(empty_square())

    def load(self, scenery: Scenery) -> None:
        if self._scenery:
            self._scenery.release()
        self._scenery, self._seed = _Model(self.gl, self._shaders, np.concatenate(scenery.pieces)), scenery.seed
        low, high = (np.array([end(piece[:, :3], 0) for piece in scenery.pieces], float) for end in (np.min, np.max))
        self._pieces = np.column_stack([(low + high) / 2, np.ones(len(low)), (high - low) / 2])
        self._starts = np.cumsum([0, *map(len, scenery.pieces)])

        (x, y, z), (half_x, half_z) = scenery.sun, _SHADOW_HALF_M
        along_the_rays = [[1, -x / y, 0, 0], [0, -z / y, 1, -_SHADOW_MIDDLE_Z], [0, -1, 0, 16], [0, 0, 0, 1]]
        to_shadow = np.array(along_the_rays) / np.array([[half_x], [half_z], [18], [1]])
        context.set_matrix(self._shaders[0], "to_shadow", to_shadow)
        context.set_matrix(self._shaders[1], "to_clip", to_shadow)
        context.set_matrix(self._shaders[1], "to_camera", np.eye(4))
        self._shaders[0]["sun"] = scenery.sun
        self._still_shadows.begin()
        self._scenery.shadow.render()
        self.pose([])

    def pose(self, things: Iterable[Thing]) -> None:
        rows: dict[int, list[tuple[float, ...]]] = {label: [] for label in self._bodies}
        lamps = [0] * MOST_SWITCHED
        for thing in things:
            if thing.state and thing.instance < MOST_SWITCHED:
                lamps[thing.instance] = furniture.lit_lamps(thing.state)
            elif thing.label in rows:
                (x, _, z), (_, sine, _, cosine), label = thing.position, thing.orientation, Label(thing.label)
                pace = min(1.0, math.hypot(*thing.velocity or ()))
                stride = pace * math.sin((x + z) * math.tau / _STRIDE_M.get(label, math.inf))
                scale = thing.size[1] / SIZES[label][1] if thing.size else 1.0
                place = *thing.position, 2 * math.atan2(sine, cosine)
                rows[label].append((*place, *paint(thing, self._seed), thing.instance, stride, scale))
        self._placings = {label: np.array(each, np.float32).reshape(-1, 10) for label, each in rows.items()}
        things_boxes = [(*row[:3], 1, *[_THING_RADIUS_M] * 3) for each in rows.values() for row in each]
        self._boxes = np.concatenate([np.reshape(things_boxes, (-1, 7)), self._pieces])
        self._shaders[0]["lamps"] = lamps
        self._moving_shadows.begin()
        for kind, placings in self._placings.items():
            near = (np.abs(placings[:, [0, 2]] - (0, _SHADOW_MIDDLE_Z)) < (_SHADOWS_WITHIN_M, 30)).all(1)
            self._bodies[kind].draw(self._bodies[kind].shadow, placings[near])

    def draw(
        self, target: moderngl.Framebuffer, camera: Camera, *, top_first: bool, beacon: Vec3 | None = None, own: int = 0
    ) -> None:
        """`own` is the instance that carries the camera, and so is not drawn."""
        assert self._scenery
        target.use()
        target.clear()
        self.gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self.gl.front_face = "cw" if top_first else "ccw"
        self._tiles.use(0)
        self._still_shadows.texture.use(1)
        self._moving_shadows.texture.use(2)
        to_camera, to_clip = context.to_camera(camera), context.to_clip(camera.lens, top_first)
        context.set_matrix(self._shaders[0], "to_camera", to_camera)
        context.set_matrix(self._shaders[0], "to_clip", to_clip)
        seen = _in_view(to_clip @ to_camera, self._boxes)
        for label, placings in self._placings.items():
            theirs, seen = seen[: len(placings)], seen[len(placings) :]
            self._bodies[label].draw(self._bodies[label].seen, placings[theirs & (placings[:, 7] != own)])
        if beacon:
            scale = max(1.0, math.dist(beacon, camera.position) / 14)  # to be found also across a wide road
            self._beacon.draw(self._beacon.seen, np.array([[*beacon, *_STILL[0, 3:-1], scale]], np.float32))
        for first, end in (
            self._starts[np.flatnonzero(np.diff(seen, prepend=False, append=False))].reshape(-1, 2).tolist()
        ):
            self._scenery.seen.render(first=first, vertices=end - first)
        self.gl.disable(moderngl.CULL_FACE)
        context.set_matrix(self._sky.program, "from_clip", context.from_clip(camera, top_first))
        self._sky.render(vertices=3)


@contextmanager
def offscreen_renderer() -> Iterator[Renderer]:
    gl = context.offscreen_context()
    try:
        yield Renderer(gl)
    finally:
        gl.release()
