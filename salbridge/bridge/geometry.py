"""Rotations and cameras in OpenXR's space: +X right, +Y up, -Z forward, quaternions x, y, z, w.

Functions take one value or a stack of them along the leading axes.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge.messages import Fov, Frame, Quat, Vec3

Floats = NDArray[np.float64]
_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def vec3(values: ArrayLike) -> Vec3:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def quat(values: ArrayLike) -> Quat:
    x, y, z, w = np.asarray(values, float).tolist()
    return x, y, z, w


def unit(vectors: ArrayLike) -> Floats:
    array = np.asarray(vectors, float)
    result: Floats = array / np.sqrt(np.add.reduce(array * array, -1, keepdims=True))
    return result


def _cross(a: Floats, b: Floats) -> Floats:
    """np.cross takes several times as long on one vector."""
    result: Floats = a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)
    return result


def rotate(rotation: ArrayLike, vectors: ArrayLike) -> Floats:
    q, v = unit(rotation), np.asarray(vectors, float)
    twice = 2 * _cross(q, v)
    result: Floats = v + q[..., 3:] * twice + _cross(q, twice)
    return result


def inverse(rotation: ArrayLike) -> Floats:
    return np.asarray(np.multiply(rotation, (-1, -1, -1, 1)), float)


def compose(first: ArrayLike, then: ArrayLike) -> Floats:
    """The rotation that does `first` and `then`."""
    b, a = np.broadcast_arrays(np.asarray(first, float), np.asarray(then, float))
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + _cross(a, b)
    scalar = a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(-1, keepdims=True)
    return np.concatenate([vector, scalar], axis=-1)


def wrapped(angle: float) -> float:
    """The same direction, between -π and π."""
    return (angle + math.pi) % math.tau - math.pi


def yaw_of(rotation: Quat) -> float:
    """The first of `to_angles`, at a tenth of its cost."""
    x, y, z, w = rotation
    return math.atan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y)


def ray(left: float, up: float) -> Vec3:
    """The unit vector that is turned from forward by these radians."""
    return -math.sin(left) * math.cos(up), math.sin(up), -math.cos(left) * math.cos(up)


def ray_angles(directions: Floats) -> Floats:
    """Left and up, as `ray` takes them."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.arctan2(-x, -z), np.arctan2(y, np.hypot(x, z))], axis=-1)


def from_angles(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Quat:
    """Roll about +Z, then pitch about +X (up is positive), then yaw about +Y (left is positive). Radians."""
    sy, sp, sr = math.sin(yaw / 2), math.sin(pitch / 2), math.sin(roll / 2)
    cy, cp, cr = math.cos(yaw / 2), math.cos(pitch / 2), math.cos(roll / 2)
    x, y = cy * sp * cr + sy * cp * sr, sy * cp * cr - cy * sp * sr
    return x, y, cy * cp * sr - sy * sp * cr, cy * cp * cr + sy * sp * sr


def to_angles(rotation: ArrayLike) -> Floats:
    """Yaw, pitch and roll, as `from_angles` takes them."""
    x, y, z, w = np.moveaxis(unit(rotation), -1, 0)
    yaw = np.arctan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * x - y * z), -1, 1))
    roll = np.arctan2(2 * (x * y + w * z), 1 - 2 * (x * x + z * z))
    return np.stack([yaw, pitch, roll], axis=-1)


def angle_between(a: Floats, b: Floats) -> Floats:
    """The angle in radians between unit vectors, precise also when it is small."""
    result: Floats = 2 * np.arctan2(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1))
    return result


def slerp(a: Floats, b: Floats, share: Floats) -> Floats:
    """The rotation `share` of the way from unit quaternion `a` to `b`, along the shorter arc."""
    b = np.where((a * b).sum(-1, keepdims=True) < 0, -b, b)
    turn, share = angle_between(a, b)[..., None] / np.pi, share[..., None]
    return unit(a * (1 - share) * np.sinc((1 - share) * turn) + b * share * np.sinc(share * turn))


@dataclass(frozen=True)
class Lens:
    """Maps rays in the camera's frame to pixels. (0, 0) is the outer corner of the top left pixel."""

    fov: Fov
    width: int
    height: int

    @cached_property
    def focal(self) -> Floats:
        left, right, up, down = np.tan(self.fov)
        return np.array([self.width / (right - left), self.height / (up - down)])

    @cached_property
    def centre(self) -> Floats:
        result: Floats = self.focal * np.tan([-self.fov.left, self.fov.up])
        return result

    def rays(self, pixels: ArrayLike) -> Floats:
        """The point at a depth of 1 m behind each pixel."""
        plane = (np.asarray(pixels, float) - self.centre) / self.focal * (1, -1)
        return np.concatenate([plane, np.full_like(plane[..., :1], -1)], axis=-1)

    def project(self, points: Floats) -> Floats:
        """Pixels of points or directions in the camera's frame; NaN for those behind it."""
        depth = np.where(points[..., 2:] < 0, -points[..., 2:], np.nan)
        result: Floats = self.centre + self.focal * (1, -1) * points[..., :2] / depth
        return result

    def contains(self, pixels: Floats) -> NDArray[np.bool_]:
        return np.asarray(((pixels >= 0) & (pixels < (self.width, self.height))).all(-1))


@dataclass(frozen=True)
class Camera:
    lens: Lens
    position: Vec3
    orientation: Quat

    @classmethod
    def of(cls, frame: Frame) -> "Camera":
        return cls(Lens(frame.fov, *frame.size), frame.position, frame.orientation)

    @cached_property
    def axes(self) -> Floats:
        """Rows are the camera's X, Y and Z axes in the world."""
        x, y, z, w = self.orientation  # `rotate` takes ten times as long
        products = [
            [-y * y - z * z, x * y + z * w, x * z - y * w],
            [x * y - z * w, -x * x - z * z, y * z + x * w],
            [x * z + y * w, y * z - x * w, -x * x - y * y],
        ]
        return np.asarray(np.eye(3) + np.array(products) * (2 / (x * x + y * y + z * z + w * w)))

    def to_local(self, points_in_world: Floats) -> Floats:
        return (points_in_world - self.position) @ self.axes.T

    def project(self, points_in_world: Floats) -> Floats:
        return self.lens.project(self.to_local(points_in_world))

    def project_direction(self, directions_in_world: Floats) -> Floats:
        return self.lens.project(directions_in_world @ self.axes.T)

    def direction(self, pixels: ArrayLike) -> Floats:
        """The world direction through each pixel, scaled to a depth of 1 m."""
        return self.lens.rays(pixels) @ self.axes

    def unproject(self, pixels: ArrayLike, depth_m: ArrayLike) -> Floats:
        result: Floats = self.direction(pixels) * np.asarray(depth_m, float)[..., None] + self.position
        return result
