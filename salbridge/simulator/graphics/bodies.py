"""Cars, vans, cyclists and people. Each is centred on the origin, and faces -Z."""

from functools import cache

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Thing, Vec3
from salbridge.simulator.graphics.meshes import (
    Finish,
    Material,
    Mesh,
    ball,
    box,
    circle,
    hull,
    panel,
    placed,
    prism,
    rod,
    swinging,
)
from salbridge.simulator.graphics.tiles import Tile
from salbridge.simulator.street.vehicles import SIZES

_WHITE, _RUBBER, _SKIN = (0.82, 0.82, 0.82), (0.08, 0.08, 0.08), (0.88, 0.68, 0.55)
_PAINTS = [
    *((0.75, 0.1, 0.1), (0.12, 0.26, 0.6), _WHITE, (0.16, 0.16, 0.18), (0.64, 0.66, 0.69)),
    *((0.15, 0.42, 0.32), (0.4, 0.42, 0.45), (0.92, 0.72, 0.15), (0.45, 0.62, 0.78)),
]


def paint(thing: Thing, seed: int) -> Vec3:
    """It follows from the id, so that a recorded world can be drawn again."""
    mixed = (thing.instance * 2654435761 + seed * 40503) % 2**32 // 2**12
    return _WHITE if thing.label == Label.TRUCK and mixed % 5 > 1 else _PAINTS[mixed % len(_PAINTS)]


def _motor_vehicle(label: Label) -> list[Mesh]:
    width, height, length = SIZES[label]
    x, z, van = width / 2 - 0.02, length / 2, label == Label.TRUCK
    coat, glass = Material(_WHITE, label, finish=Finish.PAINT), Material((0.16, 0.22, 0.29), label)
    dark = Material(_RUBBER, label)
    waist, top = 1.25 if van else 0.92, height - 0.05 - 0.3 * van
    screen, roof, rear, boot = (
        (-z + 0.75, -z + 1.35, -z + 2.2, -z + 2.2) if van else (-z + 1.1, -z + 1.9, z - 0.85, z - 0.2)
    )

    def ring(half: float, y: float, front: float, back: float) -> list[Vec3]:
        return [(-half, y, front), (half, y, front), (half, y, back), (-half, y, back)]

    side = [(-z + 0.05, 0.3), (z - 0.05, 0.3), (z - 0.02, 0.55), (z - 0.02, waist - 0.05), (z - 0.15, waist)]
    side += [(screen, waist), (-z + 0.2, waist - 0.14), (-z + 0.02, waist - 0.26), (-z + 0.02, 0.5)]
    low, high = ring(x - 0.04, waist, screen, boot), ring(x - (0.1 if van else 0.22), top, roof, rear)
    meshes = [
        prism(side, -x, x, coat),
        box((-x + 0.03, x - 0.03), (0.2, 0.42), (-z, z), dark),
        hull([low, high], glass, lids=False),
        hull([high, ring(x - 0.28, height, roof + 0.3, rear - 0.15 * (not van))], coat),
        *(rod(a, b, 0.055, coat) for a, b in zip(low, high, strict=True)),
    ]
    if van:
        meshes.append(hull([ring(x, waist, rear, z - 0.02), ring(x - 0.1, height, rear, z - 0.06)], coat))
    for way in (-1, 1):
        meshes += [] if van else [rod((way * (x - 0.04), waist, 0.35), (way * (x - 0.22), top, 0.4), 0.06, coat)]
        for axle in (-z + 0.85, z - 0.9):
            meshes.append(prism(circle(10) * 0.34 + (axle, 0.33), way * (x - 0.24), way * (x + 0.01), dark))
            hub = panel((0, 0, 0), (0.21, 0.21), Material((0.75, 0.76, 0.78), label), circle(8))
            meshes.append(placed([hub], (way * (x + 0.02), 0.33, axle), way * np.pi / 2))
    for yaw, colour, y in ((np.pi, (1.0, 1.0, 0.88), waist - 0.34), (0.0, (0.8, 0.05, 0.05), waist - 0.18)):
        lamp = Material(colour, label, finish=Finish.GLOWING)
        face = [panel((way * (x - 0.27), y, z - 0.005), (0.22, 0.07), lamp) for way in (-1, 1)]
        face.append(panel((0, 0.45, z + 0.005), (0.26, 0.06), Material(_WHITE, label, Tile.PLATE)))
        face += [panel((0, y, z - 0.005), (0.36, 0.06), dark)] * bool(yaw)
        meshes.append(placed(face, yaw=yaw))
    return meshes


