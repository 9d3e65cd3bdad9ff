"""Velocities, as along the way and to its left."""

import math
from collections.abc import Sequence

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Thing
from salbridge.pedestrians.mind.way import Point, Way

STOPPING_S = 0.7
"""To stop at a line, walk what is left of the way in this time."""
_ROOM_M = 0.8


def toward(along_m: float, left_m: float, pace: float) -> Point:
    share = min(1 / STOPPING_S, pace / max(math.hypot(along_m, left_m), 1e-9))
    return along_m * share, left_m * share


def among_people(velocity: Point, way: Way, place: Point, things: Sequence[Thing], kerb_m: float | None) -> Point:
    """Keep some room, and pass on the right. Nobody is pushed past their spot at a kerb, `kerb_m` ahead."""
    forth, aside = velocity
    for thing in (thing for thing in things if thing.label == Label.PERSON):
        along, left = way.local(*thing.position[::2])
        along, left = along - place[0], left - place[1]
        if 0.05 < (apart_m := math.hypot(along, left)) < 2 * _ROOM_M:
            push = max(1.5 * (1 - apart_m / _ROOM_M), 0) / apart_m
            in_the_way = velocity[0] > 0.3 and along > 0 and abs(left) < 0.5
            forth, aside = forth - along * push * (kerb_m is not None), aside - left * push
            aside += 0.4 * in_the_way * (1 if left < -0.1 else -1)
    forth = forth if kerb_m is None else min(forth, kerb_m / STOPPING_S)
    return forth, min(max(aside, -max(abs(velocity[1]), 0.8)), max(abs(velocity[1]), 0.8))
