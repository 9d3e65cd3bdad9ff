"""Other pedestrians. They keep to the pavements, and go round the corner at a junction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles
from salbridge.bridge.messages import Thing, Vec3
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.routes import Route
from salbridge.simulator.street.vehicles import SIZES, Person

FIRST_PASSER = 800
_FROM_KERB_M = {1: 3.6, -1: 4.35}  # for each direction, so that they never meet


@dataclass
class Passer:
    instance: int
    route: Route
    place_m: float
    pace: float
    height_m: float
    speed: float = 0.0

    @property
    def position(self) -> Vec3:
        x, z, _ = self.route.pose(self.place_m, 0.3)
        return x, self.height_m / 2, z

    @property
    def thing(self) -> Thing:
        x, z, yaw = self.route.pose(self.place_m, 0.3)
        (width, _, depth), velocity = (
            SIZES[Label.PERSON],
            (-math.sin(yaw) * self.speed, 0.0, -math.cos(yaw) * self.speed),
        )
        position, size = (x, self.height_m / 2, z), (width, self.height_m, depth)
        return Thing(self.instance, int(Label.PERSON), position, from_angles(yaw), size, velocity)


def _routes(layout: at.Layout) -> list[Route]:
    routes, end_m = [], at.HALF_LENGTH_M + 1
    for side, kerb_z in layout.sides.items():
        for way, off_m in _FROM_KERB_M.items():
            z = kerb_z + side * off_m
            if layout.junction_x is None:
                routes.append(Route([(-way * end_m, z), (way * end_m, z)]))
                continue
            for block in (-1, 1):
                x = layout.junction_x + block * (at.SIDE_HALF_M + off_m - 1.7)
                start, end = [(block * end_m, z), (x, kerb_z + side * (at.SIDE_LENGTH_M + 1))][::way]
                routes.append(Route.round_corner(start, (x, z), end, 0.8))
    return routes


class Passers:
    def __init__(self, layout: at.Layout, rng: np.random.Generator) -> None:
        routes, count = _routes(layout), layout.scenario.passers_by
        self._files: list[list[Passer]] = [[] for _ in routes]
        for index in range(count):
            route, file = routes[index % len(routes)], self._files[index % len(routes)]
            marks = np.arange(route.marks_m[0], route.marks_m[-1], 4.0)
            near_m = min(marks, key=lambda metres: math.hypot(*route.at(metres)))
            # More start before the crossing than after it, so that they pass it during a trial.
            place_m = file[-1].place_m - rng.uniform(3, 40) if file else near_m + rng.uniform(-25, 15)
            file.append(
                Passer(FIRST_PASSER + index, route, float(place_m), rng.uniform(1.0, 1.5), rng.uniform(1.55, 1.9))
            )

    @property
    def all(self) -> list[Passer]:
        return [passer for file in self._files for passer in file]

    def step(self, seconds: float, people: Sequence[Person]) -> None:
        for file in self._files:
            limit_m = math.inf
            for passer in file:
                x, z = passer.route.at(passer.place_m + 0.9)
                blocked = any(abs(z - p.z) < 0.6 and math.hypot(x - p.x, z - p.z) < 0.6 for p in people)
                wanted = 0.0 if blocked else min(passer.pace, max(0.0, limit_m - passer.place_m))
                passer.speed += (wanted - passer.speed) * min(1.0, 6 * seconds)
                passer.place_m += passer.speed * seconds
                limit_m = passer.place_m - 1.0
            if file and file[0].place_m > file[0].route.marks_m[-1]:
                file[0].place_m = min(file[0].route.marks_m[0], file[-1].place_m - 3)
                file.append(file.pop(0))
