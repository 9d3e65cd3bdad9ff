"""Where the synthetic participant looks. The habits are made up: they exercise the pipeline, and model nobody."""

import math
from collections.abc import Callable

import numpy as np

from salbridge.bridge.geometry import from_angles, inverse, quat, rotate, vec3
from salbridge.bridge.messages import Context, Quat, Vec3
from salbridge.simulator import scenario as s
from salbridge.simulator.scenery import Scenery
from salbridge.simulator.traffic import Vehicle
from salbridge.simulator.walker import Phase, Walker, wrapped

Spot = Callable[[], Vec3]

_EYE_RANGE = np.radians([42, 30])  # yaw and pitch in the head
_NECK_RANGE = math.radians(105)
_COMFORT = math.radians(32)
_TRACKER_NOISE = math.radians(0.05)


def _fixed(point: Vec3) -> Spot:
    return lambda: point


def _moving(vehicle: Vehicle) -> Spot:
    return lambda: vehicle.position


class Looker:
    """Eyes and head, as yaw and pitch in the world."""

    def __init__(self, walker: Walker, scenery: Scenery, context: Context, rng: np.random.Generator) -> None:
        self._walker, self._scenery, self._context, self._rng = walker, scenery, context, rng
        self._spot, self._aim_error = _fixed(scenery.goal), np.zeros(2)
        self._gaze = self._launch = self._angles_to(self._spot())
        self._head, self._head_rate = self._gaze.copy(), np.zeros(2)
        self._heading, self._head_share = float(self._head[0]), rng.uniform(0.6, 0.75)
        self._time_s, self._launched_s, self._flight_s, self._leave_s = 0.0, -1.0, 0.05, 0.4
        self._blink_s = (-1.0, -1.0)

    @property
    def head(self) -> Quat:
        return quat(from_angles(self._head[0], self._head[1], 0.012 * math.sin(5.5 * self._time_s)))

    def tracked_gaze(self, head: Quat) -> Vec3 | None:
        """The direction in the head frame as a tracker measures it, or None during a blink."""
        if self._blink_s[0] <= self._time_s < self._blink_s[1]:
            return None
        yaw, pitch = self._gaze + self._rng.normal(0, _TRACKER_NOISE, 2)
        in_world = (-math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(yaw) * math.cos(pitch))
        return vec3(rotate(inverse(head), in_world))

    def step(self, seconds: float, vehicles: list[Vehicle]) -> None:
        self._time_s += seconds
        hurried = self._context.time_pressure
        if self._time_s >= self._leave_s or not self._within_reach(self._spot):
            self._start_saccade(vehicles)
        if self._time_s >= self._blink_s[1]:
            start_s = self._time_s + 0.5 + self._rng.exponential(6 if hurried else 3)
            self._blink_s = start_s, start_s + self._rng.uniform(0.1, 0.22)

        aim = self._angles_to(self._spot()) + self._aim_error
        if abs(aim[0] - self._heading) > _COMFORT:  # the eyes make smaller shifts alone
            self._heading = self._walker.yaw + (aim[0] - self._walker.yaw) * self._head_share
        self._heading += (self._walker.yaw - self._heading) * 0.3 * seconds
        stiffness = 11.0 if hurried else 8.0  # a critically damped spring
        wanted = np.array([self._heading, 0.3 * aim[1] - 0.05])
        self._head_rate += (stiffness**2 * (wanted - self._head) - 2 * stiffness * self._head_rate) * seconds
        self._head = self._head + self._head_rate * seconds
        flown = min(1.0, (self._time_s - self._launched_s) / self._flight_s)
        gaze = self._launch + (aim - self._launch) * flown**2 * (3 - 2 * flown)
        self._gaze = np.clip(gaze, self._head - _EYE_RANGE, self._head + _EYE_RANGE)

    def _angles_to(self, point: Vec3) -> np.ndarray:
        x, y, z = (to - eye for to, eye in zip(point, self._walker.eyes, strict=True))
        body = self._walker.yaw
        return np.array([body + wrapped(math.atan2(-x, -z) - body), math.atan2(y, math.hypot(x, z))])

    def _within_reach(self, spot: Spot) -> bool:
        yaw, pitch = self._angles_to(spot())
        return bool(abs(yaw - self._walker.yaw) < _NECK_RANGE and abs(pitch) < 0.7)

    def _start_saccade(self, vehicles: list[Vehicle]) -> None:
        rng = self._rng
        if rng.random() < 0.55 or not self._within_reach(self._spot):
            spots, weights = zip(
                *(each for each in self._candidates(vehicles) if self._within_reach(each[0])), strict=True
            )
            self._spot = spots[rng.choice(len(spots), p=np.array(weights) / sum(weights))]
        self._aim_error = rng.normal(0, math.radians(0.6), 2)
        self._launch, self._launched_s = self._gaze, self._time_s
        amplitude_deg = math.degrees(float(np.linalg.norm(self._angles_to(self._spot()) - self._gaze)))
        self._flight_s = 0.021 + 0.0022 * amplitude_deg
        dwell_s = rng.lognormal(math.log(0.38 if self._context.time_pressure else 0.5), 0.3)
        self._leave_s = self._time_s + self._flight_s + dwell_s

    def _candidates(self, vehicles: list[Vehicle]) -> list[tuple[Spot, float]]:
        """Hurry draws the eyes to the goal and from the sights. Risk draws them from the traffic to the path."""
        walker, hurried, risky = self._walker, self._context.time_pressure, self._context.risky
        care = {Phase.APPROACH: 0.8, Phase.WAIT: 3.0, Phase.CROSS: 1.0}.get(walker.phase, 0.1) * (1.0 if risky else 5.0)
        ahead = (walker.x - 5 * math.sin(walker.yaw), s.ROAD_Y, walker.z - 5 * math.cos(walker.yaw))
        found = [(_fixed(self._scenery.goal), 6.0 if hurried else 0.5), (_fixed(ahead), 3.0 if risky else 0.4)]
        sights = self._scenery.sights
        found += [(_fixed(sight), (0.4 if hurried else 6.0) / len(sights)) for sight in sights]
        for vehicle in vehicles:
            if -70 < vehicle.front_m < 0:
                found.append((_moving(vehicle), care / (1 - vehicle.front_m / 15)))
        found += [(_fixed((-40.0 * direction, 0.7, z)), 0.1 * care) for direction, z in s.LANES.items()]
        return found
