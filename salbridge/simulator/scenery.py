"""Generates the street and the vehicles' bodies."""

import itertools
from dataclasses import dataclass

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Vec3
from salbridge.simulator import scenario as s
from salbridge.simulator.meshes import Material, Mesh, Surface, ball, box, circle, placed, prism

VEHICLE_SIZES: dict[Label, Vec3] = {Label.CAR: (1.8, 1.45, 4.4), Label.TRUCK: (2.0, 2.3, 5.4)}
FIRST_VEHICLE = 1000  # lower instance ids are the street's

_WALLS = [
    (0.87, 0.8, 0.66),
    (0.8, 0.62, 0.52),
    (0.9, 0.88, 0.83),
    (0.7, 0.76, 0.78),
    (0.66, 0.4, 0.32),
    (0.8, 0.8, 0.64),
]
_WHITE = (0.93, 0.93, 0.9)
_STREET = (-s.HALF_LENGTH_M - 10, s.HALF_LENGTH_M + 10)  # a multiple of 3 m, the grid of the windows


@dataclass(frozen=True)
class Scenery:
    mesh: Mesh
    goal: Vec3
    sights: list[Vec3]
    """Signs, trees and doors near the crossing."""


def build_scenery(scenario: s.Scenario, rng: np.random.Generator) -> Scenery:
    ids = itertools.count(1)
    meshes, sights = _ground(), []
    for wall_z, kerb_z, side in ((s.NEAR_WALL_Z, s.NEAR_KERB_Z, 1), (s.FAR_WALL_Z, s.FAR_KERB_Z, -1)):
        x = _STREET[0] - 3.0 * int(rng.integers(3))
        while x < _STREET[1]:
            width = 3.0 * int(rng.integers(3, 6))
            meshes += _house(x, width, wall_z, side, rng)
            sights.append((x + 4.5, 1.3, wall_z))
            x += width
        for x in np.arange(-105.0, 106, 14) + rng.uniform(-2, 2):
            if abs(x) > 9:
                meshes.append(placed(_tree(next(ids), rng), (x, 0, kerb_z + side * 1.4)))
                sights.append((x, 4.2, kerb_z + side * 1.4))
        sign: Vec3 = (-side * (s.ZEBRA_HALF_WIDTH_M + 0.6), 0, kerb_z + side * 0.4)
        meshes.append(placed(_zebra_sign(next(ids), next(ids)), sign, yaw=np.pi / 4))
        sights.append((sign[0], 2.6, sign[2]))
    goal_x, goal_z = scenario.goal
    meshes.append(placed(_bus_stop(next(ids), next(ids)), (goal_x + 0.8, 0, goal_z - 0.6), yaw=np.pi / 2))
    near = [sight for sight in sights if abs(sight[0]) < 22]
    return Scenery(np.concatenate(meshes), (goal_x + 0.8, 2.3, goal_z - 0.6), near)


def sky() -> Mesh:
    """A box to be seen from inside."""
    return box((-400, 400), (-400, 400), (-400, 400), Material(_WHITE, Label.SKY, Surface.SKY))[::-1].copy()


def _ground() -> list[Mesh]:
    paving, kerb = (
        Material((0.66, 0.64, 0.61), Label.SIDEWALK, Surface.PAVING),
        Material((0.78, 0.78, 0.76), Label.SIDEWALK),
    )
    marking, painted = Material(_WHITE, Label.ROAD), (s.ROAD_Y, s.ROAD_Y + 0.004)
    middle = (s.NEAR_KERB_Z + s.FAR_KERB_Z) / 2
    meshes = [
        box(_STREET, (-1, s.ROAD_Y), (s.FAR_KERB_Z, s.NEAR_KERB_Z), Material((0.3, 0.3, 0.32), Label.ROAD)),
        box(_STREET, (-1, 0), (s.NEAR_KERB_Z + 0.2, s.NEAR_WALL_Z), paving),
        box(_STREET, (-1, 0), (s.FAR_WALL_Z, s.FAR_KERB_Z - 0.2), paving),
        box(_STREET, (-1, 0), (s.NEAR_KERB_Z, s.NEAR_KERB_Z + 0.2), kerb),
        box(_STREET, (-1, 0), (s.FAR_KERB_Z - 0.2, s.FAR_KERB_Z), kerb),
    ]
    across = (-s.ZEBRA_HALF_WIDTH_M, s.ZEBRA_HALF_WIDTH_M)
    meshes += [box(across, painted, (z, z + 0.5), marking) for z in np.arange(s.FAR_KERB_Z + 0.25, s.NEAR_KERB_Z, 1)]
    dashes = [side * x for side in (-1, 1) for x in range(7, 120, 6)]
    meshes += [box((x - 1.5, x + 1.5), painted, (middle - 0.06, middle + 0.06), marking) for x in dashes]
    end = Material(_WALLS[0], Label.BUILDING, Surface.FACADE)
    return meshes + [box((x - 1, x + 1), (-1, 15), (s.FAR_WALL_Z, s.NEAR_WALL_Z), end) for x in _STREET]


