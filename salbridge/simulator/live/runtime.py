"""The OpenXR runtime: its instance, clock and session."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import xr

from salbridge.errors import SalbridgeError
from salbridge.simulator.live.rig import Pose

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
OPENGL, HEADLESS, EYE_GAZE = "XR_KHR_opengl_enable", "XR_MND_headless", "XR_EXT_eye_gaze_interaction"
_CLOCK = "XR_KHR_win32_convert_performance_counter_time" if sys.platform == "win32" else "XR_KHR_convert_timespec_time"
_EYES_ABOVE_FLOOR_M = 1.65  # where the runtime does not know the floor
_VALID = xr.SpaceLocationFlags.POSITION_VALID_BIT | xr.SpaceLocationFlags.ORIENTATION_VALID_BIT
_NO_RUNTIME = "No OpenXR runtime answers. Start SteamVR, and under Settings > OpenXR make it the active runtime."
_NO_HEADSET = "The OpenXR runtime finds no headset. Connect it, switch it on, and wait until SteamVR shows it."


def pose_of(pose: Any) -> Pose:
    at, turn = pose.position, pose.orientation
    return Pose((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except xr.exception.FormFactorUnavailableError:
        raise SalbridgeError(_NO_HEADSET) from None
    except xr.exception.XrException as error:
        cause = f"{type(error).__name__}: {error}"
        raise SalbridgeError(f"OpenXR failed ({cause}) Restart the runtime, and try `salbridge doctor`.") from None


class Runtime:
    def __init__(self, purpose: str) -> None:
        """`purpose` is OPENGL or HEADLESS."""
        try:
            offered = {each.extension_name.decode() for each in xr.enumerate_instance_extension_properties()}
            if missing := {purpose, _CLOCK} - offered:
                raise SalbridgeError(f"The OpenXR runtime lacks {' and '.join(missing)}. Use SteamVR or Monado.")
            self.offers_gaze = EYE_GAZE in offered
            self.instance = xr.create_instance(
                xr.InstanceCreateInfo(
                    application_info=xr.ApplicationInfo(application_name="salbridge"),
                    enabled_extension_names=[purpose, _CLOCK, *[EYE_GAZE] * self.offers_gaze],
                )
            )
        except (xr.exception.RuntimeUnavailableError, xr.exception.RuntimeFailureError):
            raise SalbridgeError(_NO_RUNTIME) from None
        self.name = xr.get_instance_properties(self.instance).runtime_name.decode(errors="replace")
        try:
            self.system = xr.get_system(self.instance)
        except xr.exception.XrException:
            self.close()
            raise
        eyes = xr.SystemEyeGazeInteractionPropertiesEXT()
        properties = xr.SystemProperties(next=eyes if self.offers_gaze else None)
        xr.raw_functions.xrGetSystemProperties(self.instance, self.system, ctypes.byref(properties))
        self.headset = properties.system_name.decode(errors="replace")
        self.claims_gaze = bool(eyes.supports_eye_gaze_interaction)
        self.set_clock()

    def set_clock(self) -> None:
        """Python's `perf_counter` is the clock that the runtime converts from."""
        now_ns = time.perf_counter_ns()
        if sys.platform == "win32":
            counter = ctypes.c_longlong()
            ctypes.windll.kernel32.QueryPerformanceCounter(ctypes.byref(counter))
            converted = xr.convert_win32_performance_counter_to_time_khr(self.instance, counter)
        else:
            converted = xr.convert_timespec_time_to_time_khr(self.instance, xr.timespec(*divmod(now_ns, 10**9)))
        self._offset_ns = int(converted.value) - now_ns

    def now_ns(self) -> int:
        """In the runtime's time, in which everything is stamped."""
        return time.perf_counter_ns() + self._offset_ns

    def close(self) -> None:
        xr.destroy_instance(self.instance)


class Session:
    def __init__(self, runtime: Runtime, graphics: object = None) -> None:
        self.runtime, self.running, self.over = runtime, False, False
        self.handle = xr.create_session(runtime.instance, xr.SessionCreateInfo(system_id=runtime.system, next=graphics))
        kinds = xr.ReferenceSpaceType
        room = xr.ReferenceSpaceCreateInfo(kinds.STAGE)
        if kinds.STAGE not in xr.enumerate_reference_spaces(self.handle):
            room = xr.ReferenceSpaceCreateInfo(kinds.LOCAL, xr.Posef(position=xr.Vector3f(0, -_EYES_ABOVE_FLOOR_M, 0)))
        self.room = xr.create_reference_space(self.handle, room)
        self.view = xr.create_reference_space(self.handle, xr.ReferenceSpaceCreateInfo(kinds.VIEW))

    def follow_events(self) -> None:
        self.runtime.set_clock()
        with suppress(xr.exception.EventUnavailable):
            while event := xr.poll_event(self.runtime.instance):
                self.over |= event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING
                if event.type == xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
                    changed = ctypes.cast(ctypes.byref(event), ctypes.POINTER(xr.EventDataSessionStateChanged))
                    self._enter(changed.contents.state)

    def _enter(self, state: int) -> None:
        if state == xr.SessionState.READY:
            xr.begin_session(self.handle, xr.SessionBeginInfo(STEREO))
            self.running = True
        elif state == xr.SessionState.STOPPING:
            self.running = False
            xr.end_session(self.handle)
        self.over |= state in (xr.SessionState.EXITING, xr.SessionState.LOSS_PENDING)

    def head(self, time_ns: int) -> Pose | None:
        """In the room."""
        found = xr.locate_space(self.view, self.room, time_ns)
        return pose_of(found.pose) if found.location_flags & _VALID == _VALID else None

    def close(self) -> None:
        xr.destroy_session(self.handle)
