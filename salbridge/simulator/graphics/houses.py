"""Town houses, and the gates that close the streets. Each is built along +X, with its front at z = 0 facing +Z."""

from dataclasses import replace

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.simulator.graphics.meshes import Finish, Material, Mesh, box, circle, hull, panel, placed, prism
from salbridge.simulator.graphics.tiles import SHOPS, Tile

DEPTH_M = 9.0
_BAY_M, _STOREY_M, _GROUND_FLOOR_M = 2.8, 3.0, 3.4
_PLASTERS = [
    *((0.95, 0.84, 0.58), (0.9, 0.68, 0.58), (0.94, 0.92, 0.86), (0.7, 0.8, 0.84)),
    *((0.72, 0.42, 0.34), (0.78, 0.84, 0.68), (0.93, 0.76, 0.48), (0.84, 0.8, 0.76)),
]
_ROOFS = [(0.72, 0.33, 0.22), (0.6, 0.28, 0.2), (0.32, 0.33, 0.37)]
_SHOP_COLOURS = [(0.6, 0.12, 0.12), (0.12, 0.36, 0.24), (0.14, 0.24, 0.46), (0.4, 0.24, 0.14)]


def _front(width: float, storeys: int, wall: Material, ground_floor: list[Tile]) -> list[Mesh]:
    bays, upper_m = len(ground_floor), storeys * _STOREY_M
    meshes = [
        panel((width / 2, _GROUND_FLOOR_M + upper_m / 2, 0), (width / 2, upper_m / 2), wall, part=(0, 0, bays, storeys))
    ]
    for bay, tile in enumerate(ground_floor):
        half = width / bays / 2, _GROUND_FLOOR_M / 2
        meshes.append(panel(((2 * bay + 1) * half[0], half[1], 0), half, replace(wall, tile=tile)))
    return meshes


def _shop(left: float, right: float, rng: np.random.Generator) -> list[Mesh]:
    name, colour = int(rng.integers(len(SHOPS))), _SHOP_COLOURS[rng.integers(len(_SHOP_COLOURS))]
    board, rows = Material(colour, Label.BUILDING, Tile.NAMES), np.array([name + 0.04, name + 0.96]) / len(SHOPS)
    awning = Material(colour, Label.BUILDING, Tile.AWNING, 0.6)
    return [
        panel(
            ((left + right) / 2, 3.35, 0.06), (min(2.0, (right - left) / 2), 0.33), board, part=(0, rows[0], 1, rows[1])
        ),
        prism([(0, 2.95), (0, 2.85), (1.1, 2.35), (1.1, 2.55)], left + 0.1, right - 0.1, awning),
    ]


