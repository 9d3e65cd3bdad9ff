"""What the participant sees. Text, targets, the beacon and the overlay are drawn only here, so no frame holds them."""

import math

import moderngl
import numpy as np
from OpenGL import GL

from salbridge.bridge.client import Attention
from salbridge.bridge.geometry import Camera, Floats, from_angles, rotate
from salbridge.pictures import Picture
from salbridge.simulator.graphics import context
from salbridge.simulator.live.panels import heat_picture, target_picture, text_picture
from salbridge.simulator.live.rig import Pose
from salbridge.simulator.stage import Phase, Stage

_TEXT_M, _TEXT_M_PER_PIXEL, _TALLEST_TEXT_M = 2.5, 0.002, 2.2
_TARGET_RADIUS = math.radians(0.8)
_OVERLAY_M = 15.0

Size = tuple[int, int]


def _square(pose: Pose, middle: Floats, half_width: float, half_height: float) -> Floats:
    """From a panel's own square to the world. `middle` is in the pose's frame."""
    axes, matrix = rotate(pose.orientation, np.eye(3)), np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes.T * (half_width, half_height, 1), middle @ axes + pose.position
    return matrix


class _Panel:
    def __init__(self, gl: moderngl.Context) -> None:
        self._gl = gl
        self.texture = gl.texture((1, 1), 4)
        self.square: Floats | None = None

    def paint(self, picture: Picture) -> None:
        self.texture.release()
        self.texture = self._gl.texture(picture.shape[1::-1], 4, np.ascontiguousarray(picture))
        self.texture.repeat_x = self.texture.repeat_y = False
        self.texture.build_mipmaps()


class _Canvas:
    """Smoothed where a graphics card draws it. A smoothed picture can be copied only to one of its own format."""

    def __init__(self, gl: moderngl.Context, size: Size) -> None:
        samples = 0 if context.in_software(gl) else min(4, gl.max_samples)
        self._buffers = [gl.renderbuffer(size, samples=samples), gl.depth_renderbuffer(size, samples=samples)]
        self.size, self.drawn = size, gl.framebuffer(self._buffers[:1], self._buffers[1])
        self._buffers += [gl.renderbuffer(size)] if samples else []
        self._plain = gl.framebuffer(self._buffers[2:]) if samples else self.drawn

    def copy_to(self, target: int, box: tuple[int, int, int, int]) -> None:
        GL.glDisable(GL.GL_SCISSOR_TEST)
        steps = [(self.drawn.glo, self._plain.glo, (0, 0, *self.size))] * (self._plain is not self.drawn)
        for read, draw, corners in [*steps, (self._plain.glo, target, box)]:
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, read)
            GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, draw)
            GL.glBlitFramebuffer(0, 0, *self.size, *corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)

    def release(self) -> None:
        self.drawn.release()
        self._plain.release()
        for buffer in self._buffers:
            buffer.release()


class Screen:
    """For each display frame: `update`, then `draw` each eye."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._gl = stage, stage.film.renderer.gl
        self._quad = self._gl.vertex_array(context.program(self._gl, "panel", "panel"), [])
        self._overlay, self._text, self._target = (_Panel(self._gl) for _ in range(3))
        self._target.paint(target_picture())
        self._text.paint(text_picture("…"))  # the first text loads the fonts, which can take seconds
        self._shown: tuple[str, Phase] | None = None
        self._hung_for = Pose((0, 0, 0), from_angles(0))
        self._canvas = _Canvas(self._gl, (1, 1))

    def update(self, head: Pose, attention: Attention | None) -> None:
        stage = self._stage
        stage.pose()
        moved_m, turned = math.dist(head.position, self._hung_for.position), math.cos(head.yaw - self._hung_for.yaw)
        lost = not (stage.street or stage.target) and (moved_m > 0.5 or turned < 0.6)  # as when the headset is put on
        if lost or (stage.text, stage.phase) != self._shown:
            self._shown, self._hung_for = (stage.text, stage.phase), head
            self._hang_text(head)
        self._target.square = None
        if target := stage.target:
            middle = np.array(target.position)
            if target.fixed_to == "world":
                middle = (middle - head.position) @ rotate(head.orientation, np.eye(3)).T
            radius_m = float(np.linalg.norm(middle)) * _TARGET_RADIUS
            self._target.square = _square(head, middle, radius_m, radius_m)
        if not (stage.may_walk and stage.task and stage.task.overlay):
            self._overlay.square = None
        elif attention:
            self._hang_overlay(attention)

    def _hang_text(self, head: Pose) -> None:
        """It stands still in the world, which is easier to read and to bear. It is kept below what must be seen."""
        self._text.square = None
        if self._stage.text.strip():
            self._text.paint(picture := text_picture(self._stage.text))
            half_m = min(_TEXT_M_PER_PIXEL, _TALLEST_TEXT_M / len(picture)) / 2 * np.array(picture.shape[1::-1])
            drop_m = half_m[1] + 0.3 if self._stage.phase in (Phase.CUE, Phase.RUNNING) else 0.1
            level = Pose(head.position, head.orientation if self._stage.target else from_angles(head.yaw))
            self._text.square = _square(level, np.array([0, -drop_m, -_TEXT_M]), *half_m)

    def _hang_overlay(self, attention: Attention) -> None:
        """It stays over the part of the world that its frame showed."""
        for time_ns, camera, _ in self._stage.film.shots:
            if time_ns == attention.time:
                left, right, up, down = np.tan(camera.lens.fov) * _OVERLAY_M
                middle, pose = (
                    np.array([(left + right) / 2, (up + down) / 2, -_OVERLAY_M]),
                    Pose(camera.position, camera.orientation),
                )
                self._overlay.paint(heat_picture(attention.mean))
                self._overlay.square = _square(pose, middle, (right - left) / 2, (up - down) / 2)

    def draw(self, camera: Camera, target: int) -> None:
        """Into the OpenGL framebuffer with this name."""
        if (size := (camera.lens.width, camera.lens.height)) != self._canvas.size:
            self._canvas.release()
            self._canvas = _Canvas(self._gl, size)
        self._stage.film.renderer.draw(self._canvas.drawn, camera, top_first=False, beacon=self._stage.beacon)
        self._gl.enable_only(moderngl.BLEND)
        for panel in (self._overlay, self._text, self._target):
            if panel.square is not None:
                view = context.to_clip(camera.lens, top_first=False) @ context.to_camera(camera)
                context.set_matrix(self._quad.program, "to_clip", view @ panel.square)
                panel.texture.use(0)
                self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._canvas.copy_to(target, (0, 0, *size))

    def mirror(self, size: Size) -> None:
        """Copy what was drawn last into the window."""
        self._gl.screen.use()
        self._gl.screen.clear(viewport=(0, 0, *size))
        scale = min(size[0] / self._canvas.size[0], size[1] / self._canvas.size[1])
        x, y = (round((outer - inner * scale) / 2) for outer, inner in zip(size, self._canvas.size, strict=True))
        self._canvas.copy_to(0, (x, y, size[0] - x, size[1] - y))
