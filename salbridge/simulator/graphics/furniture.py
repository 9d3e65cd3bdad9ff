"""Trees, lamps, signs, traffic lights and the bus stop. Each stands on the origin, and faces +Z."""

from dataclasses import replace

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Thing
from salbridge.simulator.graphics.meshes import SQUARE, Finish, Material, Mesh, ball, box, circle, panel, placed, rod
from salbridge.simulator.graphics.tiles import Tile
from salbridge.simulator.street.signals import DISPLAY_SIZE, DRIVERS_SIZE

SIGN_Y = 2.6
_STEEL, _IRON = Material((0.58, 0.6, 0.62), Label.POLE), Material((0.2, 0.24, 0.24), Label.POLE)
_RED, _AMBER, _GREEN = (1.0, 0.13, 0.08), (1.0, 0.7, 0.05), (0.1, 1.0, 0.5)
_SIGN_SHAPES = {
    Tile.ZEBRA_SIGN: SQUARE,
    Tile.PARKING_SIGN: SQUARE * 0.8,
    Tile.GIVE_WAY_SIGN: np.array([(0, -0.86), (1, 0.86), (-1, 0.86)]),
    Tile.PRIORITY_SIGN: circle(4),
}
_LIGHTS = {"red": 1, "amber": 2, "red_amber": 3, "green": 4}
_DIGITS = dict(zip("0123456789 ", (63, 6, 91, 79, 102, 109, 125, 7, 127, 111, 0), strict=True))
_SEGMENTS = ((0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1), (0, 0))  # clockwise from the top, then the middle


def tree(rng: np.random.Generator) -> Mesh:
    trunk = rod((0, 0, 0), (0, 4.2, 0), 0.17, Material((0.36, 0.28, 0.2), Label.VEGETATION), 5, 0.7)
    crown = [((x, rng.uniform(4.3, 4.9), z), 1.35) for x, z in circle(3, rng.uniform(0, 6)) * 0.85]
    leaves = [Material((0.42, rng.uniform(0.62, 0.78), 0.26), Label.VEGETATION, Tile.LEAVES, 3.0) for _ in range(4)]
    balls = [ball(*each, green, 6) for each, green in zip([*crown, ((0, 5.7, 0), 1.5)], leaves, strict=True)]
    return np.concatenate([trunk, *balls])


def street_lamp() -> Mesh:
    arm = [rod((0, 0, 0), (0, 6.6, 0), 0.08, _IRON, 5, 0.6), rod((0, 6.55, 0), (0, 7.0, 1.4), 0.04, _IRON)]
    return np.concatenate([*arm, box((-0.15, 0.15), (6.92, 7.06), (1.3, 2.0), _STEEL)])


def sign(tile: Tile, *, both_sides: bool = False, y: float = SIGN_Y) -> Mesh:
    shape, face = _SIGN_SHAPES.get(tile, circle(16)), Material((1, 1, 1), Label.TRAFFIC_SIGN, tile)
    scale = np.abs(shape).max()
    front, back = (
        panel((0, y, 0.045), (0.38 * scale,) * 2, material, shape / scale)
        for material in (face, face if both_sides else Material(_STEEL.colour, Label.TRAFFIC_SIGN))
    )
    return np.concatenate([rod((0, 0, 0), (0, y + 0.2, 0), 0.04, _STEEL), front, placed([back], yaw=np.pi)])


def shelter() -> Mesh:
    wood, glass = Material((0.55, 0.38, 0.22), Label.STATIC), Material((0.55, 0.68, 0.72), Label.STATIC)
    frame = replace(_IRON, label=Label.STATIC)
    return np.concatenate(
        [
            *(rod((x, 0, -0.45), (x, 2.3, -0.45), 0.05, frame) for x in (-1.3, 1.3)),
            box((-1.45, 1.45), (2.3, 2.4), (-0.55, 0.6), frame),
            box((-1.25, 1.25), (0.7, 2.1), (-0.47, -0.44), glass),
            box((-1.0, 1.0), (0.42, 0.48), (-0.42, -0.02), wood),
        ]
    )


def switched(thing: Thing) -> Mesh:
    """A traffic light or the display, on its pole. Its lamps follow `lit_lamps`."""
    assert thing.size
    (width, height, depth), y = np.divide(thing.size, 2), thing.position[1]
    case = Material((0.1, 0.11, 0.11), Label(thing.label))
    meshes = [
        box((-width, width), (y - height, y + height), (-depth, depth), case),
        rod((0, 0, 0), (0, y - height, 0), 0.055, _STEEL, 5),
    ]

    def lamp(bit: int, colour: tuple[float, float, float], tile: Tile = Tile.PLAIN) -> Material:
        return replace(case, colour=colour, tile=tile, finish=Finish.LAMP + bit)

    z = depth + 0.01
    if thing.size == DISPLAY_SIZE:
        for place, x in enumerate((-0.68, -0.28, 0.28, 0.68)):
            for bit, (across, up) in enumerate(_SEGMENTS, 7 * place):
                half = (0.032, 0.13) if across else (0.1, 0.032)
                meshes.append(panel((x + 0.125 * across, y + 0.14 * up, z), half, lamp(bit, _AMBER)))
        colon = replace(case, colour=_AMBER, finish=Finish.GLOWING)
        meshes += [panel((0, y + up, z), (0.03, 0.03), colon) for up in (-0.12, 0.12)]
    elif thing.size == DRIVERS_SIZE:
        lamps = enumerate((_RED, _AMBER, _GREEN))
        meshes += [panel((0, y + 0.33 * (1 - n), z), (0.14, 0.14), lamp(n, colour), circle()) for n, colour in lamps]
    else:
        figures = ((0.17, lamp(0, _RED, Tile.STANDING)), (-0.17, lamp(2, _GREEN, Tile.WALKING)))
        meshes += [panel((0, y + up, z), (0.16, 0.16), figure, circle()) for up, figure in figures]
    return np.concatenate(meshes)


def lit_lamps(state: str) -> int:
    digits = state.replace(":", "").rjust(4)
    return _LIGHTS.get(state) or sum(_DIGITS.get(digit, 0) << 7 * place for place, digit in enumerate(digits[-4:]))


def beacon() -> Mesh:
    """Marks the goal: a ring on the ground, and an arrow above it."""
    green = Material((0.1, 1.0, 0.35), Label.UNLABELED, finish=Finish.GLOWING)
    ring = [(x, 0.05, z) for x, z in circle(20).tolist()]
    parts = [rod(a, b, 0.07, green) for a, b in zip(ring, ring[1:] + ring[:1], strict=True)]
    return np.concatenate(
        [*parts, rod((0, 1.3, 0), (0, 0.2, 0), 0.6, green, 10, 0), rod((0, 1.3, 0), (0, 2.4, 0), 0.22, green, 10)]
    )
