"""How the synthetic participant walks: to the kerb, across when the gap will do, and on to the goal."""

import math
from enum import Enum, auto

import numpy as np

from salbridge.bridge.messages import Context, Vec3
from salbridge.simulator import scenario as s
from salbridge.simulator.traffic import Vehicle


class Phase(Enum):
    APPROACH = auto()
    WAIT = auto()
    CROSS = auto()
    LEAVE = auto()
    ARRIVED = auto()


def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


class Walker:
    def __init__(self, scenario: s.Scenario, context: Context, rng: np.random.Generator) -> None:
        self.phase = Phase.APPROACH
        self.x, self.z = scenario.start[0] + rng.uniform(-1, 1), scenario.start[1]
        self.speed = self._walked_m = self._waited_s = 0.0
        near_x, far_x = rng.uniform(-1, 1, 2).tolist()
        self._route = {
            Phase.APPROACH: (near_x, s.NEAR_KERB_Z + 0.6),
            Phase.CROSS: (far_x, s.FAR_KERB_Z - 0.5),
            Phase.LEAVE: scenario.goal,
        }
        self.yaw = self._bearing(self._route[Phase.APPROACH])
        self._eye_height_m = rng.uniform(1.5, 1.78)
        self._pace = (1.7 if context.time_pressure else 1.25) * rng.uniform(0.92, 1.08)
        self._least_gap_s = (3.2 if context.risky else 5.5) - (0.7 if context.time_pressure else 0)
        self._least_wait_s = (0.8 if context.risky else 2.6) * (0.6 if context.time_pressure else 1)

    @property
    def eyes(self) -> Vec3:
        bob_m = 0.015 * self.speed * math.sin(math.tau * self._walked_m / 0.72)
        return self.x, self._eye_height_m + bob_m + (s.ROAD_Y if s.FAR_KERB_Z < self.z < s.NEAR_KERB_Z else 0), self.z

    def _bearing(self, point: tuple[float, float]) -> float:
        return math.atan2(self.x - point[0], self.z - point[1])

    def step(self, seconds: float, vehicles: list[Vehicle]) -> None:
        waypoint = self._route.get(self.phase, self._route[Phase.CROSS])
        self.yaw += wrapped(self._bearing(waypoint) - self.yaw) * min(1, 5 * seconds)
        self.speed += ((self._pace if self.phase in self._route else 0) - self.speed) * min(1, 6 * seconds)
        stride_m = self.speed * seconds
        self.x, self.z = self.x - math.sin(self.yaw) * stride_m, self.z - math.cos(self.yaw) * stride_m
        self._walked_m += stride_m
        if self.phase == Phase.WAIT:
            self._waited_s += seconds
            if self._waited_s > self._least_wait_s and all(map(self._leaves_time, vehicles)):
                self.phase = Phase.CROSS
        elif self.phase in self._route and math.dist((self.x, self.z), waypoint) < 0.35:
            self.phase = Phase(self.phase.value + 1)

    def _leaves_time(self, vehicle: Vehicle) -> bool:
        distance_m = -s.ZEBRA_HALF_WIDTH_M - vehicle.front_m
        if distance_m < 0:
            return vehicle.rear_m > 0
        return distance_m > vehicle.speed * self._least_gap_s or (vehicle.stopping and vehicle.speed < 3)
