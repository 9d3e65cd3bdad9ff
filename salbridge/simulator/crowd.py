"""The bodies of simulated pedestrians. They have no will of their own: `Steering` moves them, as in any engine."""

import math
from dataclasses import dataclass

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles, to_angles, wrapped
from salbridge.bridge.messages import CONTEXTS, Context, Quat, Steering, Thing, Vec3
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.vehicles import SIZES, Person
from salbridge.simulator.street.world import Street

FIRST_FIGURE, MOST_FIGURES = 400, 256  # instance ids between the scenery's and the passers-by's
CROWN_M = 0.11  # above the eyes
FACING_M_S = 0.4  # above this, a body faces the way that it goes
GOAL_M = 1.0
_LAPSE_S, _LAG_S = 1.5, 0.18
_FASTEST_M_S, _HEAD_PER_S, _BODY_PER_S = 6.0, math.radians(400), math.radians(240)
_SPREAD_M = 16.0


def _toward(angle: float, wanted: float, most: float) -> float:
    return wrapped(angle + min(max(wrapped(wanted - angle), -most), most))


@dataclass(eq=False)
class Figure:
    instance: int
    context: Context
    height_m: float
    start: at.Point
    end: at.Point

    def __post_init__(self) -> None:
        self.camera = f"pedestrian {self.instance - FIRST_FIGURE + 1}"
        (self.x, self.z), self.velocity = self.start, (0.0, 0.0)
        self.gaze: Vec3 | None = None
        self.yaw = self._head_yaw = 0.0 if self.end[1] < self.z else math.pi
        self._pitch = self._ground_y = self._steered_s = 0.0
        self._wanted_velocity, self._wanted_head = self.velocity, (self.yaw, 0.0)

    @property
    def eyes(self) -> Vec3:
        return self.x, self._ground_y + self.height_m - CROWN_M, self.z

    @property
    def head(self) -> Quat:
        return from_angles(self._head_yaw, self._pitch)

    @property
    def goal(self) -> Vec3:
        return self.end[0], 0.0, self.end[1]

    @property
    def arrived(self) -> bool:
        return math.dist((self.x, self.z), self.end) < GOAL_M

    @property
    def person(self) -> Person:
        return Person(self.x, self.z, self.velocity[1])

    @property
    def thing(self) -> Thing:
        (width, _, depth), (speed_x, speed_z) = SIZES[Label.PERSON], self.velocity
        position, size = (self.x, self._ground_y + self.height_m / 2, self.z), (width, self.height_m, depth)
        return Thing(self.instance, int(Label.PERSON), position, from_angles(self.yaw), size, (speed_x, 0.0, speed_z))

    def steer(self, steering: Steering) -> None:
        (x, _, z), (yaw, pitch, _) = steering.velocity, to_angles(steering.orientation).tolist()
        share = _FASTEST_M_S / max(math.hypot(x, z), _FASTEST_M_S)
        self._wanted_velocity, self._wanted_head = (x * share, z * share), (yaw, pitch)
        self.gaze, self._steered_s = steering.gaze, 0.0

    def step(self, seconds: float, street: Street) -> None:
        self._steered_s += seconds
        (wanted_x, wanted_z), share = self._wanted_velocity, 1 - math.exp(-seconds / _LAG_S)
        steered, (x, z) = self._steered_s < _LAPSE_S, self.velocity
        x, z = self.velocity = x + (wanted_x * steered - x) * share, z + (wanted_z * steered - z) * share
        if (speed := math.hypot(x, z)) > 1e-3:
            self.x, self.z = street.walkable(self.x + x * seconds, self.z + z * seconds)
            self._ground_y += (street.layout.ground_y(self.x, self.z) - self._ground_y) * share
        if speed > FACING_M_S:
            self.yaw = _toward(self.yaw, math.atan2(-x, -z), _BODY_PER_S * seconds)
        self._head_yaw = _toward(self._head_yaw, self._wanted_head[0], _HEAD_PER_S * seconds)
        self._pitch = _toward(self._pitch, self._wanted_head[1], _HEAD_PER_S * seconds)


def mixed_context(number: int, given: Context) -> Context:
    """Factors that are not given take turns, so that any four numbers in a row have all four contexts."""
    return CONTEXTS[number % len(CONTEXTS)].overridden(given)


def gather(street: Street, count: int, given: Context, *, from_the_start: bool) -> list[Figure]:
    """People on both pavements, each bound for the other. With `from_the_start` the first walks a participant's way."""
    layout, rng, figures = street.layout, np.random.default_rng([street.seed, 3]), []
    low, high = -_SPREAD_M, _SPREAD_M
    if (x := layout.junction_x) is not None:
        low, high = (x + 2 * at.SIDE_HALF_M + 1, high) if x < 0 else (low, x - 2 * at.SIDE_HALF_M - 1)
    for index in range(count):
        side, along = 1 if index // 4 % 2 == index % 2 else -1, rng.uniform(low, high)
        xs = along, min(max(along + rng.uniform(-4, 4), low), high)
        start, end = (
            street.walkable(x, layout.sides[way] + way * rng.uniform(1.2, 2.0 if abs(x) > 7 else 3.0))
            for x, way in zip(xs, (side, -side), strict=True)
        )
        start, end = (layout.start, layout.goal) if from_the_start and not index else (start, end)
        context = mixed_context(street.seed + index, given)
        figures.append(Figure(FIRST_FIGURE + index, context, rng.uniform(1.6, 1.9), start, end))
    return figures
