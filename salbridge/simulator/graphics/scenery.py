"""Puts together all of a street that stands still."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import to_angles, unit, vec3
from salbridge.bridge.messages import Vec3
from salbridge.simulator.graphics import furniture, houses
from salbridge.simulator.graphics.ground import ground
from salbridge.simulator.graphics.meshes import Material, Mesh, patches, placed
from salbridge.simulator.graphics.tiles import Tile
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.signals import display
from salbridge.simulator.street.world import Street

MOST_SWITCHED = 32  # instance ids below this have lamps, as in street.vert


@dataclass(frozen=True)
class Scenery:
    pieces: list[Mesh]
    """Each is drawn, or found to be out of view, as a whole."""
    sun: Vec3 = (-0.4, 0.85, 0.35)
    seed: int = 0
    sights: list[Vec3] = field(default_factory=list)
    """Signs, trees and doors near the crossing."""


def empty_square() -> Scenery:
    """Where the participant waits, reads and is calibrated. Nothing moves, which helps against motion sickness."""
    floor = Material((0.6, 0.6, 0.6), Label.GROUND, Tile.PAVING, 8.0)
    return Scenery([patches([at.rectangle((-200, 200), (-200, 200))], 0, floor)])


def _buildings(layout: at.Layout, rng: np.random.Generator) -> tuple[list[Mesh], list[Vec3]]:
    pieces, doors, gap_m = [], [], at.SIDE_HALF_M + at.SIDE_PAVEMENT_M
    for side, kerb_z in layout.sides.items():
        wall_z, yaw = kerb_z + side * at.PAVEMENT_M, np.pi * (side > 0)
        for left, right in layout.blocks(gap_m):
            row, door_xs = houses.terrace(right - left, rng)
            start_x = right if side > 0 else left
            pieces += [placed([house], (start_x, 0, wall_z), yaw) for house in row]
            doors += [(start_x - side * x, 1.3, wall_z) for x in door_xs]
        if (x := layout.junction_x) is not None:
            first_z, end_z = wall_z + side * houses.DEPTH_M, kerb_z + side * at.SIDE_LENGTH_M
            pieces.append(placed([houses.gate(2 * gap_m)], (x, 0, end_z), yaw))
            for way in (-1, 1):
                start = (x + way * gap_m, 0, min(first_z, end_z) if way > 0 else max(first_z, end_z))
                pieces += [
                    placed([house], start, -way * np.pi / 2) for house in houses.terrace(abs(end_z - first_z), rng)[0]
                ]
    gate = houses.gate(layout.road.near_z - layout.road.far_z + 2 * at.PAVEMENT_M)
    return pieces + [
        placed([gate], (way * at.HALF_LENGTH_M, 0, layout.road.z), -way * np.pi / 2) for way in (-1, 1)
    ], doors


def _signs(layout: at.Layout) -> list[tuple[Mesh, float, float, float]]:
    """Each with its x, z and yaw. They stand on the driver's right."""
    signs, sign = list[tuple[Mesh, float, float, float]](), furniture.sign
    for side, kerb_z in layout.sides.items():
        z, facing, outermost = kerb_z + side * 0.45, -side * np.pi / 2, layout.strips[::side][0].label
        signs.append((sign(Tile.LIMIT_SIGN), side * 21, z, facing))
        if outermost == Label.PARKING_SLOT:
            signs.append((sign(Tile.PARKING_SIGN), side * 25, z, facing))
        if Label.BICYCLE_LANE in [strip.label for strip in layout.strips[::side][:2]]:
            signs.append((sign(Tile.BICYCLE_SIGN, both_sides=True), -side * 23, z, facing))
        if layout.scenario.crossing == "zebra":
            signs.append((sign(Tile.ZEBRA_SIGN, both_sides=True), -side * (at.CROSSING_HALF_M + 0.5), z, -np.pi / 3))
        if (x := layout.junction_x) is not None:
            signs.append(
                (sign(Tile.GIVE_WAY_SIGN), x + side * (at.SIDE_HALF_M + 0.5), kerb_z + side * 3.0, np.pi * (side < 0))
            )
            signs.append((sign(Tile.PRIORITY_SIGN), x - side * (at.SIDE_HALF_M + at.CORNER_M), z, facing))
        if layout.island:
            signs.append((sign(Tile.KEEP_RIGHT_SIGN, y=1.0), -side * 5.5, layout.island.z, facing))
    x, z = layout.goal
    return [
        *signs,
        (sign(Tile.BUS_SIGN, both_sides=True), x + np.sign(x + 0.01) * 1.4, z + 0.9, 0.0),
        (furniture.shelter(), x + np.sign(x + 0.01) * 3.2, z, 0.0),
    ]


def _nearest_first(piece: Mesh) -> tuple[bool, bool, float]:
    """What is hidden is then not shaded. Each end of the street stays together, as it is mostly in view or not."""
    x, label = piece[:, 0].mean().item(), piece[0, 12].item()
    return label == Label.BUILDING, x > 0, abs(x)


def build_scenery(street: Street) -> Scenery:
    layout, rng = street.layout, np.random.default_rng([street.seed, 0])
    pieces, sights = _buildings(layout, rng)
    trees, lamp = [furniture.tree(rng) for _ in range(3)], furniture.street_lamp()
    standing = _signs(layout)
    sights += [(x, furniture.SIGN_Y, z) for _, x, z, _ in standing]
    rows = [(kerb_z + side * 2.4, side) for side, kerb_z in layout.sides.items()]
    for z, side in rows + ([(layout.island.z, 0)] if layout.island else []):
        for index, x in enumerate((np.arange(-96.0, 100, 9) + rng.uniform(-3, 3)).tolist()):
            if abs(x) < 8 or layout.beside_junction(x, 5) or (not side and index % 3):
                continue
            if side and index % 3 == 1:
                standing.append((lamp, x, z - side * 1.9, np.pi * (side > 0)))
            elif index % 3 == 0 or abs(x) < 45:
                standing.append((trees[rng.integers(3)], x, z, rng.uniform(0, 6)))
                sights.append((x, 4.8, z))
    ids = itertools.count(MOST_SWITCHED)
    pieces += [placed([mesh], (x, 0, z), yaw, next(ids)) for mesh, x, z, yaw in standing]
    for thing in (*street.signals.things(), display(layout)):
        (x, _, z), yaw = thing.position, to_angles(thing.orientation)[0] + np.pi
        pieces.append(placed([furniture.switched(thing)], (x, 0, z), yaw, thing.instance))
    sun = vec3(unit((rng.choice([-1, 1]) * rng.uniform(0.35, 0.6), 0.8, rng.uniform(0.2, 0.36))))
    pieces.sort(key=_nearest_first)
    return Scenery([*pieces, *ground(layout)], sun, street.seed, [sight for sight in sights if abs(sight[0]) < 26])
