"""The road, its kerbs and markings, and the pavements."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.simulator.graphics.meshes import Material, Mesh, hull, laid_down, panel, patches, placed
from salbridge.simulator.graphics.tiles import Tile
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.layout import Point, rectangle
from salbridge.simulator.street.world import SLOT_M, parking_slots

_ASPHALT = Material((0.41, 0.41, 0.43), Label.ROAD, Tile.ASPHALT, 4.0)
_RED_ASPHALT = Material((0.66, 0.33, 0.3), Label.BICYCLE_LANE, Tile.ASPHALT, 4.0)
_COBBLES = Material((0.56, 0.54, 0.53), Label.PARKING_SLOT, Tile.COBBLES, 2.6)
_PAVING = Material((0.76, 0.73, 0.69), Label.SIDEWALK, Tile.PAVING, 3.2)
_KERB = Material((0.84, 0.84, 0.82), Label.SIDEWALK)
_GRASS = Material((0.45, 0.62, 0.28), Label.TERRAIN, Tile.LEAVES, 1.5)
_WHITE = Material((0.95, 0.95, 0.92), Label.ROAD)
_COAT_M, _KERB_M, _LINE_M = 0.004, 0.18, 0.06
_LENGTH = (-at.HALF_LENGTH_M, at.HALF_LENGTH_M)


def _raised(outer: tuple[Point, ...], inner: tuple[Point, ...], surface: Material) -> list[Mesh]:
    """A kerb between two outlines, around a surface."""
    top, bottom = (np.insert(np.array(outer), 1, y, axis=1) for y in (0, at.ROAD_Y))
    stones = [
        (a, b, d, c) for (a, b), (c, d) in zip(pairwise([*outer, outer[0]]), pairwise([*inner, inner[0]]), strict=True)
    ]
    return [hull([bottom, top], _KERB, lids=False), patches(stones, 0, _KERB), patches([inner], 0, surface)]


def _island(island: at.Band) -> list[Mesh]:
    """Paved where people cross, and green beyond."""
    near, far, half = island.near_z, island.far_z, at.STOP_LINE_M
    inner = (near - _KERB_M, far + _KERB_M)
    parts = (((_LENGTH[0], -half), _GRASS), ((-half, half), _PAVING), ((half, _LENGTH[1]), _GRASS))
    return [mesh for x, top in parts for mesh in _raised(rectangle(x, (near, far)), rectangle(x, inner), top)]


def _markings(layout: at.Layout) -> list[tuple[Point, ...]]:
    marks, half, crossing = [], at.CROSSING_HALF_M, layout.scenario.crossing
    clear_m = {"zebra": half + 2, "lights": at.STOP_LINE_M + 1.5, "unmarked": 0}[crossing]
    for near, far in pairwise(layout.strips):
        if near.direction and far.direction:
            cycle = Label.BICYCLE_LANE in (near.label, far.label)
            step, dash = (2.0, 0.5) if cycle else (9.0, 1.5)
            xs = [
                x
                for x in np.arange(-108, 109, step)
                if abs(x) >= clear_m and (cycle or not layout.beside_junction(x, 1))
            ]
            marks += [rectangle((x - dash, x + dash), (far.near_z - _LINE_M, far.near_z + _LINE_M)) for x in xs]
    for x, strip in parking_slots(layout):
        ends = (x - SLOT_M / 2, x + SLOT_M / 2)
        marks += [rectangle((end - _LINE_M, end + _LINE_M), (strip.near_z, strip.far_z)) for end in ends]
    for way in layout.carriageways:
        zs = np.arange(way.far_z + 0.25, way.near_z - 0.45, 1.0)
        if crossing == "zebra":
            marks += [rectangle((-half, half), (z, z + 0.5)) for z in zs]
        elif crossing == "lights":
            marks += [rectangle((x - _LINE_M, x + _LINE_M), (z, z + 0.65)) for z in zs for x in (-half, half)]
    for lane in (strip for strip in layout.strips if strip.direction and crossing == "lights"):
        x = -lane.direction * at.STOP_LINE_M
        marks.append(rectangle((x - 0.25, x + 0.25), (lane.near_z, lane.far_z)))
    for side, kerb_z in layout.sides.items() if layout.junction_x is not None else ():
        middle, z = layout.junction_x or 0.0, kerb_z + side * 0.4
        marks += [
            rectangle((middle + side * x, middle + side * (x + 0.5)), (z - 0.2, z + 0.2))
            for x in np.arange(0.2, 4, 0.8)
        ]
        marks += [
            rectangle((middle - _LINE_M, middle + _LINE_M), (z + side * d, z + side * (d + 3))) for d in range(0, 54, 9)
        ]
    return marks


def ground(layout: at.Layout) -> list[Mesh]:
    """What lies on top comes first, so that less is drawn in vain."""
    marks, surfaces = _markings(layout), []
    meshes = [patches(marks, at.ROAD_Y + 3 * _COAT_M, _WHITE)] if marks else []
    for side in layout.sides:
        for block in layout.blocks(at.SIDE_HALF_M):
            meshes += _raised(layout.pavement(side, block), layout.pavement(side, block, _KERB_M), _PAVING)
    meshes += _island(layout.island) if layout.island else []
    for strip in layout.strips:
        if strip.label == Label.BICYCLE_LANE:
            mark = laid_down(panel((0, 0, 0), (0.65, 1.0), replace(_RED_ASPHALT, tile=Tile.BICYCLE_MARK)))
            places = [(x, at.ROAD_Y + 2 * _COAT_M, strip.z) for x in np.arange(-67.5, 70, 15)]
            meshes += [placed([mark], place, -strip.direction * np.pi / 2) for place in places]
            surfaces.append(
                patches([rectangle(_LENGTH, (strip.near_z, strip.far_z))], at.ROAD_Y + _COAT_M, _RED_ASPHALT)
            )
    slots = [
        rectangle((x - SLOT_M / 2, x + SLOT_M / 2), (strip.near_z, strip.far_z)) for x, strip in parking_slots(layout)
    ]
    surfaces += [patches(slots, at.ROAD_Y + _COAT_M, _COBBLES)] if slots else []
    across = (layout.sides[1] + at.SIDE_LENGTH_M, layout.sides[-1] - at.SIDE_LENGTH_M)
    return [*meshes, *surfaces, patches([rectangle(_LENGTH, across)], at.ROAD_Y, _ASPHALT)]
