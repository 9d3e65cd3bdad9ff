"""Hands each eye's picture to the OpenXR runtime."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import xr
from OpenGL import GL

from salbridge.bridge.geometry import Lens, inverse, rotate
from salbridge.bridge.messages import Fov
from salbridge.errors import SalbridgeError
from salbridge.simulator.live.rig import Pose
from salbridge.simulator.live.runtime import STEREO, Runtime, Session, pose_of

_VALID = xr.ViewStateFlags.POSITION_VALID_BIT | xr.ViewStateFlags.ORIENTATION_VALID_BIT
_WIDEST = np.radians(70)  # a flat picture of more has too few pixels left for its middle


def opengl_version(runtime: Runtime) -> tuple[int, int]:
    least = xr.get_opengl_graphics_requirements_khr(runtime.instance, runtime.system).min_api_version_supported
    return max((3, 3), (least.major, least.minor))


def opengl_binding() -> object:
    """Of the current context."""
    if sys.platform == "win32":
        from OpenGL import WGL

        return xr.GraphicsBindingOpenGLWin32KHR(WGL.wglGetCurrentDC(), WGL.wglGetCurrentContext())
    from OpenGL import GLX

    display, context, number, count = (
        GLX.glXGetCurrentDisplay(),
        GLX.glXGetCurrentContext(),
        ctypes.c_int(),
        ctypes.c_int(),
    )
    GLX.glXQueryContext(display, context, GLX.GLX_FBCONFIG_ID, ctypes.pointer(number))
    wanted = (ctypes.c_int * 3)(GLX.GLX_FBCONFIG_ID, number.value, 0)
    config = GLX.glXChooseFBConfig(display, 0, wanted, ctypes.pointer(count))[0]
    GLX.glXGetFBConfigAttrib(display, config, GLX.GLX_VISUAL_ID, ctypes.pointer(number))
    return xr.GraphicsBindingOpenGLXlibKHR(display, number.value, config, GLX.glXGetCurrentDrawable(), context)


def _fov(view: Any) -> Fov:
    return Fov(view.fov.angle_left, view.fov.angle_right, view.fov.angle_up, view.fov.angle_down)


def covering_lens(views: Sequence[Any], head: Pose, width: int) -> Lens:
    """A camera between the eyes, with square pixels, that sees all that either eye does."""
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
    rays = np.concatenate([rotate(pose_of(v.pose).orientation, Lens(_fov(v), 1, 1).rays(corners)) for v in views])
    x, y, z = rotate(inverse(head.orientation), rays).T
    across, up = (np.arctan2(side, -z).clip(-_WIDEST, _WIDEST).round(4).tolist() for side in (x, y))
    fov = Fov(min(across), max(across), max(up), min(up))
    left, right, top, bottom = np.tan(fov)
    return Lens(fov, width, round(width * (top - bottom) / (right - left)))


class _Chain:
    def __init__(self, session: Session, size: tuple[int, int], pixel_format: int) -> None:
        uses = xr.SwapchainUsageFlags
        once = dict.fromkeys(("sample_count", "face_count", "array_size", "mip_count"), 1)
        flags = uses.COLOR_ATTACHMENT_BIT | uses.TRANSFER_DST_BIT
        wanted = xr.SwapchainCreateInfo(usage_flags=flags, format=pixel_format, width=size[0], height=size[1], **once)
        self.size, self.handle = size, xr.create_swapchain(session.handle, wanted)
        self.whole = xr.SwapchainSubImage(self.handle, xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(*size)))
        self.framebuffers = []
        for image in xr.enumerate_swapchain_images(self.handle, xr.SwapchainImageOpenGLKHR):
            self.framebuffers.append(int(GL.glGenFramebuffers(1)))
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffers[-1])
            GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, image.image, 0)


class Stereo:
    """For each display frame: `begin`, and then `end`."""

    def __init__(self, session: Session) -> None:
        self._session, runtime = session, session.runtime
        if GL.GL_SRGB8_ALPHA8 not in xr.enumerate_swapchain_formats(session.handle):
            raise SalbridgeError(f"{runtime.name} takes no sRGB pictures from OpenGL. Use SteamVR or Monado.")
        self._chains = [
            _Chain(session, (eye.recommended_image_rect_width, eye.recommended_image_rect_height), GL.GL_SRGB8_ALPHA8)
            for eye in xr.enumerate_view_configuration_views(runtime.instance, runtime.system, STEREO)
        ]
        self.time_ns = 0
        self.periods = 0
        """Since the frame before. More than one: the display had to repeat a picture."""

    def begin(self) -> Sequence[Any]:
        """Wait for the display. Return the eyes' views, or none if nothing would be seen."""
        session, state = self._session, xr.wait_frame(self._session.handle)
        with suppress(xr.exception.FrameDiscarded):
            xr.begin_frame(session.handle)
        self.periods = round((state.predicted_display_time - self.time_ns) / max(state.predicted_display_period, 1))
        self.time_ns = state.predicted_display_time
        flags, views = xr.locate_views(session.handle, xr.ViewLocateInfo(STEREO, self.time_ns, session.room))
        return list(views) if state.should_render and flags.view_state_flags & _VALID == _VALID else []

    def end(self, views: Sequence[Any], draw: Callable[[Lens, Pose, int], None]) -> None:
        """`draw` gets each eye's lens, its pose in the room, and the framebuffer to fill."""
        eyes = []
        for view, chain in zip(views, self._chains, strict=False):
            index = xr.acquire_swapchain_image(chain.handle)
            xr.wait_swapchain_image(chain.handle, xr.SwapchainImageWaitInfo(timeout=xr.INFINITE_DURATION))
            draw(Lens(_fov(view), *chain.size), pose_of(view.pose), chain.framebuffers[index])
            xr.release_swapchain_image(chain.handle)
            eyes.append(xr.CompositionLayerProjectionView(view.pose, view.fov, chain.whole))
        layer = xr.CompositionLayerProjection(space=self._session.room, views=eyes)
        xr.end_frame(self._session.handle, xr.FrameEndInfo(self.time_ns, layers=[ctypes.byref(layer)] * bool(eyes)))
