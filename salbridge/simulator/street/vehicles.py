"""A vehicle and its driver, who follows the Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles
from salbridge.bridge.messages import Thing, Vec3
from salbridge.simulator.street.layout import CROSSING_HALF_M, ROAD_Y, Band
from salbridge.simulator.street.routes import Route

SIZES: dict[Label, Vec3] = {
    Label.CAR: (1.8, 1.45, 4.4),
    Label.TRUCK: (2.0, 2.4, 5.4),
    Label.BICYCLE: (0.6, 1.75, 1.8),
    Label.PERSON: (0.5, 1.72, 0.3),
}
STANDING_GAP_M = 2.0
KERB_M = 1.5
"""Somebody this near to the road may want to cross."""
_ACCELERATION, _COMFORTABLE_BRAKING, _AMBER_BRAKING, HARDEST_BRAKING = 1.8, 2.5, 3.5, 8.0
_TIME_GAP_S, _REACTION_S, _PATIENCE_S = 1.2, 0.8, 12.0
_TURNING_M_S = 5.0

Obstacle = tuple[float, float]  # the place of its near end on the route, and its speed


class Person(NamedTuple):
    """The participant or a simulated pedestrian, as drivers see them."""

    x: float
    z: float
    speed_z: float = 0.0


@dataclass(eq=False)
class Vehicle:
    instance: int
    label: Label
    lane: Band
    """Where it passes the crossing."""
    route: Route
    front_m: float
    """Along its route, from the middle of the crossing."""
    speed: float
    wanted_speed: float
    yields: bool
    stopping: bool = False
    """For a person or a light."""
    _courtesy_s: float = 0.0
    _alarmed_s: float = 0.0
    _held: bool = False

    @property
    def rear_m(self) -> float:
        return self.front_m - SIZES[self.label][2]

    @property
    def _reach_m(self) -> float:
        return SIZES[self.label][0] / 2 + 0.7

    @property
    def turning(self) -> bool:
        """It comes from a side street, and is not yet straight."""
        return len(self.route.marks_m) > 2 and self.rear_m < self.route.marks_m[-2]

    def _pose(self) -> tuple[Vec3, float]:
        _, height, length = SIZES[self.label]
        x, z, yaw = self.route.pose(self.front_m - length / 2, length * 0.3)
        return (x, ROAD_Y + height / 2, z), yaw

    @property
    def position(self) -> Vec3:
        return self._pose()[0]

    @property
    def thing(self) -> Thing:
        position, yaw = self._pose()
        velocity = -math.sin(yaw) * self.speed, 0.0, -math.cos(yaw) * self.speed
        return Thing(self.instance, int(self.label), position, from_angles(yaw), SIZES[self.label], velocity)

    def can_stop(self, line_m: float, braking: float = _COMFORTABLE_BRAKING) -> bool:
        return self.speed**2 < 2 * braking * (line_m - self.front_m)

    def heed_light(self, state: str, line_m: float) -> list[Obstacle]:
        self._held = state != "green" and (self._held or self.can_stop(line_m, _AMBER_BRAKING))
        return [(line_m + STANDING_GAP_M - 0.6, 0.0)] * self._held

    def heed_people(self, seconds: float, people: Sequence[Person], way: Band, crossing: str) -> list[Obstacle]:
        """Stop out of courtesy for somebody at the kerb, and after a moment's delay for somebody in the way."""
        waiting = [person for person in people if self._wants_over(person, way)]
        lines_m = [line_m for person in waiting if (line_m := self._courtesy_line(person, way, crossing)) is not None]
        self._courtesy_s = self._courtesy_s + seconds if lines_m else self._courtesy_s * bool(waiting)
        exposed = people if self.turning else [person for person in people if way.holds(person.z)]
        dangers_m = [danger_m for person in exposed if (danger_m := self._danger(person, way)) is not None]
        self._alarmed_s = self._alarmed_s + seconds if dangers_m else 0
        if dangers_m and (self._alarmed_s > _REACTION_S or self.speed < 1):
            lines_m.append(min(dangers_m) - 0.3)
        return [(min(lines_m), 0.0)] if lines_m else []

    def _nearing(self, person: Person) -> float:
        return person.speed_z if self.lane.z >= person.z else -person.speed_z

    def _wants_over(self, person: Person, way: Band) -> bool:
        if abs(person.x) >= 6 or not way.holds(person.z, KERB_M):
            return False
        return self._nearing(person) > -0.3 or abs(person.z - self.lane.z) < self._reach_m + 0.5

    def _courtesy_line(self, person: Person, way: Band, crossing: str) -> float | None:
        line_m = min(-CROSSING_HALF_M, self.lane.direction * person.x - 0.5)
        if crossing == "zebra" and way.holds(person.z):
            polite = self._courtesy_s > 0 or self.can_stop(line_m, HARDEST_BRAKING)
        else:
            willing = self.yields and crossing != "lights" and (self._courtesy_s < _PATIENCE_S or way.holds(person.z))
            polite = willing and (self._courtesy_s > 0 or self.can_stop(line_m))
        return line_m if polite and self.front_m < line_m + 0.5 else None

    def _danger(self, person: Person, way: Band) -> float | None:
        if self.turning:
            for ahead_m in (self.front_m + metres for metres in range(16)):
                if math.dist(self.route.at(ahead_m), person[:2]) < self._reach_m:
                    return ahead_m
        person_m = self.lane.direction * person.x
        if self.front_m - 1 < person_m and way.holds(person.z):
            short_m, nearing = abs(person.z - self.lane.z) - self._reach_m, self._nearing(person)
            passed_s = (person_m - self.rear_m) / max(self.speed, 0.1)
            if short_m < 0 or (nearing > 0.3 and short_m / nearing < passed_s + 0.3):
                return person_m
        return None

    def drive(self, seconds: float, obstacles: list[Obstacle]) -> None:
        speed, wanted, crowding = self.speed, self.wanted_speed, 0.0
        if self.turning:
            before_m = max(0.0, self.route.marks_m[1] - self.front_m)
            wanted = min(wanted, math.sqrt(_TURNING_M_S**2 + 2 * before_m))
        for place_m, other_speed in obstacles:
            closing_m = speed * (speed - other_speed) / (2 * math.sqrt(_ACCELERATION * _COMFORTABLE_BRAKING))
            wanted_m = STANDING_GAP_M + max(0.0, speed * _TIME_GAP_S + closing_m)
            crowding = max(crowding, (wanted_m / max(place_m - self.front_m, 0.1)) ** 2)
        acceleration = max(-HARDEST_BRAKING, _ACCELERATION * (1 - (speed / wanted) ** 4 - crowding))
        self.speed = max(0.0, speed + acceleration * seconds)
        self.front_m += self.speed * seconds
