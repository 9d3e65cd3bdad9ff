"""What a pedestrian believes of the vehicles that they have attended to."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from salbridge.attention.crossing import MOVING_M_S, size_of
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import yaw_of
from salbridge.bridge.messages import Thing, Vec3
from salbridge.pedestrians.behaviour import Behaviour

_USUAL_M_S, _USUAL_BICYCLE_M_S = 13.3, 4.5
_SPEED_PLAIN_M = 15.0  # nearer than this, a vehicle moves across the view, and its speed is easy to see
_STALE_S, _NEAR_M = 0.9, 25.0
_GLANCE_SHARE = 0.3  # of the error that is new with each look; the rest sticks to the vehicle


class Belief(NamedTuple):
    seen_s: float
    position: Vec3
    heading: tuple[float, float]
    speed: float
    size: Vec3

    def at(self, time_s: float) -> Vec3:
        """Unwatched, it is taken to keep its speed and heading."""
        (x, y, z), gone_m = self.position, self.speed * (time_s - self.seen_s)
        return x + self.heading[0] * gone_m, y, z + self.heading[1] * gone_m


class Beliefs:
    def __init__(self, behaviour: Behaviour, rng: np.random.Generator) -> None:
        self._behaviour, self._rng = behaviour, rng
        self.vehicles: dict[int, Belief] = {}
        self._errors: dict[int, float] = {}

    def forget(self, time_s: float) -> None:
        for instance in [i for i, belief in self.vehicles.items() if time_s - belief.seen_s > self._behaviour.memory_s]:
            del self.vehicles[instance], self._errors[instance]

    def stalest_near(self, time_s: float, eyes: Vec3) -> Belief | None:
        """Of those close by that have not passed, the one that has gone unwatched for longest, if for a while."""

        def matters(belief: Belief) -> bool:
            (x, _, z), (forth_x, forth_z) = belief.at(time_s), belief.heading
            coming = (eyes[0] - x) * forth_x + (eyes[2] - z) * forth_z > 0
            return coming and time_s - belief.seen_s > _STALE_S and math.hypot(eyes[0] - x, eyes[2] - z) < _NEAR_M

        return min(filter(matters, self.vehicles.values()), key=lambda belief: belief.seen_s, default=None)

    def notice(self, time_s: float, eyes: Vec3, vehicles: Iterable[Thing]) -> None:
        for thing in vehicles:
            lasting, fresh = self._rng.normal(0, self._behaviour.distance_error, 2).tolist()
            error = self._errors.setdefault(thing.instance, lasting) * math.sqrt(1 - _GLANCE_SHARE**2)
            self.vehicles[thing.instance] = self._perceive(time_s, eyes, thing, error + fresh * _GLANCE_SHARE)

    def _perceive(self, time_s: float, eyes: Vec3, thing: Thing, error: float) -> Belief:
        """Its lane is seen rightly, and its distance with an error.

        Far away it seems nearer to the usual speed than it is, so a fast one seems to leave more time than it does.
        """
        (x, y, z), (speed_x, _, speed_z) = thing.position, thing.velocity or (0.0, 0.0, 0.0)
        speed, yaw = math.hypot(speed_x, speed_z), yaw_of(thing.orientation)
        heading = (speed_x / speed, speed_z / speed) if speed > MOVING_M_S else (-math.sin(yaw), -math.cos(yaw))
        away_m = (eyes[0] - x) * heading[0] + (eyes[2] - z) * heading[1]
        far = away_m**2 / (away_m**2 + _SPEED_PLAIN_M**2)
        if speed > MOVING_M_S:
            usual = _USUAL_BICYCLE_M_S if thing.label == Label.BICYCLE else _USUAL_M_S
            speed *= (usual / speed) ** (self._behaviour.speed_blindness * far)
        off_m = away_m * math.expm1(error * far)
        return Belief(time_s, (x - heading[0] * off_m, y, z - heading[1] * off_m), heading, speed, size_of(thing))
