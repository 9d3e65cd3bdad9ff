"""Plans a crossing from a site's map. It goes straight over the road, and places are given along it and to its left."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from salbridge.attention.crossing import ROADWAY, from_outline, road_distance, size_of
from salbridge.attention.tracks import runs
from salbridge.bridge.classes import VEHICLES
from salbridge.bridge.geometry import Floats, ray, yaw_of
from salbridge.bridge.messages import Site, Vec3

Point = tuple[float, float]

LEFT, RIGHT = 1, -1
_STEP_M, _LONGEST_M = 0.05, 80.0
_DETOUR_M = 25.0  # the furthest that people go for a marked crossing
_WIDEST_ISLAND_M, _BEYOND_M, _ELBOW_M = 4.0, 1.5, 0.6
_EYES_M, _SCREENING_M = 1.6, 10.0


class Lane(NamedTuple):
    near_m: float
    far_m: float
    side: int
    """That its traffic comes from. A lane whose direction is not known is listed for both."""


class Stretch(NamedTuple):
    """From one kerb to the next."""

    near_m: float
    far_m: float
    lanes: tuple[Lane, ...]
    marking: str | None
    screened: bool
    """Whether something parked beside its near kerb hides the road."""

    def sides(self, from_m: float, to_m: float) -> list[int]:
        """Where traffic comes from on this part of it, the nearest lane's first."""
        return list(dict.fromkeys(lane.side for lane in self.lanes if lane.far_m > from_m and lane.near_m < to_m))


@dataclass(frozen=True)
class Way:
    origin: Point
    ahead: Point
    goal: Point
    stretches: tuple[Stretch, ...] = ()
    entry_m: float = 0.0
    clear_m: float = 0.0
    """Between these two are the road and what is parked beside it. Only the line itself leads through."""

    @property
    def yaw(self) -> float:
        return math.atan2(-self.ahead[0], -self.ahead[1])

    def turned(self, x: float, z: float) -> Point:
        """A vector of the world as along and left."""
        return x * self.ahead[0] + z * self.ahead[1], x * self.ahead[1] - z * self.ahead[0]

    def local(self, x: float, z: float) -> Point:
        return self.turned(x - self.origin[0], z - self.origin[1])

    def extent(self, heading: Point, size: Vec3) -> Point:
        """Half of a vehicle's reach along the way, and across it."""
        (forth, across), (width, _, length) = map(abs, self.turned(*heading)), size
        return (forth * length + across * width) / 2, (across * length + forth * width) / 2

    def in_world(self, along: float, left: float) -> Point:
        """Undoes `turned`."""
        return along * self.ahead[0] + left * self.ahead[1], along * self.ahead[1] - left * self.ahead[0]


def _across(site: Site, start: Floats, goal: Floats | None) -> Floats | None:
    """At a right angle to the kerb that lies toward the goal, or else to the nearest. None: no road is in the way."""
    roads = [area.outline for area in site.areas if area.label in ROADWAY]
    if goal is None:
        turns = np.linspace(0, math.tau, 16, endpoint=False)
        beyond = [start + radius * np.stack([np.cos(turns), np.sin(turns)], 1) for radius in np.arange(0.5, 30, 0.5)]
        places = np.concatenate(beyond)
    else:
        places = np.linspace(start, goal, int(math.dist(start, goal) / 0.25) + 2)[1:]
    for index in np.flatnonzero(road_distance(site.areas, places) == 0)[:1]:
        toward = places[index] - start
        before = places[index] - toward * min(1.0, 0.6 / float(np.linalg.norm(toward)))
        _, (edge,) = min((from_outline(road, before[None]) for road in roads), key=lambda found: found[0][0])
        normal = np.array([edge[1], -edge[0]])
        return normal if normal @ toward > 0 else -normal
    return None


class _Parked(NamedTuple):
    near_m: float
    far_m: float
    right_m: float
    left_m: float
    tall: bool


def _parked(site: Site, way: Way) -> list[_Parked]:
    found = []
    for thing in (thing for thing in site.things if thing.label in VEHICLES):
        (along, left), (x, _, z) = way.local(*thing.position[::2]), ray(yaw_of(thing.orientation), 0)
        deep_m, wide_m = way.extent((x, z), size := size_of(thing))
        found.append(_Parked(along - deep_m, along + deep_m, left - wide_m, left + wide_m, size[1] > _EYES_M))
    return found


