"""Where the synthetic participant looks. A direction is one complex number: yaw + i pitch, in the world."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles, ray, rotate, vec3, wrapped
from salbridge.bridge.messages import Context, Target, Vec3
from salbridge.simulator.street.passers import Passer
from salbridge.simulator.street.signals import display
from salbridge.simulator.street.vehicles import Vehicle
from salbridge.simulator.street.world import Street
from salbridge.simulator.synthetic.walker import Phase, Walker

Spot = Callable[[], Vec3]

_EYE_YAW, _EYE_PITCH = math.radians(42), math.radians(30)
_NECK_RANGE = math.radians(105)
_COMFORT = math.radians(32)
_SHAKE, _SHAKE_HZ = math.radians(28), 1.0
_REACTION_S = 0.2


def _fixed(point: Vec3) -> Spot:
    return lambda: point


def _moving(thing: Vehicle | Passer) -> Spot:
    return lambda: thing.position


class Looker:
    def __init__(self, walker: Walker, sights: Sequence[Vec3], context: Context, rng: np.random.Generator) -> None:
        self._walker, self._sights, self._context, self._rng = walker, sights, context, rng
        self._spot, self._aim_error = self._ahead(), 0j
        self._gaze = self._launch = self._angles_to(self._spot())
        self._head, self._head_rate = self._gaze.real + 0j, 0j
        self._heading, self._head_share = self._head.real, rng.uniform(0.6, 0.75)
        self._time_s, self._launched_s, self._flight_s, self._leave_s = 0.0, -1.0, 0.05, 0.4
        self._blink_s = (-1.0, -1.0)
        self._target: Target | None = None
        self._turn_head()

    def _turn_head(self) -> None:
        self.head = from_angles(self._head.real, self._head.imag, 0.012 * math.sin(5.5 * self._time_s))

    @property
    def gaze(self) -> Vec3 | None:
        """In the world. None during a blink."""
        return None if self._blink_s[0] <= self._time_s < self._blink_s[1] else ray(self._gaze.real, self._gaze.imag)

    def step(self, seconds: float, target: Target | None = None) -> None:
        self._time_s += seconds
        hurried = self._context.time_pressure
        if target is not self._target:
            self._target, self._leave_s = target, self._time_s + _REACTION_S
        if self._time_s >= self._leave_s or not self._within_reach(self._spot):
            self._start_saccade()
        if self._time_s >= self._blink_s[1]:
            start_s = self._time_s + 0.5 + self._rng.exponential(6 if hurried else 3)
            self._blink_s = start_s, start_s + self._rng.uniform(0.1, 0.22)

        aim = self._angles_to(self._spot()) + self._aim_error
        if abs(aim.real - self._heading) > _COMFORT:  # the eyes make smaller shifts alone
            self._heading = self._walker.yaw + (aim.real - self._walker.yaw) * self._head_share
        self._heading += (self._walker.yaw - self._heading) * 0.3 * seconds
        wanted = complex(self._heading, 0.3 * aim.imag - 0.05)
        if target:
            wanted = 0j + (target.fixed_to == "world") * _SHAKE * math.sin(math.tau * _SHAKE_HZ * self._time_s)
        stiffness = 11.0 if hurried else 8.0  # a critically damped spring
        self._head_rate += (stiffness**2 * (wanted - self._head) - 2 * stiffness * self._head_rate) * seconds
        self._head += self._head_rate * seconds
        self._turn_head()
        flown = min(1.0, (self._time_s - self._launched_s) / self._flight_s)
        eyes = self._launch + (aim - self._launch) * flown**2 * (3 - 2 * flown) - self._head
        yaw, pitch = min(max(eyes.real, -_EYE_YAW), _EYE_YAW), min(max(eyes.imag, -_EYE_PITCH), _EYE_PITCH)
        self._gaze = self._head + complex(yaw, pitch)

    def _angles_to(self, point: Vec3) -> complex:
        (eye_x, eye_y, eye_z), body = self._walker.eyes, self._walker.yaw
        x, y, z = point[0] - eye_x, point[1] - eye_y, point[2] - eye_z
        return complex(body + wrapped(math.atan2(-x, -z) - body), math.atan2(y, math.hypot(x, z)))

    def _within_reach(self, spot: Spot) -> bool:
        angles = self._angles_to(spot())
        return abs(angles.real - self._walker.yaw) < _NECK_RANGE and abs(angles.imag) < 0.7

    def _start_saccade(self) -> None:
        rng, street = self._rng, self._walker.street
        dwell_s = rng.lognormal(math.log(0.38 if self._context.time_pressure else 0.5), 0.3)
        self._aim_error = complex(*rng.normal(0, math.radians(0.6), 2))
        if target := self._target:
            self._spot, self._aim_error, dwell_s = lambda: self._place_of(target), 0j, math.inf
        elif not street:
            self._spot = self._ahead()
        elif rng.random() < 0.55 or not self._within_reach(self._spot):
            spots, weights = zip(*(c for c in self._candidates(street) if self._within_reach(c[0])), strict=True)
            self._spot = spots[rng.choice(len(spots), p=np.array(weights) / sum(weights))]
        self._launch, self._launched_s = self._gaze, self._time_s
        self._flight_s = 0.021 + 0.0022 * math.degrees(abs(self._angles_to(self._spot()) - self._gaze))
        self._leave_s = self._time_s + self._flight_s + dwell_s

    def _place_of(self, target: Target) -> Vec3:
        if target.fixed_to == "world":
            return target.position
        return vec3(rotate(self.head, target.position) + self._walker.eyes)

    def _ahead(self) -> Spot:
        walker = self._walker
        return _fixed((walker.x - 5 * math.sin(walker.yaw), 0.0, walker.z - 5 * math.cos(walker.yaw)))

    def _candidates(self, street: Street) -> list[tuple[Spot, float]]:
        """Hurry draws the eyes to the goal and from the sights. Risk draws them from the traffic to the path."""
        walker, hurried, risky = self._walker, self._context.time_pressure, self._context.risky
        care = {Phase.APPROACH: 0.8, Phase.WAIT: 3.0, Phase.CROSS: 1.0}.get(walker.phase, 0.1) * (1.0 if risky else 5.0)
        found = [(_fixed(display(street.layout).position), 6.0 if hurried else 0.5)]
        found += [(self._ahead(), 3.0 if risky else 0.4)]
        sights = [*map(_fixed, self._sights), *(_moving(p) for p in street.passers.all if abs(p.position[0]) < 20)]
        found += [(sight, (0.4 if hurried else 6.0) / len(sights)) for sight in sights]
        for vehicle in street.traffic.vehicles:
            if -70 < vehicle.front_m < 0 and vehicle.lane.far_z < walker.z:
                found.append((_moving(vehicle), care / (1 - vehicle.front_m / 15)))
        lanes = [lane for lane in street.layout.strips if lane.label == Label.ROAD]
        found += [(_fixed((-40.0 * lane.direction, 0.7, lane.z)), 0.2 * care / len(lanes)) for lane in lanes]
        lights = [light for light in street.signals.things() if light.position[2] < walker.z - 3]
        return found + [(_fixed(light.position), 0.5 * care) for light in lights[:1]]
