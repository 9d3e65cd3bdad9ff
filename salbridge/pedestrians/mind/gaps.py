"""Gap acceptance: which believed vehicles are in the way, and how fast to walk among them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from salbridge.attention.crossing import MOVING_M_S
from salbridge.pedestrians.mind.beliefs import Belief
from salbridge.pedestrians.mind.feet import STOPPING_S
from salbridge.pedestrians.mind.way import LEFT, RIGHT, Stretch, Way

CLEARANCE_M = 0.5
_RUSH, _FASTEST_M_S = 1.8, 3.2
_DOUBT_PER_S = 0.12  # of the time to arrival, for each second since the last look
_STRAIGHT = math.cos(math.radians(15))
_FORESIGHT_S, _BEHIND_S, _SHY_M = 2.5, 0.2, 0.35


class Threat(NamedTuple):
    """A vehicle that is believed to come over the pedestrian's line."""

    instance: int
    side: int
    near_m: float
    far_m: float
    """Its path, along the way."""
    due_s: float
    gone_s: float
    braking: float
    """The m/s² that it takes to stop short."""
    doubt: float

    def forbids(self, along_m: float, speed: float, caution: float = 1.0) -> bool:
        enter_s = max(self.near_m - along_m, 0) / speed
        leave_s = enter_s + caution * (self.far_m - max(self.near_m, along_m)) / speed
        return self.gone_s + _BEHIND_S > enter_s and self.due_s < leave_s

    def at_worst(self) -> "Threat":
        return self._replace(due_s=self.due_s * (1 - self.doubt), braking=self.braking * (1 + self.doubt))


def threats(
    beliefs: Mapping[int, Belief], time_s: float, way: Way, stretch: Stretch, place: tuple[float, float]
) -> list[Threat]:
    found = []
    for instance, belief in beliefs.items():
        (along, left), (forth, across) = way.local(*belief.position[::2]), way.turned(*belief.heading)
        left, (width, _, length), speed = left - place[1], belief.size, belief.speed
        if abs(across) > _STRAIGHT:
            side, away_m = RIGHT if across > 0 else LEFT, -left * math.copysign(1, across)
            near_m, far_m = along - width / 2 - CLEARANCE_M, along + width / 2 + CLEARANCE_M
        else:  # it comes from a side street, and may turn this way
            side = LEFT if left > 0 else RIGHT
            lanes = [lane for lane in stretch.lanes if lane.side == side]
            if not lanes or left * across > 0.3 * abs(left):
                continue
            near_m, far_m = lanes[0].near_m, lanes[-1].far_m
            outside_m = min(max(along, near_m), far_m) - along
            if outside_m * forth < 0:
                continue
            away_m = abs(left) + abs(outside_m)
        away_m -= speed * (time_s - belief.seen_s)
        front_m, rear_m = away_m - length / 2 - CLEARANCE_M, away_m + length / 2 + CLEARANCE_M
        if speed > MOVING_M_S and rear_m > 0 and far_m > max(place[0], stretch.near_m) and near_m < stretch.far_m:
            braking = speed**2 / (2 * front_m) if front_m > 0 else math.inf
            doubt = min(_DOUBT_PER_S * (time_s - belief.seen_s), 0.9)
            found.append(Threat(instance, side, near_m, far_m, front_m / speed, rear_m / speed, braking, doubt))
    return found


def speed_on_road(coming: Sequence[Threat], along_m: float, pace: float) -> float:
    """Hurry if that gets past a vehicle, and else stop short of its path, or step back out of it."""
    speed, limit, rush = pace, math.inf, min(_RUSH * pace, max(_FASTEST_M_S, pace))
    for threat in coming:
        if threat.near_m - along_m > _FORESIGHT_S * pace or not threat.forbids(along_m, pace):
            continue
        if along_m > (threat.near_m + threat.far_m) / 2 - CLEARANCE_M or not threat.forbids(along_m, rush):
            speed = max(speed, min((threat.far_m - along_m) / max(threat.due_s, 0.1), rush))
        else:
            limit = min(limit, max((threat.near_m - _SHY_M - along_m) / STOPPING_S, -pace))
    return min(speed, limit)


def around_standing(beliefs: Mapping[int, Belief], way: Way, place: tuple[float, float]) -> tuple[float, float] | None:
    """If a standing vehicle is just ahead: how far along one can go, and the line that leads past its nearer end."""
    for belief in (belief for belief in beliefs.values() if belief.speed <= MOVING_M_S):
        (along, left), (deep_m, wide_m) = way.local(*belief.position[::2]), way.extent(belief.heading, belief.size)
        if -deep_m < along - place[0] < deep_m + 1.5 and abs(left - place[1]) < wide_m + 0.35:
            return along - deep_m - CLEARANCE_M, left + math.copysign(wide_m + 0.6, place[1] - left)
    return None