def _upper_body(label: Label, hip: Vec3, neck: Vec3) -> list[Mesh]:
    head = np.add(neck, (0, 0.13, -0.01))
    oval = np.insert(circle(6), 1, 0, axis=1)
    return [
        hull(
            [oval * (0.19, 0, 0.13) + hip, oval * (0.23, 0, 0.14) + neck - (0, 0.07, 0), oval * 0.07 + neck],
            Material(_WHITE, label, finish=Finish.PAINT),
        ),
        ball(head, (0.095, 0.12, 0.105), Material(_SKIN, label), 6),
        ball(head + np.array([0, 0.035, 0.02]), 0.105, Material((0.28, 0.19, 0.12), label), 6),
    ]


def _person() -> list[Mesh]:
    label = Label.PERSON
    jeans, coat = Material((0.18, 0.22, 0.33), label), Material(_WHITE, label, finish=Finish.PAINT)
    meshes = _upper_body(label, (0, 0.84, 0), (0, 1.46, 0))
    for way in (-1, 1):
        leg = rod((way * 0.09, 0.88, 0), (way * 0.09, 0.05, 0), 0.098, jeans, 5, 0.65)
        shoe = box((way * 0.04, way * 0.14), (0, 0.08), (-0.17, 0.07), Material(_RUBBER, label))
        arm = rod((way * 0.23, 1.4, 0), (way * 0.27, 0.88, 0), 0.06, coat, 4, 0.8)
        hand = rod((way * 0.27, 0.88, 0), (way * 0.27, 0.76, 0), 0.045, Material(_SKIN, label), 4, 0.6)
        meshes += [swinging(limb, 0.88, 0.36 * way) for limb in (leg, shoe)]
        meshes += [swinging(limb, 1.4, -0.3 * way) for limb in (arm, hand)]
    return meshes


def _cyclist() -> list[Mesh]:
    steel, tyre = Material((0.5, 0.12, 0.1), Label.BICYCLE), Material(_RUBBER, Label.BICYCLE)
    jeans, coat = Material((0.18, 0.22, 0.33), Label.RIDER), Material(_WHITE, Label.RIDER, finish=Finish.PAINT)
    rear, front, crank, seat, stem = (0, 0.35, 0.55), (0, 0.35, -0.55), (0, 0.3, 0.1), (0, 0.92, 0.27), (0, 1.03, -0.35)
    bars = ((rear, crank), (rear, seat), (crank, seat), (crank, stem), (seat, stem), (stem, front))
    meshes = [rod(a, b, 0.025, steel, 3) for a, b in (*bars, ((-0.28, 1.04, -0.35), (0.28, 1.04, -0.35)))]
    for _, y, z in (rear, front):
        rim = [(0.0, y + up, z + along) for along, up in (circle(10) * 0.33).tolist()]
        meshes += [rod(a, b, 0.032, tyre, 3) for a, b in zip(rim, rim[1:] + rim[:1], strict=True)]
    meshes += _upper_body(Label.RIDER, (0, 0.95, 0.25), (0, 1.49, 0.02))
    for way in (-1, 1):
        knee = (way * 0.14, 0.72, -0.08)
        legs = rod((way * 0.1, 0.98, 0.25), knee, 0.085, jeans), rod(knee, (way * 0.14, 0.28, 0.1), 0.065, jeans)
        meshes += [swinging(leg, 0.98, 0.22 * way) for leg in legs]
        meshes.append(rod((way * 0.22, 1.42, 0.03), (way * 0.26, 1.06, -0.35), 0.05, coat))
    return meshes


@cache
def body(label: Label) -> Mesh:
    meshes = _person() if label == Label.PERSON else _cyclist() if label == Label.BICYCLE else _motor_vehicle(label)
    return placed(meshes, (0, -SIZES[label][1] / 2, 0))
