"""A vehicle and its driver, who follows the Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000)."""

import math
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
_ACCELERATION, _COMFORTABLE_BRAKING, _AMBER_BRAKING, _HARDEST_BRAKING = 1.8, 2.5, 3.5, 8.0
_TIME_GAP_S, _REACTION_S, _PATIENCE_S = 1.2, 0.8, 12.0
_TURNING_M_S = 5.0

Obstacle = tuple[float, float]  # the place of its near end on the route, and its speed


class Person(NamedTuple):
    """The participant, as drivers see them."""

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

    def heed_person(self, seconds: float, person: Person, way: Band, crossing: str) -> list[Obstacle]:
        """Stop out of courtesy for somebody at the kerb, and after a moment's delay for somebody in the way."""
        lane, reach_m = self.lane, SIZES[self.label][0] / 2 + 0.7
        person_m, off_m = lane.direction * person.x, abs(person.z - lane.z)
        nearing = person.speed_z * math.copysign(1, lane.z - person.z)
        wants_over = way.holds(person.z, 1.5) and (nearing > -0.3 or off_m < reach_m + 0.5) and abs(person.x) < 6
        line_m = min(-CROSSING_HALF_M, person_m - 0.5)
        if crossing == "zebra" and wants_over and way.holds(person.z):
            polite = self._courtesy_s > 0 or self.can_stop(line_m, _HARDEST_BRAKING)
        else:
            willing = self.yields and crossing != "lights" and (self._courtesy_s < _PATIENCE_S or way.holds(person.z))
            polite = wants_over and willing and (self._courtesy_s > 0 or self.can_stop(line_m))
        polite &= self.front_m < line_m + 0.5
        self._courtesy_s = self._courtesy_s + seconds if polite else self._courtesy_s * wants_over

        danger_m = None
        if self.turning:
            ahead = (self.front_m + metres for metres in range(0, 16, 1))
            danger_m = next((m for m in ahead if math.dist(self.route.at(m), person[:2]) < reach_m), None)
        if danger_m is None and self.front_m - 1 < person_m and way.holds(person.z):
            passed_s = (person_m - self.rear_m) / max(self.speed, 0.1)
            if off_m < reach_m or (nearing > 0.3 and (off_m - reach_m) / nearing < passed_s + 0.3):
                danger_m = person_m
        self._alarmed_s = 0 if danger_m is None else self._alarmed_s + seconds
        alarmed = danger_m is not None and (self._alarmed_s > _REACTION_S or self.speed < 1)
        return [(line_m, 0.0)] * polite + ([(danger_m - 0.3, 0.0)] if danger_m is not None and alarmed else [])

    def drive(self, seconds: float, obstacles: list[Obstacle]) -> None:
        speed, wanted, crowding = self.speed, self.wanted_speed, 0.0
        if self.turning:
            before_m = max(0.0, self.route.marks_m[1] - self.front_m)
            wanted = min(wanted, math.sqrt(_TURNING_M_S**2 + 2 * before_m))
        for place_m, other_speed in obstacles:
            closing_m = speed * (speed - other_speed) / (2 * math.sqrt(_ACCELERATION * _COMFORTABLE_BRAKING))
            wanted_m = STANDING_GAP_M + max(0.0, speed * _TIME_GAP_S + closing_m)
            crowding = max(crowding, (wanted_m / max(place_m - self.front_m, 0.1)) ** 2)
        acceleration = max(-_HARDEST_BRAKING, _ACCELERATION * (1 - (speed / wanted) ** 4 - crowding))
        self.speed = max(0.0, speed + acceleration * seconds)
        self.front_m += self.speed * seconds
