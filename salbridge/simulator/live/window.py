"""A window with an OpenGL context, and the keys, mouse and gamepad that steer the participant."""

import sys
from dataclasses import dataclass
from typing import Any

import glfw
import moderngl

from salbridge.errors import SalbridgeError
from salbridge.simulator.graphics.context import NEEDS_OPENGL

_DEAD_ZONE = 0.2
_KEYS = {
    "forward": (glfw.KEY_W, glfw.KEY_S),
    "right": (glfw.KEY_D, glfw.KEY_A),
    "turn_left": (glfw.KEY_LEFT, glfw.KEY_RIGHT),
    "look_up": (glfw.KEY_UP, glfw.KEY_DOWN),
    "hurry": (glfw.KEY_LEFT_SHIFT, None),
    "crouch": (glfw.KEY_C, None),
    "proceed": (glfw.KEY_SPACE, None),
}


@dataclass(frozen=True)
class Wishes:
    """Each is from -1 or 0 to 1."""

    forward: float = 0.0
    right: float = 0.0
    turn_left: float = 0.0
    look_up: float = 0.0
    hurry: float = 0.0
    crouch: float = 0.0
    proceed: float = 0.0


def gamepad_wishes(axes: list[float], buttons: list[int]) -> Wishes:
    """In glfw's layout, which is an Xbox controller's."""

    def stick(axis: int) -> float:
        tilt = axes[axis]
        return (tilt - max(-_DEAD_ZONE, min(_DEAD_ZONE, tilt))) / (1 - _DEAD_ZONE)

    return Wishes(
        forward=-stick(glfw.GAMEPAD_AXIS_LEFT_Y),
        right=stick(glfw.GAMEPAD_AXIS_LEFT_X),
        turn_left=-stick(glfw.GAMEPAD_AXIS_RIGHT_X),
        look_up=-stick(glfw.GAMEPAD_AXIS_RIGHT_Y),
        hurry=(axes[glfw.GAMEPAD_AXIS_RIGHT_TRIGGER] + 1) / 2,
        crouch=buttons[glfw.GAMEPAD_BUTTON_B],
        proceed=buttons[glfw.GAMEPAD_BUTTON_A],
    )


def gamepads() -> list[int]:
    return [joystick for joystick in range(glfw.JOYSTICK_LAST + 1) if glfw.joystick_is_gamepad(joystick)]


class Window:
    def __init__(self, title: str, size: tuple[int, int], *, version: tuple[int, int] = (3, 3), visible: bool = True):
        glfw.ERROR_REPORTING = "raise"
        try:
            if sys.platform == "linux":
                glfw.init_hint(glfw.PLATFORM, glfw.PLATFORM_X11)  # OpenXR runtimes take GLX contexts
            glfw.init()
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, version[0])
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, version[1])
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
            glfw.window_hint(glfw.VISIBLE, visible)
            self.handle: Any = glfw.create_window(*size, title, None, None)
        except glfw.GLFWError as error:
            glfw.terminate()
            raise SalbridgeError(f"Cannot open a window, which needs a desktop. {NEEDS_OPENGL.format(error)}") from None
        glfw.make_context_current(self.handle)
        glfw.set_input_mode(self.handle, glfw.STICKY_KEYS, True)  # a tap between two frames still counts
        self.gl = moderngl.create_context(require=330)

    @property
    def size(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self.handle) or glfw.get_key(self.handle, glfw.KEY_ESCAPE))

    @property
    def cursor(self) -> tuple[float, float]:
        """In pixels of the picture."""
        (x, y), (width, height) = glfw.get_cursor_pos(self.handle), glfw.get_window_size(self.handle)
        return x * self.size[0] / max(width, 1), y * self.size[1] / max(height, 1)

    @property
    def dragging(self) -> bool:
        return any(
            glfw.get_mouse_button(self.handle, each) for each in (glfw.MOUSE_BUTTON_LEFT, glfw.MOUSE_BUTTON_RIGHT)
        )

    def wishes(self) -> Wishes:
        """Take in what has happened since the last call."""
        glfw.poll_events()
        states = filter(None, map(glfw.get_gamepad_state, gamepads()))
        pads = [gamepad_wishes(state.axes, state.buttons) for state in states]
        found = {}
        for name, keys in _KEYS.items():
            more, less = (glfw.get_key(self.handle, key) if key else 0 for key in keys)
            found[name] = max([more - less, *(getattr(pad, name) for pad in pads)], key=abs)
        return Wishes(**found)

    def wait_for_display(self, waits: bool) -> None:
        glfw.swap_interval(int(waits))

    def show(self) -> None:
        glfw.swap_buffers(self.handle)

    def close(self) -> None:
        self.gl.release()
        glfw.terminate()
