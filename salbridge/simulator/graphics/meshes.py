"""Coloured, textured and labelled triangles."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Floats, from_angles, rotate, unit
from salbridge.bridge.messages import Vec3
from salbridge.simulator.graphics.tiles import Tile

Mesh = NDArray[np.float32]
"""A row for each vertex: position, normal, colour, place on the tile, tile, then label, instance, finish and swing."""
COLUMNS = 16


class Finish(IntEnum):
    """As in street.vert."""

    MATTE = 0
    PAINT = 1  # takes the colour of the thing that it is part of
    GLOWING = 2
    LAMP = 3  # this plus n glows when bit n of its thing's lamps is set


@dataclass(frozen=True)
class Material:
    colour: Vec3
    label: Label
    tile: Tile = Tile.PLAIN
    tile_m: float = 1.0
    instance: int = 0
    finish: int = Finish.MATTE


def _mesh(triangles: Floats, normals: Floats, on_tile: Floats, material: Material) -> Mesh:
    mesh = np.zeros((len(triangles), 3, COLUMNS), np.float32)
    mesh[..., :3], mesh[..., 3:6], mesh[..., 6:9], mesh[..., 9:11] = triangles, normals, material.colour, on_tile
    mesh[..., 11:15] = material.tile, material.label, material.instance, material.finish
    return mesh.reshape(-1, COLUMNS)


def _fan(corners: Floats) -> Floats:
    return np.stack([corners[[0] * (len(corners) - 2)], corners[1:-1], corners[2:]], 1)


def _band(near: Floats, far: Floats) -> Floats:
    """The triangles between two rings."""
    following = np.arange(1, len(near) + 1) % len(near)
    return np.concatenate(
        [np.stack([near, near[following], far], 1), np.stack([near[following], far[following], far], 1)]
    )


def _faces(triangles: Floats, outwards: Floats, material: Material) -> Mesh:
    """Turn each triangle to face outwards, and lay the tile on it from the nearest axis."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    turn = (normals * outwards).sum(1)
    real = np.abs(turn) > 1e-12
    triangles = np.where(turn[real, None, None] < 0, triangles[real, ::-1], triangles[real])
    normals = unit(normals[real]) * np.sign(turn[real, None])
    axes = np.array([[2, 1], [0, 2], [0, 1]])[np.abs(normals).argmax(1)]
    return _mesh(
        triangles, normals[:, None], np.take_along_axis(triangles, axes[:, None], 2) / material.tile_m, material
    )


def hull(rings: Sequence[ArrayLike], material: Material, *, lids: bool = True) -> Mesh:
    """A convex body through rings that have equally many corners."""
    loops = np.array(rings, float)
    triangles = np.concatenate([*map(_band, loops, loops[1:]), *map(_fan, loops[[0, -1]] if lids else [])])
    return _faces(triangles, triangles.mean(1) - loops.mean((0, 1)), material)


def prism(outline_zy: ArrayLike, x0: float, x1: float, material: Material) -> Mesh:
    """A convex outline, drawn out along X."""
    return hull([np.insert(np.asarray(outline_zy, float)[:, ::-1], 0, x, axis=1) for x in (x0, x1)], material)


def box(x: Sequence[float], y: Sequence[float], z: Sequence[float], material: Material) -> Mesh:
    return prism([(z[0], y[0]), (z[1], y[0]), (z[1], y[1]), (z[0], y[1])], x[0], x[1], material)


def patches(outlines_xz: ArrayLike, y: float, material: Material) -> Mesh:
    """Convex outlines on the ground, seen from above only."""
    outlines = np.insert(np.asarray(outlines_xz, float), 1, y, axis=2)
    return _faces(np.concatenate(list(map(_fan, outlines))), np.array([0.0, 1.0, 0.0]), material)


def circle(corners: int = 12, turn: float = 0.0) -> Floats:
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False) + turn
    return np.stack([np.cos(turns), np.sin(turns)], axis=1)


SQUARE = np.array([(-1.0, -1.0), (1, -1), (1, 1), (-1, 1)])


def panel(
    middle: Vec3,
    half: tuple[float, float],
    material: Material,
    outline: Floats = SQUARE,
    part: ArrayLike = (0, 0, 1, 1),
) -> Mesh:
    """An upright picture that faces +Z. `part` is the left, top, right and bottom of what it shows of its tile."""
    corners, (start, end) = _fan(outline), np.reshape(part, (2, 2))
    on_tile = start + (corners * (1, -1) + 1) / 2 * (end - start)
    return _mesh(np.insert(corners * half, 2, 0, axis=2) + middle, np.array([0.0, 0.0, 1.0]), on_tile, material)


def rod(start: Vec3, end: Vec3, radius: float, material: Material, corners: int = 4, taper: float = 1.0) -> Mesh:
    along = unit(np.subtract(end, start))
    across = unit(np.cross(along, (1, 0, 0) if abs(along[0]) < 0.9 else (0, 1, 0)))
    ring = circle(corners, np.pi / corners) @ np.stack([across, np.cross(along, across)]) * radius
    return hull([ring + start, ring * taper + end], material, lids=radius > 0.1)


def ball(centre: ArrayLike, radii: ArrayLike, material: Material, corners: int = 7) -> Mesh:
    tilts = np.linspace(0, np.pi, corners // 2 + 2)
    mesh = hull(
        [np.insert(circle(corners) * np.sin(t), 1, np.cos(t), axis=1) * radii + centre for t in tilts], material
    )
    mesh[:, 3:6] = unit(mesh[:, :3] - np.asarray(centre))
    return mesh


def placed(meshes: Sequence[Mesh], offset: Vec3 = (0, 0, 0), yaw: float = 0.0, instance: int | None = None) -> Mesh:
    """The meshes as one, turned about Y and then moved."""
    mesh, turn = np.concatenate(meshes), rotate(from_angles(yaw), np.eye(3))
    mesh[:, :3], mesh[:, 3:6] = mesh[:, :3] @ turn + offset, mesh[:, 3:6] @ turn
    if instance is not None:
        mesh[:, 13] = instance
    return mesh


def laid_down(upright: Mesh) -> Mesh:
    """A panel on its back, with its top toward -Z."""
    mesh = upright.copy()
    mesh[:, :6] = upright[:, [0, 2, 1, 3, 5, 4]] * (1, 1, -1, 1, 1, -1)
    return mesh


def swinging(limb: Mesh, pivot_y: float, swing: float) -> Mesh:
    """A limb that moves to and fro below its pivot while its owner walks."""
    mesh = limb.copy()
    mesh[:, 15] = swing * np.maximum(pivot_y - limb[:, 1], 0)
    return mesh
