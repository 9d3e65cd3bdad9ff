"""Carries the participant's room through the street."""

import math
from collections import deque
from typing import NamedTuple

from salbridge.bridge.geometry import from_angles, yaw_of
from salbridge.bridge.messages import Quat, Vec3
from salbridge.simulator.live.window import Wishes
from salbridge.simulator.stage import Stage
from salbridge.simulator.street.world import Street

WALKING_M_S, HURRYING_M_S = 1.4, 2.4
_SNAP = math.radians(30)  # smooth turning that the neck does not feel makes people sick


class Pose(NamedTuple):
    position: Vec3
    orientation: Quat

    @property
    def yaw(self) -> float:
        return yaw_of(self.orientation)


class Placing(NamedTuple):
    """Where the room's origin is in the world, and how it is turned."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0

    def to_world(self, pose: Pose) -> Pose:
        (x, y, z), (qx, qy, qz, qw) = pose
        sine, cosine, (_, s, _, c) = math.sin(self.yaw), math.cos(self.yaw), from_angles(self.yaw)
        position = self.x + x * cosine + z * sine, self.y + y, self.z - x * sine + z * cosine
        return Pose(position, (c * qx + s * qz, c * qy + s * qw, c * qz - s * qx, c * qw - s * qy))

    def holding(self, head: Pose, x: float, z: float) -> "Placing":
        """Shifted so that the head is above this place."""
        now_x, _, now_z = self.to_world(head).position
        return self._replace(x=self.x + x - now_x, z=self.z + z - now_z)


class Rig:
    def __init__(self, stage: Stage, *, snap_turns: bool) -> None:
        self._stage, self._snap_turns = stage, snap_turns
        self.placing = Placing()
        self._shown: deque[tuple[int, Placing]] = deque(maxlen=256)
        self._street: Street | None = None
        self._before = Wishes()

    def at(self, time_ns: int) -> Placing:
        """As it was on display at that time."""
        return next((placing for since_ns, placing in reversed(self._shown) if since_ns <= time_ns), self.placing)

    def move(self, time_ns: int, wishes: Wishes, head: Pose) -> Pose:
        """Advance the stage to this display frame. `head` is in the room, and the result in the world."""
        seconds = min((time_ns - self._shown[-1][0]) / 1e9, 0.1) if self._shown else 0.0
        stage, before, self._before = self._stage, self._before, wishes
        if wishes.proceed and not before.proceed:
            stage.proceed()
        if self._snap_turns and abs(wishes.turn_left) > 0.6 >= abs(before.turn_left) and stage.may_walk:
            x, _, z = self.placing.to_world(head).position
            turned = self.placing._replace(yaw=self.placing.yaw + math.copysign(_SNAP, wishes.turn_left))
            self.placing = turned.holding(head, x, z)
        if stage.street and stage.may_walk:
            self._walk(seconds, wishes, head, stage.street)
        stage.advance(time_ns, *self.placing.to_world(head))
        if stage.street is not self._street:
            self._street = stage.street
            self.placing = Placing(yaw=-head.yaw).holding(
                head, *(stage.street.layout.start if stage.street else (0, 0))
            )
        self._shown.append((time_ns, self.placing))
        return self.placing.to_world(head)

    def _walk(self, seconds: float, wishes: Wishes, head: Pose, street: Street) -> None:
        in_world = self.placing.to_world(head)
        (x, _, z), yaw = in_world.position, in_world.yaw
        if tilt := math.hypot(wishes.forward, wishes.right):
            step_m = (WALKING_M_S + (HURRYING_M_S - WALKING_M_S) * wishes.hurry) * seconds / max(tilt, 1.0)
            x += step_m * (wishes.right * math.cos(yaw) - wishes.forward * math.sin(yaw))
            z -= step_m * (wishes.right * math.sin(yaw) + wishes.forward * math.cos(yaw))
            self.placing = self.placing.holding(head, *street.walkable(x, z))
        rise_m = (street.layout.ground_y(x, z) - self.placing.y) * min(1.0, 8 * seconds)
        self.placing = self.placing._replace(y=self.placing.y + rise_m)
