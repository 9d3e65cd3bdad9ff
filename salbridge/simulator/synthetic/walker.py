"""How the synthetic participant walks: to the kerb, across when the gaps will do, and on to the goal."""

import math
from enum import Enum, auto

import numpy as np

from salbridge.bridge.geometry import wrapped
from salbridge.bridge.messages import Context, Vec3
from salbridge.simulator.street.layout import Band, Point
from salbridge.simulator.street.vehicles import Vehicle
from salbridge.simulator.street.world import Street

_THINK_S = 0.1
_PATIENCE_S = 25.0  # after this long at a kerb, any gap that is safe will do


class Phase(Enum):
    APPROACH = auto()
    WAIT = auto()
    CROSS = auto()
    LEAVE = auto()
    ARRIVED = auto()


class Walker:
    """Without a street it stands still."""

    def __init__(self, street: Street | None, context: Context, rng: np.random.Generator) -> None:
        self.street, self._risky = street, bool(context.risky)
        self.phase = Phase.APPROACH if street else Phase.ARRIVED
        self.x, self.z = street.layout.start if street else (0.0, 0.0)
        self.yaw = self.speed = self._walked_m = self._waited_s = self._thought_s = self._ground_y = 0.0
        self.carriageway, self._halted = 0, False
        self._crossing_x = rng.uniform(-0.6, 0.6)
        self._eye_height_m = rng.uniform(1.5, 1.78)
        self._pace = (1.7 if context.time_pressure else 1.25) * rng.uniform(0.92, 1.08)
        self._margin_s = (0.8 if context.risky else 2.6) - (0.4 if context.time_pressure else 0)
        self._least_wait_s = (0.8 if context.risky else 2.6) * (0.6 if context.time_pressure else 1)

    @property
    def eyes(self) -> Vec3:
        bob_m = 0.015 * self.speed * math.sin(math.tau * self._walked_m / 0.72)
        return self.x, self._eye_height_m + bob_m + self._ground_y, self.z

    def _waypoint(self, street: Street) -> Point:
        if self.phase == Phase.LEAVE:
            return street.layout.goal
        way = street.layout.carriageways[self.carriageway]
        return self._crossing_x, way.near_z + 0.45 if self.phase == Phase.APPROACH else way.far_z - 0.7

    def step(self, seconds: float) -> None:
        if not (street := self.street) or self.phase == Phase.ARRIVED:
            self.speed = 0.0
            return
        x, z = self._waypoint(street)
        self.yaw += wrapped(math.atan2(self.x - x, self.z - z) - self.yaw) * min(1, 5 * seconds)
        standing = self.phase == Phase.WAIT or self._halted
        self.speed += ((0 if standing else self._pace) - self.speed) * min(1, 6 * seconds)
        stride_m = self.speed * seconds
        self.x, self.z = self.x - math.sin(self.yaw) * stride_m, self.z - math.cos(self.yaw) * stride_m
        if self.phase == Phase.APPROACH:
            self.x, self.z = street.walkable(self.x, self.z)
        self._ground_y += (street.layout.ground_y(self.x, self.z) - self._ground_y) * min(1, 8 * seconds)
        self._walked_m += stride_m
        self._waited_s += seconds * (self.phase == Phase.WAIT)
        self._thought_s += seconds
        if self._thought_s >= _THINK_S:
            self._thought_s = 0.0
            self._decide(street)
        if self.phase != Phase.WAIT and math.dist((self.x, self.z), (x, z)) < 0.35:
            self.carriageway += self.phase == Phase.CROSS
            more = self.phase == Phase.CROSS and self.carriageway < len(street.layout.carriageways)
            self.phase, self._waited_s = Phase.APPROACH if more else Phase(self.phase.value + 1), 0.0

    def _decide(self, street: Street) -> None:
        if self.phase not in (Phase.WAIT, Phase.CROSS):
            return
        way, light = street.layout.carriageways[self.carriageway], street.signals.states(self.carriageway)[1]
        ahead = [lane for lane in street.layout.strips if way.holds(lane.z) and self.z > lane.near_z - 0.1]
        if self.phase == Phase.CROSS:
            self._halted = any(
                self.z < lane.near_z + 0.3 and not self._free(street, lane, 0.5, light) for lane in ahead
            )
            return
        patience = max(0.0, 1 - self._waited_s / _PATIENCE_S)
        reach_m, margin_s = 2.5 + (0 if self._risky else 6) * patience, 0.6 + (self._margin_s - 0.6) * patience
        allowed = light != "red" or (self._risky and self._waited_s > 4)
        lanes = (lane for lane in ahead if self.z - lane.near_z < reach_m)
        if (
            self._waited_s > self._least_wait_s
            and allowed
            and all(self._free(street, n, margin_s, light) for n in lanes)
        ):
            self.phase = Phase.CROSS

    def _free(self, street: Street, lane: Band, margin_s: float, light: str | None) -> bool:
        enter_s, leave_s = ((self.z - z) / self._pace for z in (lane.near_z, lane.far_z))
        here_m = lane.direction * self.x
        coming = [each for each in street.traffic.vehicles if each.lane == lane and each.rear_m < here_m + 0.8]
        for vehicle in sorted(coming, key=lambda each: -each.front_m):
            if vehicle.stopping and vehicle.front_m < here_m - 0.8 and (vehicle.speed < 3 or light == "green"):
                return True
            gone = vehicle.rear_m + vehicle.speed * enter_s > here_m + 0.8
            if not gone and _reach_m(vehicle, leave_s + margin_s) > here_m - 0.8:
                return False
        return True


def _reach_m(vehicle: Vehicle, seconds: float) -> float:
    """One that is slow may speed up."""
    return vehicle.front_m + min(vehicle.wanted_speed, vehicle.speed + 0.6 * seconds) * seconds
