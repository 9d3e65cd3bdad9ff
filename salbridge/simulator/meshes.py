"""Coloured, labelled triangles."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Floats, from_angles, rotate, unit
from salbridge.bridge.messages import Vec3

Mesh = NDArray[np.float32]
"""A row for each vertex: position, normal, colour, then label, surface and instance."""


class Surface(IntEnum):
    """The patterns of street.frag."""

    PLAIN = 0
    FACADE = 1
    PAVING = 2
    SKY = 3
    PAINT = 4  # takes the vehicle's own colour


@dataclass(frozen=True)
class Material:
    colour: Vec3
    label: Label
    surface: Surface = Surface.PLAIN
    instance: int = 0


def _convex(triangles: Floats, material: Material) -> Mesh:
    """The triangles of a convex body, each turned to face outwards."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    real = np.linalg.norm(normals, axis=1) > 1e-9
    triangles, normals = triangles[real], unit(normals[real])
    inwards = (normals * (triangles.mean(1) - triangles.mean((0, 1)))).sum(1) < 0
    triangles[inwards], normals[inwards] = triangles[inwards, ::-1], -normals[inwards]
    rest = np.tile([*material.colour, material.label, material.surface, material.instance], (3 * len(triangles), 1))
    return np.hstack([triangles.reshape(-1, 3), normals.repeat(3, axis=0), rest]).astype(np.float32)


def _band(near: Floats, far: Floats) -> Floats:
    """The triangles between two rings."""
    near_next, far_next = np.roll(near, -1, axis=0), np.roll(far, -1, axis=0)
    return np.concatenate([np.stack([near, near_next, far], 1), np.stack([near_next, far_next, far], 1)])


def prism(outline_zy: ArrayLike, x0: float, x1: float, material: Material) -> Mesh:
    """A convex outline, drawn out along X."""
    z, y = np.asarray(outline_zy, float).T
    near, far = (np.stack([np.full_like(z, x), y, z], axis=1) for x in (x0, x1))
    lids = [np.stack([ring[[0] * (len(z) - 2)], ring[1:-1], ring[2:]], 1) for ring in (near, far)]
    return _convex(np.concatenate([_band(near, far), *lids]), material)


def box(x: Sequence[float], y: Sequence[float], z: Sequence[float], material: Material) -> Mesh:
    return prism([(z[0], y[0]), (z[1], y[0]), (z[1], y[1]), (z[0], y[1])], x[0], x[1], material)


def circle(z: float, y: float, radius: float) -> Floats:
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return np.stack([z + radius * np.cos(turn), y + radius * np.sin(turn)], axis=1)


def ball(centre: ArrayLike, radius: float, material: Material) -> Mesh:
    rings = [np.insert(circle(0, 0, np.sin(tilt)), 1, np.cos(tilt), axis=1) for tilt in np.linspace(0, np.pi, 6)]
    return _convex(np.concatenate(list(map(_band, rings, rings[1:]))) * radius + centre, material)


def placed(meshes: Sequence[Mesh], offset: Vec3 = (0, 0, 0), yaw: float = 0.0) -> Mesh:
    """The meshes as one, turned about Y and then moved."""
    mesh, rotation = np.concatenate(meshes), from_angles(yaw)
    mesh[:, :3], mesh[:, 3:6] = rotate(rotation, mesh[:, :3]) + offset, rotate(rotation, mesh[:, 3:6])
    return mesh