def _house(x: float, width: float, wall_z: float, side: int, rng: np.random.Generator) -> list[Mesh]:
    height, back_z = 3.0 * int(rng.integers(2, 5)) + 0.4, wall_z + side * 9
    wall = Material(_WALLS[rng.integers(len(_WALLS))], Label.BUILDING, Surface.FACADE)
    roof = [(wall_z - side * 0.4, height), (back_z, height), (wall_z + side * 3, height + 3.5)]
    door_x = x + 4.5
    return [
        box((x, x + width), (0, height), (wall_z, back_z), wall),
        prism(roof, x, x + width, Material((0.5, 0.25, 0.2), Label.BUILDING)),
        box(
            (door_x - 0.75, door_x + 0.75),
            (0, 2.6),
            (wall_z - side * 0.05, wall_z),
            Material((0.3, 0.2, 0.14), Label.BUILDING),
        ),
    ]


def _tree(instance: int, rng: np.random.Generator) -> list[Mesh]:
    trunk = box(
        (-0.12, 0.12), (0, 3.5), (-0.12, 0.12), Material((0.33, 0.25, 0.18), Label.VEGETATION, instance=instance)
    )
    greens = [Material((0.24, rng.uniform(0.4, 0.52), 0.2), Label.VEGETATION, instance=instance) for _ in range(3)]
    return [trunk, *(ball(rng.uniform(-0.7, 0.7, 3) + np.array([0, 4.4, 0]), 1.3, green) for green in greens)]


def _pole(instance: int, height: float) -> Mesh:
    return box((-0.03, 0.03), (0, height), (-0.03, 0.03), Material((0.55, 0.56, 0.58), Label.POLE, instance=instance))


def _plate(instance: int, layers: list[tuple[np.ndarray, Vec3]]) -> list[Mesh]:
    """A sign that reads from both sides. Each layer stands out a little from the last."""
    return [
        prism(
            outline,
            -0.035 - 0.004 * level,
            0.035 + 0.004 * level,
            Material(colour, Label.TRAFFIC_SIGN, instance=instance),
        )
        for level, (outline, colour) in enumerate(layers)
    ]


def _rectangle(z: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    return np.array([(z + a * half_width, y + b * half_height) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def _zebra_sign(pole: int, plate: int) -> list[Mesh]:
    triangle, black = np.array([(-0.3, 2.33), (0.3, 2.33), (0, 2.9)]), (0.05, 0.05, 0.05)
    layers = [(_rectangle(0, 2.6, 0.37, 0.37), (0.05, 0.3, 0.75)), (triangle, _WHITE)]
    return [
        _pole(pole, 2.3),
        *_plate(plate, [*layers, (_rectangle(0, 2.5, 0.04, 0.12), black), (circle(0, 2.68, 0.04), black)]),
    ]


def _bus_stop(pole: int, plate: int) -> list[Mesh]:
    green, yellow = (0.05, 0.45, 0.2), (0.98, 0.82, 0.1)
    letter = [_rectangle(-0.13, 2.3, 0.04, 0.2), _rectangle(0.13, 2.3, 0.04, 0.2), _rectangle(0, 2.3, 0.13, 0.04)]
    layers = [(circle(0, 2.3, 0.48), green), (circle(0, 2.3, 0.4), yellow), *((bar, green) for bar in letter)]
    return [_pole(pole, 1.9), *_plate(plate, layers)]


def vehicle_body(label: Label) -> Mesh:
    """Centred on the origin, facing -Z."""
    width, height, length = VEHICLE_SIZES[label]
    x, z, van = width / 2, length / 2, label == Label.TRUCK
    paint, glass = Material(_WHITE, label, Surface.PAINT), Material((0.12, 0.17, 0.22), label)
    waist = 1.2 if van else 0.9
    screen, roof, rear = (-z + 0.8, -z + 1.4, -z + 2.3) if van else (-z + 1.1, -z + 1.8, z - 0.9)
    boot = rear if van else z - 0.25
    meshes = [
        prism([(-z, 0.25), (z, 0.25), (z, waist), (screen, waist), (-z, waist - 0.2)], -x + 0.02, x - 0.02, paint),
        prism([(screen, waist), (boot, waist), (rear, height - 0.06), (roof, height - 0.06)], -x + 0.1, x - 0.1, glass),
        box((-x + 0.09, x - 0.09), (height - 0.06, height), (roof, rear), paint),
    ]
    if van:
        meshes.append(box((-x + 0.02, x - 0.02), (waist, height), (rear, z), paint))
    for side in (-1, 1):
        for axle in (-z + 0.85, z - 0.9):
            meshes.append(
                prism(circle(axle, 0.33, 0.33), side * (x - 0.25), side * x, Material((0.06, 0.06, 0.06), label))
            )
            meshes.append(
                prism(circle(axle, 0.33, 0.19), side * x, side * (x + 0.01), Material((0.7, 0.7, 0.72), label))
            )
        lamp = (side * (x - 0.45), side * (x - 0.08)), (waist - 0.38, waist - 0.23)
        meshes.append(box(*lamp, (-z - 0.01, -z), Material((1.3, 1.3, 1.1), label)))
        meshes.append(box(*lamp, (z, z + 0.01), Material((0.9, 0.05, 0.05), label)))
    return placed(meshes, (0, -height / 2, 0))
