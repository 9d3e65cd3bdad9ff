"""Measures of a street crossing. Everything is seen from above, as x and z."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from salbridge.attention.tracks import Flags, runs
from salbridge.bridge.classes import VEHICLES, Label
from salbridge.bridge.geometry import Floats, ray_angles, rotate
from salbridge.bridge.messages import Area, Outline, Thing, Vec3, World

BODY_RADIUS_M = 0.25
STANDING_M_S, MOVING_M_S, DANGEROUS_M_S = 0.3, 0.5, 2.0
NEAR_MISS_S, NEAR_MISS_M = 1.0, 0.5
KERB_ZONE_M = 2.0
ROADWAY = (Label.ROAD, Label.BICYCLE_LANE)
_SAME_LANE_M = 1.5
_LEAST_CROSSING_M = 2.0
_USUAL_SIZES: dict[int, Vec3] = {
    Label.BICYCLE: (0.6, 1.7, 1.8),
    Label.MOTORCYCLE: (0.8, 1.5, 2.1),
    Label.BUS: (2.5, 3.0, 12.0),
}
_USUAL_CAR = (1.8, 1.45, 4.4)


class Measures(msgspec.Struct, frozen=True):
    """None: it does not apply, or the recording lacks what it takes."""

    waiting_s: float | None = None
    accepted_gap_s: float | None = None
    crossing_speed_m_s: float | None = None
    least_ttc_s: float | None = None
    collisions: int | None = None
    near_misses: int | None = None

    def describe(self) -> str:
        forms = {
            "waited {:.1f} s": self.waiting_s,
            "gap {:.1f} s": self.accepted_gap_s,
            "{:.2f} m/s": self.crossing_speed_m_s,
            "time to collision {:.1f} s": self.least_ttc_s,
            "collisions: {}": self.collisions or None,
            "near misses: {}": self.near_misses or None,
        }
        return ", ".join(form.format(value) for form, value in forms.items() if value is not None)


def size_of(vehicle: Thing) -> Vec3:
    return vehicle.size or _USUAL_SIZES.get(vehicle.label, _USUAL_CAR)


@dataclass(frozen=True)
class Bodies:
    """A row for each vehicle, or for each moment of one."""

    places: Floats
    forwards: Floats
    half_sizes: Floats
    """Across and along."""
    velocities: Floats

    @classmethod
    def of(cls, things: Sequence[Thing], time_s: Floats | None = None) -> "Bodies":
        """With `time_s` the things are moments of one vehicle, whose velocity may then be left out."""
        places = np.array([thing.position for thing in things], float)[:, ::2]
        yaw = ray_angles(rotate([thing.orientation for thing in things], (0, 0, -1)))[:, 0]
        sizes = np.array(list(map(size_of, things)))
        velocities = np.array([thing.velocity or (np.nan,) * 3 for thing in things], float)[:, ::2]
        if time_s is not None and len(things) > 1:
            velocities = np.where(np.isnan(velocities), np.gradient(places, time_s, axis=0), velocities)
        return cls(places, -np.stack([np.sin(yaw), np.cos(yaw)], 1), sizes[:, ::2] / 2, np.nan_to_num(velocities))

    def __getitem__(self, rows: Flags) -> "Bodies":
        return Bodies(self.places[rows], self.forwards[rows], self.half_sizes[rows], self.velocities[rows])

    @property
    def speeds(self) -> Floats:
        return np.asarray(np.linalg.norm(self.velocities, axis=1))

    def local(self, vectors: Floats) -> Floats:
        return np.stack([_cross(self.forwards, vectors), (self.forwards * vectors).sum(1)], axis=1)

    def passage(self, place: Floats, velocity: Floats, margin_m: float = 0.0) -> tuple[Floats, Floats]:
        """When a moving point enters and leaves each body, from now on. If it misses, the first is the later."""
        at, closing, reach = self.local(place - self.places), self.local(velocity), self.half_sizes + margin_m
        ends = (np.stack([-reach, reach]) - at) / np.where(np.abs(closing) < 1e-9, 1e-9, closing)
        return np.maximum(ends.min(0).max(1), 0), ends.max(0).min(1)

    def touch(self, other: "Bodies") -> Flags:
        """Whether each overlaps the one `other`: no side of either separates them."""
        apart = np.zeros(len(self.places), bool)
        for a, b in ((self, other), (other, self)):
            turned = np.abs(a.local(b.forwards))
            reach = a.half_sizes + turned * b.half_sizes[:, 1:] + turned[:, ::-1] * b.half_sizes[:, :1]
            apart |= (np.abs(a.local(b.places - a.places)) > reach).any(1)
        return ~apart


def vehicle_tracks(worlds: Iterable[World], start_ns: int) -> dict[int, tuple[Floats, Bodies]]:
    """By instance: the seconds since `start_ns`, and the vehicle's state at each."""
    moments: dict[int, dict[int, Thing]] = defaultdict(dict)
    for world in sorted(worlds, key=lambda world: world.time_ns):
        for thing in world.things:
            if thing.label in VEHICLES:
                moments[thing.instance][world.time_ns - start_ns] = thing
    times_s = {instance: np.array(list(states)) / 1e9 for instance, states in moments.items()}
    return {instance: (t, Bodies.of(list(moments[instance].values()), t)) for instance, t in times_s.items()}


