"""What a gaze ray hit in one frame, and where that is in a later frame."""

from dataclasses import dataclass, replace

import numpy as np

from salbridge.attention.motion import estimate_shift
from salbridge.attention.views import View, around
from salbridge.bridge.classes import FIXED, MOVING, Label
from salbridge.bridge.geometry import Floats, inverse, rotate, vec3

_STANDING_STILL_M = 0.02  # without depth, more head travel than this moves a point by an unknown amount
_ASSUMED_DEPTH_M = 10.0


@dataclass(frozen=True)
class Target:
    view: View
    pixel: Floats
    depth_m: float | None
    label: int | None
    instance: int


def hit(view: View, origin: Floats, direction: Floats) -> Target | None:
    """Cast a ray, given in the world, into the view. None if it lands outside."""
    camera = view.camera
    pixel = camera.project_direction(direction)
    start, along = camera.to_local(origin), direction @ camera.axes.T
    for _ in range(4):  # the eye is not at the camera, so the pixel depends on the depth, and the depth on the pixel
        if np.isnan(pixel).any():
            break
        depth_m = view.depth_at(np.clip(pixel, 0, (camera.lens.width - 0.5, camera.lens.height - 0.5)))
        if depth_m is None:
            break
        pixel = camera.lens.project(start + along * (depth_m + start[2]) / -along[2])
    if not camera.lens.contains(pixel):
        return None
    return Target(view, pixel, view.depth_at(pixel), view.label_at(pixel), view.instance_at(pixel))


def follow(target: Target, view: View) -> Floats | None:
    """The target's pixel in a later view. None if it is outside, hidden, or cannot be followed."""
    if target.view.depth_m is None and target.instance and target.label not in FIXED:
        return _follow_flat(target, view)
    if target.depth_m is None:
        return _follow_direction(target, view)
    point = _moved(target, target.view.camera.unproject(target.pixel, target.depth_m), view)
    if point is None or not view.camera.lens.contains(pixel := view.camera.project(point)):
        return None
    if target.instance and view.instances is not None:
        return pixel if (view.instances[around(pixel)] == target.instance).any() else None
    if view.depth_m is not None:
        expected_m, found_m = -view.camera.to_local(point)[2], view.depth_m[around(pixel)]
        slack_m = 0.05 + 0.03 * expected_m
        if not ((found_m <= expected_m + slack_m).any() and (found_m >= expected_m - slack_m).any()):
            return None
    return pixel


def _moved(target: Target, point: Floats, view: View) -> Floats | None:
    instance = target.instance
    if instance in target.view.poses and instance in view.poses:
        (old_position, old_rotation), (position, rotation) = target.view.poses[instance], view.poses[instance]
        return position + rotate(rotation, rotate(inverse(old_rotation), point - old_position))
    if target.label in FIXED:
        return point
    if instance and view.instances is not None and view.depth_m is not None:
        shift = estimate_shift(target.view, view, instance, may_be_fixed=target.label not in MOVING)
        return None if shift is None else point + shift
    return None if instance or target.label in MOVING else point


def _follow_direction(target: Target, view: View) -> Floats | None:
    """Follow the sky, or anything that stands still while the head only turns."""
    old = target.view
    sky = old.depth_m is not None or target.label == Label.SKY
    travel_m = np.linalg.norm(np.subtract(view.camera.position, old.camera.position))
    if target.label in MOVING or (not sky and travel_m > _STANDING_STILL_M):
        return None
    pixel = view.camera.project_direction(old.camera.direction(target.pixel))
    if not view.camera.lens.contains(pixel):
        return None
    if view.classes is not None and target.label is not None:
        return pixel if (view.classes[around(pixel)] == target.label).any() else None
    return None if old.depth_m is not None and view.depth_at(pixel) is not None else pixel


def _follow_flat(target: Target, view: View) -> Floats | None:
    """Without depth, follow an instance as a cut-out that faces the earlier camera."""
    if view.instances is None:
        return None
    forward = -target.view.camera.axes[2]

    def flattened(original: View) -> View:
        camera = replace(original.camera, position=vec3((0, 0, 0)))
        rows, columns = np.nonzero(np.asarray(original.instances) == target.instance)
        slant = camera.direction(np.stack([columns, rows], axis=1) + 0.5) @ forward
        depth_m = np.full((camera.lens.height, camera.lens.width), np.inf, np.float32)
        depth_m[rows, columns] = _ASSUMED_DEPTH_M / np.maximum(slant, 1e-3)
        return View(camera, depth_m, original.classes, original.instances)

    return follow(replace(target, view=flattened(target.view), depth_m=_ASSUMED_DEPTH_M), flattened(view))