def _line(site: Site, way: Way, leaning: float) -> float:
    """How far to the left to cross: at a marked crossing if one is near, or else clear of what is parked."""
    spans = [np.array([way.local(*corner) for corner in each.outline]) for each in site.crossings]
    spans = [span[:, 1] for span in spans if span[:, 0].max() > 0 and np.hypot(*span.T).min() < _DETOUR_M]
    if spans:
        span = min(spans, key=lambda lefts: np.abs(lefts).min())
        return float((span.max() + span.min()) / 2 + leaning * max(np.ptp(span) / 2 - 0.4, 0))
    length_m, wanted = way.local(*way.goal)
    wanted, between = wanted / 2 + leaning / 2, (p for p in _parked(site, way) if p.far_m > 0 and p.near_m < length_m)
    blocked = [(each.right_m - _ELBOW_M, each.left_m + _ELBOW_M) for each in between]
    lines = [wanted, *(end for ends in blocked for end in ends)]
    free = (line for line in lines if not any(low < line < high for low, high in blocked))
    return min(free, key=lambda line: abs(line - wanted))


def _stretches(site: Site, way: Way, length_m: float) -> list[Stretch]:
    marks = np.arange(0, min(length_m, _LONGEST_M), _STEP_M)
    places, lanes, found = way.origin + marks[:, None] * way.ahead, [], []
    for area in (area for area in site.areas if area.label in ROADWAY):
        flow = way.turned(*area.traffic)[1] if area.traffic else 0
        sides = [LEFT, RIGHT] if abs(flow) < 0.1 else [RIGHT if flow > 0 else LEFT]
        for first, last in runs(from_outline(area.outline, places)[0] == 0):
            lanes += [Lane(marks[first].item(), marks[last].item(), side) for side in sides]
    beside = [p for p in _parked(site, way) if p.tall and p.right_m < _SCREENING_M and p.left_m > -_SCREENING_M]
    for first, last in runs(road_distance(site.areas, places) == 0):
        near_m, far_m, middle = marks[first].item(), marks[last].item(), places[(first + last) // 2][None]
        own = sorted((lane for lane in lanes if near_m <= lane.near_m <= far_m), key=lambda lane: lane.near_m)
        marking = next((each.kind for each in site.crossings if from_outline(each.outline, middle)[0] == 0), None)
        screened = any(-1 < near_m - each.far_m < 1 for each in beside)
        found.append(Stretch(near_m, far_m, tuple(own), marking, screened))
    return found


def plan(site: Site, start: Point, goal: Point | None, leaning: float) -> Way:
    """Without a goal, over the nearest road. `leaning`, from -1 to 1, keeps people from all taking one line."""
    across = _across(site, np.array(start), None if goal is None else np.array(goal))
    if across is None:
        x, z = np.subtract(goal or start, start).tolist()
        return Way(start, (x / far, z / far) if (far := math.hypot(x, z)) else (0.0, -1.0), goal or start)
    way = Way(start, (across[0].item(), across[1].item()), goal or start)
    if goal is None:
        stretches = _stretches(site, way, _LONGEST_M)
        end_m = stretches[0].far_m if stretches else 0.0
        for stretch in stretches[1:]:
            end_m = stretch.far_m if stretch.near_m - end_m < _WIDEST_ISLAND_M else end_m
        x, z = way.in_world(end_m + _BEYOND_M, 0)
        way = Way(start, way.ahead, (start[0] + x, start[1] + z))
    x, z = way.in_world(0, _line(site, way, leaning))
    way = Way((start[0] + x, start[1] + z), way.ahead, way.goal)
    length_m, aside_m = way.local(*way.goal)
    stretches = _stretches(site, way, length_m)
    lefts = 0, aside_m, way.local(*start)[1]
    passed = [p for p in _parked(site, way) if p.right_m < max(lefts) + 2 and p.left_m > min(lefts) - 2]
    entry_m = min([length_m, *(each.near_m for each in stretches), *(p.near_m for p in passed if p.near_m > 0)])
    clear_m = max([0.0, *(each.far_m for each in stretches), *(p.far_m for p in passed if p.far_m < length_m)])
    return Way(way.origin, way.ahead, way.goal, tuple(stretches), entry_m, clear_m)