class Conflicts(NamedTuple):
    hit: Flags
    near: Flags
    ttc_s: Floats
    """Time to collision if both kept their velocities. Infinite if they would miss."""


def _cross(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def conflicts(vehicles: Bodies, place: Floats, velocity: Floats, on_road: Flags | bool) -> Conflicts:
    """A standing vehicle hits nobody. Off the road nothing is a near miss, as people walk up to traffic and stop."""
    at, reach = vehicles.local(place - vehicles.places), vehicles.half_sizes + BODY_RADIUS_M
    clearance_m = np.linalg.norm(np.maximum(np.abs(at) - reach, 0), axis=1)
    enter, leave = vehicles.passage(place, velocity - vehicles.velocities, BODY_RADIUS_M)
    moving = vehicles.speeds > MOVING_M_S
    hit = moving & (clearance_m == 0)
    ttc_s = np.where(hit, 0, np.where(moving & on_road & (enter <= leave), enter, np.inf))
    near = on_road & (vehicles.speeds > DANGEROUS_M_S) & ((ttc_s < NEAR_MISS_S) | (clearance_m < NEAR_MISS_M))
    return Conflicts(hit, near, ttc_s)


def from_outline(outline: Outline, places: Floats) -> tuple[Floats, Floats]:
    """Metres from each place to a polygon, 0 inside it, and the direction of its nearest edge."""
    corners = np.array(outline, float)
    edges, offsets = np.roll(corners, -1, axis=0) - corners, places[:, None] - corners
    squares = np.maximum((edges**2).sum(1), 1e-12)
    share = ((offsets * edges).sum(2) / squares).clip(0, 1)
    distances = np.linalg.norm(offsets - share[..., None] * edges, axis=2)
    nearest, distance = np.where(squares > 1e-12, distances, np.inf).argmin(1), distances.min(1)
    straddles = (offsets[..., 1] >= 0) != (offsets[..., 1] >= edges[:, 1])
    inside = (straddles & (_cross(edges, offsets) * edges[:, 1] > 0)).sum(1) % 2 == 1
    return np.where(inside | (distance < 0.01), 0, distance), (edges / np.sqrt(squares)[:, None])[nearest]


def road_distance(areas: Sequence[Area], places: Floats) -> Floats:
    """Metres to the nearest road or bicycle lane, and 0 on one."""
    distances = [from_outline(area.outline, places)[0] for area in areas if area.label in ROADWAY]
    return np.asarray(np.min([np.full(len(places), np.inf), *distances], axis=0))


@dataclass(frozen=True)
class Walk:
    time_s: Floats
    places: Floats

    def at(self, time_s: Floats) -> Floats:
        return np.stack([np.interp(time_s, self.time_s, axis) for axis in self.places.T], axis=-1)

    def velocity(self, time_s: Floats) -> Floats:
        """Over half a second, which is about one step and evens out its sway."""
        start, end = ((time_s + half).clip(self.time_s[0], self.time_s[-1]) for half in (-0.25, 0.25))
        return np.asarray((self.at(end) - self.at(start)) / np.maximum(end - start, 1e-9)[:, None])


class _Passage(NamedTuple):
    """A vehicle's way over the line of a crossing."""

    along_m: float
    cleared_s: float
    """When its rear passed; infinite if the recording ends first."""
    due_s: float
    """When its front would have come, at the speed that it had when the person stepped off."""


def _passage(time_s: Floats, vehicle: Bodies, start: Floats, end: Floats, stepped_s: float) -> _Passage | None:
    path = np.vstack([vehicle.places, vehicle.places[-1] + 1000 * vehicle.forwards[-1]])
    way = (end - start) / np.linalg.norm(end - start)
    side = _cross(way, path - start)
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    for at in np.flatnonzero((side[:-1] > 0) != (side[1:] > 0)):
        share = side[at] / (side[at] - side[at + 1])
        along_m = float((path[at] + share * (path[at + 1] - path[at]) - start) @ way)
        if 0 <= along_m <= np.linalg.norm(end - start):
            line_m, half_m = travelled[at] + share * (travelled[at + 1] - travelled[at]), vehicle.half_sizes[0, 1]
            cleared_s = np.interp(line_m + half_m, travelled[:-1], time_s, right=np.inf)
            seen_s = max(stepped_s, time_s[0])
            left_m = line_m - half_m - np.interp(seen_s, time_s, travelled[:-1])
            speed = np.interp(seen_s, time_s, vehicle.speeds)
            coming = speed > MOVING_M_S and left_m > 0 and seen_s <= time_s[-1]
            return _Passage(along_m, float(cleared_s), float(seen_s + left_m / speed) if coming else np.inf)
    return None


def _gaps(walk: Walk, first: int, last: int, arrived_s: float, vehicles: list[tuple[Floats, Bodies]]) -> list[float]:
    """For each vehicle that the person went in front of, the time since the one before it in its lane."""
    start, end, stepped_s = walk.places[first], walk.places[last], walk.time_s[first]
    along = np.maximum.accumulate((walk.places[first : last + 1] - start) @ (end - start) / np.linalg.norm(end - start))
    ahead, behind = list[_Passage](), list[_Passage]()
    for passage in filter(None, (_passage(*vehicle, start, end, stepped_s) for vehicle in vehicles)):
        reached_s = np.interp(passage.along_m, along, walk.time_s[first : last + 1])
        (ahead if passage.cleared_s <= reached_s else behind).append(passage)
    gaps = []
    for closer in behind:
        leads = [lead.cleared_s for lead in ahead if abs(lead.along_m - closer.along_m) < _SAME_LANE_M]
        gaps.append(closer.due_s - max([arrived_s, *leads]))
    return [gap for gap in gaps if 0 < gap < np.inf]


def _crossings(walk: Walk, distance_m: Floats) -> list[tuple[int, int]]:
    """The stretches on the road that led off it again, and not straight back."""
    return [
        (first, last)
        for first, last in runs(distance_m == 0)
        if last < len(distance_m) - 1 and np.linalg.norm(walk.places[last] - walk.places[first]) >= _LEAST_CROSSING_M
    ]


def step_off_s(walk: Walk, areas: Sequence[Area]) -> float | None:
    """When the first crossing began, or without a whole one the first step onto the road."""
    distance_m = road_distance(areas, walk.places)
    steps = _crossings(walk, distance_m) or runs(distance_m == 0)
    return float(walk.time_s[steps[0][0]]) if steps else None


def measure(walk: Walk, areas: Sequence[Area], vehicles: list[tuple[Floats, Bodies]] | None) -> Measures:
    """`vehicles` has the times and states of each, and is None if the world was not recorded."""
    mapped = any(area.label in ROADWAY for area in areas)
    distance_m = road_distance(areas, walk.places) if mapped else np.zeros(len(walk.time_s))
    found = Measures()
    if vehicles is not None:
        met = [
            conflicts(bodies, walk.at(t), walk.velocity(t), np.interp(t, walk.time_s, distance_m) == 0)
            for t, bodies in vehicles
        ]
        least_s = min((float(each.ttc_s.min()) for each in met), default=np.inf)
        found = Measures(
            least_ttc_s=least_s if least_s < np.inf else None,
            collisions=sum(bool(each.hit.any()) for each in met),
            near_misses=sum(bool(each.near.any() and not each.hit.any()) for each in met),
        )
    if not mapped or not (crossings := _crossings(walk, distance_m)):
        return found

    at_kerb, end = distance_m <= KERB_ZONE_M, crossings[-1][1]
    standing = at_kerb & (np.linalg.norm(walk.velocity(walk.time_s), axis=1) < STANDING_M_S)
    gaps = []
    for (_, earlier), (first, last) in pairwise([(0, 0), *crossings]):
        arrived_s = walk.time_s[earlier + int(at_kerb[earlier:].argmax())]
        gaps += _gaps(walk, first, last, arrived_s, vehicles or [])
    firsts, lasts = np.array(crossings).T
    metres = np.linalg.norm(walk.places[lasts] - walk.places[firsts], axis=1).sum()
    return replace(
        found,
        waiting_s=float(np.diff(walk.time_s[: end + 1]) @ standing[:end]),
        accepted_gap_s=float(min(gaps)) if gaps else None,
        crossing_speed_m_s=float(metres / (walk.time_s[lasts] - walk.time_s[firsts]).sum()),
    )
