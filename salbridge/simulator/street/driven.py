"""A car that the user's program drives. It is a kinematic bicycle, and the traffic behind it keeps its distance."""

import math
from dataclasses import dataclass

from salbridge.bridge.geometry import wrapped
from salbridge.bridge.messages import Vec3
from salbridge.simulator.street.vehicles import HARDEST_BRAKING, Obstacle, Vehicle

_ACCELERATION, _FASTEST_M_S = 3.0, 30.0
_WHEELBASE_M, _LOCK, _GRIP = 2.7, math.radians(30), 8.0


@dataclass(eq=False)
class Driven(Vehicle):
    pedal: float = 0.0
    wheel: float = 0.0
    """Each from -1 to 1: brake to throttle, and right to left."""
    left_m: float = 0.0
    heading: float = 0.0
    """Both from its lane's middle line."""

    @property
    def yaw(self) -> float:
        return self._pose()[1]

    def _pose(self) -> tuple[Vec3, float]:
        (x, y, z), yaw = super()._pose()
        return (x, y, z - self.lane.direction * self.left_m), wrapped(yaw + self.heading)

    def drive(self, seconds: float, obstacles: list[Obstacle]) -> None:
        acceleration = self.pedal * (_ACCELERATION if self.pedal > 0 else HARDEST_BRAKING)
        self.speed = min(max(self.speed + acceleration * seconds, 0.0), _FASTEST_M_S)
        turning, most = self.speed * math.tan(self.wheel * _LOCK) / _WHEELBASE_M, _GRIP / max(self.speed, 1.0)
        self.heading = wrapped(self.heading + min(max(turning, -most), most) * seconds)
        self.front_m += self.speed * math.cos(self.heading) * seconds
        self.left_m += self.speed * math.sin(self.heading) * seconds