def _house(width: float, rng: np.random.Generator, corner: bool) -> list[Mesh]:
    style = Tile(rng.choice([Tile.WINDOW, Tile.SHUTTERS, Tile.TIMBER], p=[0.5, 0.28, 0.22]))
    colour = _PLASTERS[2 if style == Tile.TIMBER else rng.integers(len(_PLASTERS))]
    wall, plain = Material(colour, Label.BUILDING, style), Material(colour, Label.BUILDING)
    tiles = Material(_ROOFS[rng.integers(len(_ROOFS))], Label.BUILDING, Tile.ROOF, 4.0)
    storeys, bays = int(rng.integers(1, 3)) + (style == Tile.WINDOW), max(1, round(width / _BAY_M))
    height, has_shop = _GROUND_FLOOR_M + storeys * _STOREY_M, bays > 2 and rng.random() < 0.55
    low = Tile.SHOP if has_shop else Tile.SHUTTERS if style == Tile.TIMBER else style
    meshes = _front(width, storeys, wall, [Tile.DOOR] + [low] * (bays - 1))
    meshes += _shop(width / bays, width, rng) if has_shop else []
    blind = panel((DEPTH_M / 2, height / 2, 0), (DEPTH_M / 2, height / 2), plain)
    ends = _front(DEPTH_M, storeys, wall, [style] * 3) if corner else [blind]
    meshes += [placed(ends, (0, 0, -DEPTH_M), -np.pi / 2), placed(ends, (width, 0, 0), np.pi / 2)]

    if width < 10 and style != Tile.WINDOW:  # its gable faces the street
        half, rise = width / 2, width * 0.6
        gable = panel(
            (half, height + rise / 2, 0),
            (half, rise / 2),
            wall,
            np.array([(-1, -1), (1, -1), (0, 1)]),
            (0, -rise / _STOREY_M, bays, 0),
        )
        slopes = [
            [(edge, height - 0.1), (edge, height + 0.2), (half, height + rise + 0.3), (half, height + rise)]
            for edge in (0, width)
        ]
        return [*meshes, gable, placed([prism(slope, -0.35, DEPTH_M, tiles) for slope in slopes], yaw=np.pi / 2)]
    meshes.append(prism([(0.45, height), (-DEPTH_M, height), (-DEPTH_M / 2, height + 5.2)], 0, width, tiles))
    meshes.append(box((0, width), (height - 0.3, height), (0, 0.3), Material((0.9, 0.88, 0.82), Label.BUILDING)))
    meshes.append(box((1, 1.7), (height + 3, height + 6), (-4.2, -3.6), Material((0.55, 0.33, 0.27), Label.BUILDING)))
    for x in np.arange(1, bays, 2) * width / bays:
        dormer = [
            (x + dx, height + dy, -0.45) for dx, dy in ((-0.7, 0.8), (0.7, 0.8), (0.7, 2.3), (0, 2.9), (-0.7, 2.3))
        ]
        meshes.append(hull([dormer, np.add(dormer, (0, 0, -2))], plain))
        pane = replace(wall, tile=Tile.WINDOW)
        meshes.append(panel((x, height + 1.65, -0.42), (0.5, 0.6), pane, part=(0.3, 0.17, 0.7, 0.74)))
    return meshes


def terrace(length: float, rng: np.random.Generator) -> tuple[list[Mesh], list[float]]:
    """A row of houses, and the x of their doors."""
    widths = rng.uniform(7.5, 14.5, max(1, round(length / 11)))
    widths *= length / widths.sum()
    lefts = (widths.cumsum() - widths).tolist()
    houses = [
        placed(_house(width, rng, corner=index in (0, len(lefts) - 1)), (left, 0, 0))
        for index, (left, width) in enumerate(zip(lefts, widths.tolist(), strict=True))
    ]
    return houses, [left + _BAY_M / 2 for left in lefts]


def gate(width: float) -> Mesh:
    """Centred on x = 0. Traffic comes and goes through its dark arch."""
    stone, half = Material((0.8, 0.72, 0.6), Label.BUILDING, Tile.PAVING, 6.0), width / 2
    arch = np.vstack([[(-1, -1), (1, -1)], circle(16)[:9] * (1, 0.7) + (0, 0.3)])
    eaves = [(x, 21, z) for x, z in ((-4.4, 0.9), (4.4, 0.9), (4.4, -7.4), (-4.4, -7.4))]
    return np.concatenate(
        [
            box((-half - 2, half + 2), (-1, 10), (-8, 0), stone),
            box((-4, 4), (8, 21), (-7, 0.5), stone),
            hull([eaves, [(0, 31, -3.25)] * 4], Material(_ROOFS[0], Label.BUILDING, Tile.ROOF, 4.0)),
            panel((0, 17, 0.9), (2, 2), Material((1, 1, 1), Label.BUILDING, Tile.CLOCK), circle()),
            panel(
                (0, 3.3, 0.4),
                (half - 0.3, 3.5),
                Material((0.07, 0.07, 0.08), Label.BUILDING, finish=Finish.GLOWING),
                arch,
            ),
        ]
    )
