"""Runs salbridge under OpenXR's validation layer, and with EYES set gives Monado's headset an eye tracker.

It is stamped at 120 Hz and 30 ms old, follows `direction`, and is not tracked during the first tenth of each second.
"""

import ctypes
import math
import os
import sys

import xr
from xr.api_layer import activate_core_validation_layer

PERIOD_NS, AGE_NS = 8_333_333, 30_000_000


def direction(time_ns):
    yaw = 0.2 + 0.05 * math.sin(time_ns / 1e9)
    return -math.sin(yaw), 0, -math.cos(yaw)


def blinking(time_ns):
    return time_ns % 10**9 < 10**8


def address(handle):
    return ctypes.cast(handle, ctypes.c_void_p).value


class Eyes(xr.DynamicApiLayerBase):
    def __init__(self):
        super().__init__("XR_APILAYER_SALBRIDGE_eyes")
        self.below, self.space, self.newest_ns = {}, None, 0
        names = ("xrCreateActionSpace", "xrGetActionStatePose", "xrLocateSpace", "xrEndFrame")
        self.hooks = {name: getattr(xr, f"PFN_{name}")(getattr(self, name)) for name in names}
        self.entries = xr.PFN_xrGetInstanceProcAddr(self.look_up), xr.PFN_xrCreateApiLayerInstance(self.create)
        self.stereo_frames = 0

    def negotiate_loader_api_layer_interface(self, loader_info, layer_name, request):
        request.layer_interface_version = xr.CURRENT_LOADER_API_LAYER_VERSION
        request.layer_api_version = xr.XR_CURRENT_API_VERSION
        request.get_instance_proc_addr, request.create_api_layer_instance = self.entries
        return xr.Result.SUCCESS

    def create(self, info, layers, instance):
        following = layers.contents.next_info.contents
        self.look_below = ctypes.cast(address(following.next_get_instance_proc_addr), xr.PFN_xrGetInstanceProcAddr)
        return following.next_create_api_layer_instance(info, layers, instance)

    def look_up(self, instance, name, function):
        result = self.look_below(instance, name, function)
        if hook := self.hooks.get(name.decode()):
            self.below[name.decode()] = ctypes.cast(address(function[0]), type(hook))
            function[0] = ctypes.cast(hook, xr.PFN_xrVoidFunction)
        return result

    def xrEndFrame(self, session, info):
        if info.contents.layer_count:
            layer = ctypes.cast(info.contents._layers[0], ctypes.POINTER(xr.CompositionLayerProjection)).contents
            self.stereo_frames += layer.view_count == 2
        return self.below["xrEndFrame"](session, info)

    def xrCreateActionSpace(self, session, info, space):
        result = self.below["xrCreateActionSpace"](session, info, space)
        self.space = address(space[0]) if os.environ.get("EYES") else None
        return result

    def xrGetActionStatePose(self, session, info, state):
        result = self.below["xrGetActionStatePose"](session, info, state)
        state.contents.is_active = bool(self.space) or state.contents.is_active
        return result

    def xrLocateSpace(self, space, base, time_ns, location):
        result = self.below["xrLocateSpace"](space, base, time_ns, location)
        if address(space) == self.space:
            self.newest_ns = max(self.newest_ns, (time_ns - AGE_NS) // PERIOD_NS * PERIOD_NS)
            found, (x, _, z) = location.contents, direction(self.newest_ns)
            half = math.atan2(-x, -z) / 2
            found.pose = xr.Posef(xr.Quaternionf(0, math.sin(half), 0, math.cos(half)))
            found.location_flags = 3 if blinking(self.newest_ns) else 15  # valid, and tracked
            ctypes.cast(found._next, ctypes.POINTER(xr.EyeGazeSampleTimeEXT)).contents.time = self.newest_ns
        return result


if __name__ == "__main__":
    from salbridge.cli.main import main

    eyes = Eyes()
    activate_core_validation_layer()
    os.environ["XR_ENABLE_API_LAYERS"] += os.pathsep + eyes.name
    try:
        if sys.argv[1] == "misuse":  # shows that the validation layer would speak
            xr.get_system(xr.create_instance(), xr.SystemGetInfo(type=xr.StructureType.VIEW))
        main()
    finally:
        print(f"stereo frames: {eyes.stereo_frames}")
