"""Seeded traffic, following the Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles, quat
from salbridge.bridge.messages import Thing, Vec3
from salbridge.simulator import scenario as s
from salbridge.simulator.scenery import FIRST_VEHICLE, VEHICLE_SIZES

_COLOURS = [
    (0.75, 0.1, 0.1),
    (0.1, 0.25, 0.6),
    (0.9, 0.9, 0.9),
    (0.15, 0.15, 0.17),
    (0.6, 0.62, 0.65),
    (0.15, 0.4, 0.3),
]
_HEADINGS = {direction: quat(from_angles(-direction * math.pi / 2)) for direction in s.LANES}
_ACCELERATION, _COMFORTABLE_BRAKING, _HARDEST_BRAKING = 1.8, 2.5, 8.0
_STANDING_GAP_M, _TIME_GAP_S = 2.0, 1.2
_STOP_LINE_M = -s.ZEBRA_HALF_WIDTH_M


@dataclass
class Vehicle:
    instance: int
    label: Label
    colour: Vec3
    direction: int
    front_m: float
    """Along its direction, from the middle of the crossing."""
    speed: float
    wanted_speed: float
    yields: bool
    stopping: bool = False

    @property
    def rear_m(self) -> float:
        return self.front_m - VEHICLE_SIZES[self.label][2]

    @property
    def position(self) -> Vec3:
        middle_m = (self.front_m + self.rear_m) / 2
        return self.direction * middle_m, s.ROAD_Y + VEHICLE_SIZES[self.label][1] / 2, s.LANES[self.direction]

    @property
    def thing(self) -> Thing:
        size, velocity = VEHICLE_SIZES[self.label], (self.direction * self.speed, 0.0, 0.0)
        return Thing(self.instance, int(self.label), self.position, _HEADINGS[self.direction], size, velocity)


class Traffic:
    def __init__(self, scenario: s.Scenario, rng: np.random.Generator) -> None:
        self._scenario, self._rng = scenario, rng
        self._ids = itertools.cycle(range(FIRST_VEHICLE, 2**16))
        self._lanes: dict[int, list[Vehicle]] = {direction: [] for direction in s.LANES}
        self._due_s = dict.fromkeys(s.LANES, 0.0)
        for _ in range(400):  # fill the street before anybody looks
            self.step(0.1)

    @property
    def vehicles(self) -> list[Vehicle]:
        return [vehicle for lane in self._lanes.values() for vehicle in lane]

    def step(self, seconds: float, *, waiting: bool = False, crossing: bool = False) -> None:
        """Advance, given whether somebody is waiting at the kerb or is on the crossing."""
        for direction, lane in self._lanes.items():
            self._due_s[direction] -= seconds
            if self._due_s[direction] <= 0 and (not lane or lane[-1].rear_m > 20 - s.HALF_LENGTH_M):
                lane.append(self._new_vehicle(direction))
                self._due_s[direction] = self._rng.uniform(*self._scenario.headway_s)
            for ahead, vehicle in zip([None, *lane], lane, strict=False):
                room_m = _STOP_LINE_M - vehicle.front_m
                braking = vehicle.speed**2 / (2 * room_m) if room_m > 0 else math.inf
                vehicle.stopping = (crossing and braking < _HARDEST_BRAKING) or (
                    waiting and vehicle.yields and (vehicle.stopping or braking < _COMFORTABLE_BRAKING)
                )
                obstacles = [(ahead.rear_m - vehicle.front_m, ahead.speed)] if ahead else []
                obstacles += [(room_m, 0.0)] * vehicle.stopping
                vehicle.speed = max(0.0, vehicle.speed + _acceleration(vehicle, obstacles) * seconds)
                vehicle.front_m += vehicle.speed * seconds
            if lane and lane[0].rear_m > s.HALF_LENGTH_M:
                lane.pop(0)

    def _new_vehicle(self, direction: int) -> Vehicle:
        rng, scenario = self._rng, self._scenario
        label = Label.TRUCK if rng.random() < scenario.van_share else Label.CAR
        speed, colour = rng.uniform(*scenario.speed_kmh) / 3.6, _COLOURS[rng.integers(len(_COLOURS))]
        yields = rng.random() < scenario.yield_share
        return Vehicle(next(self._ids), label, colour, direction, -s.HALF_LENGTH_M, speed, speed, yields)


def _acceleration(vehicle: Vehicle, obstacles: list[tuple[float, float]]) -> float:
    speed, crowding = vehicle.speed, 0.0
    for gap_m, other_speed in obstacles:
        closing_m = speed * (speed - other_speed) / (2 * math.sqrt(_ACCELERATION * _COMFORTABLE_BRAKING))
        wanted_m = _STANDING_GAP_M + max(0.0, speed * _TIME_GAP_S + closing_m)
        crowding = max(crowding, (wanted_m / max(gap_m, 0.1)) ** 2)
    return max(-_HARDEST_BRAKING, _ACCELERATION * (1 - (speed / vehicle.wanted_speed) ** 4 - crowding))
