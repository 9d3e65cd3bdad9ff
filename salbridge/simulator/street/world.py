"""One run of a scenario: all that stands and moves in it."""

import math
from collections.abc import Sequence

import numpy as np

from salbridge.attention.crossing import Bodies, conflicts
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles
from salbridge.bridge.messages import Site, Thing
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.passers import Passers
from salbridge.simulator.street.scenario import Scenario
from salbridge.simulator.street.signals import Signals, display
from salbridge.simulator.street.traffic import Traffic
from salbridge.simulator.street.vehicles import SIZES, Person

SLOT_M = 6.0
_FIRST_PARKED = 900
_CLEAR_VIEW_M = {1: 48.0, -1: 9.0}  # only blockers may hide the traffic from the near kerb


def parking_slots(layout: at.Layout) -> list[tuple[float, at.Band]]:
    """The x of each slot's middle, and its strip."""
    xs = [side * SLOT_M * count for side in (-1, 1) for count in range(2, 15)]
    strips = [strip for strip in layout.strips if strip.label == Label.PARKING_SLOT]
    return [(x, strip) for strip in strips for x in xs if not layout.beside_junction(x, 8)]


def _parked(layout: at.Layout, rng: np.random.Generator) -> tuple[Thing, ...]:
    scenario, found = layout.scenario, []
    for blocker in scenario.blockers:
        y, z = (at.ROAD_Y, layout.strips[0].z) if blocker.stands_on == "road" else (0.0, at.NEAR_KERB_Z + 1.1)
        found.append((Label.TRUCK if blocker.kind == "van" else Label.CAR, blocker.x_m, y, z, 1))
    for x, strip in parking_slots(layout):
        side = 1 if strip == layout.strips[0] else -1
        free = side < 0 or all(abs(x - blocker.x_m) > SLOT_M for blocker in scenario.blockers)
        if rng.random() < scenario.parked_share and abs(x) > _CLEAR_VIEW_M[side] and free:
            found.append((Label.CAR, x + rng.uniform(-0.4, 0.4), at.ROAD_Y, strip.z, side))
    return tuple(
        Thing(instance, int(label), (x, y + SIZES[label][1] / 2, z), from_angles(-side * math.pi / 2), SIZES[label])
        for instance, (label, x, y, z, side) in enumerate(found, _FIRST_PARKED)
    )


class Street:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.layout, self.seed = at.Layout(scenario), seed
        parking, lights, traffic, passers = np.random.default_rng([seed, 1]).spawn(4)
        goal = self.layout.goal[0], 0.0, self.layout.goal[1]
        self.site = Site(self.layout.areas(), _parked(self.layout, parking), goal, self.layout.crossings())
        self.signals = Signals(self.layout, lights)
        self.traffic = Traffic(self.layout, self.signals, traffic)
        self.passers = Passers(self.layout, passers)
        self.countdown_s: float | None = None
        self._endangering: dict[int, bool] = {}  # whether each vehicle that came too close has hit

    def step(self, seconds: float, people: Sequence[Person] = ()) -> None:
        self.traffic.step(seconds, people)
        self.passers.step(seconds, people)

    def things(self) -> list[Thing]:
        """All that moves or switches. Parked vehicles are in `site`."""
        moving = [each.thing for each in self.traffic.vehicles] + [each.thing for each in self.passers.all]
        return [*moving, *self.signals.things(), display(self.layout, self.countdown_s)]

    def incidents(self, place: at.Point, velocity: at.Point) -> list[tuple[str, int]]:
        """Each vehicle gives one event at most: a "collision" at once, or a "near_miss" when it has gone by."""
        near = [v.thing for v in self.traffic.vehicles if math.dist(v.position[::2], place) < 12 + 1.5 * v.speed]
        on_road = any(way.holds(place[1]) for way in self.layout.carriageways) or self.layout.beside_junction(
            place[0], 0
        )
        events = []
        if near:
            found = conflicts(Bodies.of(near), np.array(place), np.array(velocity), on_road)
            for thing, hit, close in zip(near, found.hit, found.near, strict=True):
                if (hit or close) and not self._endangering.get(thing.instance):
                    self._endangering[thing.instance] = bool(hit)
                    events += [("collision", thing.instance)] * bool(hit)
        return events + self.near_misses({thing.instance for thing in near})

    def near_misses(self, still_near: set[int]) -> list[tuple[str, int]]:
        gone = [instance for instance, hit in self._endangering.items() if not hit and instance not in still_near]
        self._endangering |= dict.fromkeys(gone, True)
        return [("near_miss", instance) for instance in gone]

    def walkable(self, x: float, z: float) -> at.Point:
        """The nearest place that is neither in a house nor in a parked vehicle."""
        layout, margin_m = self.layout, 0.35
        x = min(max(x, -60.0), 60.0)
        z = min(max(z, layout.road.far_z - at.PAVEMENT_M + margin_m), at.NEAR_WALL_Z - margin_m)
        for thing in self.site.things:
            if abs(dx := x - thing.position[0]) > 4:
                continue
            (width, _, length), dz = SIZES[Label(thing.label)], z - thing.position[2]
            inside_x, inside_z = length / 2 + margin_m - abs(dx), width / 2 + margin_m - abs(dz)
            if inside_x > 0 and inside_z > 0:
                x, z = (
                    (x + math.copysign(inside_x, dx), z)
                    if inside_x < inside_z
                    else (x, z + math.copysign(inside_z, dz))
                )
        return x, z
