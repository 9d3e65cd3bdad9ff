"""Seeded traffic: who enters when, and who gives way to whom."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.simulator.street import layout as at
from salbridge.simulator.street.routes import Route
from salbridge.simulator.street.scenario import Flow
from salbridge.simulator.street.signals import Signals
from salbridge.simulator.street.vehicles import KERB_M, STANDING_GAP_M, Obstacle, Person, Vehicle

FIRST_VEHICLE = 1000  # lower instance ids are the street's
_END_M = at.HALF_LENGTH_M + 1  # inside the gates at the street's ends
_GIVE_WAY_S = 4.0

Made = TypeVar("Made", bound=Vehicle)


@dataclass
class _Queue:
    """Vehicles that follow one another, the foremost first."""

    lane: at.Band
    route: Route
    flow: Flow | None
    rng: np.random.Generator
    vehicles: list[Vehicle] = field(default_factory=list)
    due_s: float = 0.0


@dataclass
class _SideStreet:
    """Its vehicles turn toward the crossing. Each joins the queue of its lane as soon as it has decided to go."""

    queue: _Queue
    target: _Queue
    crossed: list[_Queue]
    line_m: float
    gone: Vehicle | None = None


class Traffic:
    def __init__(self, layout: at.Layout, signals: Signals, rng: np.random.Generator) -> None:
        self._layout, self._signals, flows = layout, signals, layout.scenario.traffic
        self._ids = itertools.cycle(range(FIRST_VEHICLE, 2**16))
        self._lanes = []
        for lane in (strip for strip in layout.strips if strip.direction):
            motors = flows.from_left if lane.direction > 0 else flows.from_right
            route = Route([(-lane.direction * _END_M, lane.z), (lane.direction * _END_M, lane.z)], _END_M)
            self._lanes.append(
                _Queue(lane, route, motors if lane.label == Label.ROAD else flows.cyclists, rng.spawn(1)[0])
            )
        arms = {1: flows.from_near_street, -1: flows.from_far_street}
        self._side_streets = [self._side_street(side, flow, *rng.spawn(1)) for side, flow in arms.items() if flow]
        for _ in range(400):  # fill the street before anybody looks
            self.step(0.15)

    def _side_street(self, side: int, flow: Flow, rng: np.random.Generator) -> _SideStreet:
        x, kerb_z = self._layout.junction_x or 0.0, self._layout.sides[side]
        lanes, direction = self._lanes[::side], -int(np.sign(x))
        first = next(n for n, q in enumerate(lanes) if (q.lane.label, q.lane.direction) == (Label.ROAD, direction))
        lane, x = lanes[first].lane, x + side * at.SIDE_HALF_M / 2
        start = x, kerb_z + side * (at.SIDE_LENGTH_M + 1)
        route = Route.round_corner(start, (x, lane.z), (direction * _END_M, lane.z), 5.0, _END_M)
        line_m = route.marks_m[0] + at.SIDE_LENGTH_M + 0.2
        return _SideStreet(_Queue(lane, route, flow, rng), lanes[first], lanes[:first], line_m)

    @property
    def vehicles(self) -> list[Vehicle]:
        return [vehicle for queue in self._queues() for vehicle in queue.vehicles]

    def insert(self, lane: at.Band, kind: type[Made], front_m: float, speed: float) -> Made:
        """Put a car into a lane, in place of those that it would crowd."""
        queue = next(queue for queue in self._lanes if queue.lane == lane)
        new = kind(next(self._ids), Label.CAR, lane, queue.route, front_m, speed, speed, yields=False)
        room_m = STANDING_GAP_M + 0.7 * speed
        others = [v for v in queue.vehicles if v.rear_m > new.front_m + room_m or v.front_m < new.rear_m - room_m]
        for street in self._side_streets:
            street.gone = None if street.gone in set(queue.vehicles) - set(others) else street.gone
        others.insert(sum(other.front_m > new.front_m for other in others), new)
        queue.vehicles[:] = others
        return new

    def _queues(self) -> list[_Queue]:
        return self._lanes + [street.queue for street in self._side_streets]

    def step(self, seconds: float, people: Sequence[Person] = ()) -> None:
        self._signals.time_s += seconds
        for queue in self._queues():
            self._admit(queue, seconds)
        blocked = []
        for street in self._side_streets:
            self._turn(street)
            blocked += street.crossed if street.gone and street.gone.turning else []
            first = [(street.line_m + STANDING_GAP_M, 0.0)] + [(v.rear_m, v.speed) for v in [street.gone] if v]
            self._drive(street.queue, seconds, people, first, None)
        for queue in self._lanes:
            entry_m = self._junction(queue)[0] if any(queue is other for other in blocked) else None
            self._drive(queue, seconds, people, [], entry_m)
            if queue.vehicles and queue.vehicles[0].rear_m > _END_M:
                gone = queue.vehicles.pop(0)
                for street in self._side_streets:
                    street.gone = None if street.gone is gone else street.gone

    def _drive(
        self, queue: _Queue, seconds: float, people: Sequence[Person], ahead: list[Obstacle], entry_m: float | None
    ) -> None:
        index, way = next((n, way) for n, way in enumerate(self._layout.carriageways) if way.holds(queue.lane.z))
        light = self._signals.states(index)[0]
        near = [person for person in people if way.holds(person.z, KERB_M)]
        last_m = max((queue.lane.direction * person.x for person in near), default=np.inf)
        for vehicle in queue.vehicles:
            stops = vehicle.heed_light(light, -at.STOP_LINE_M) if light else []
            if people and (vehicle.turning or vehicle.rear_m < last_m):
                stops += vehicle.heed_people(
                    seconds, people if vehicle.turning else near, way, self._layout.scenario.crossing
                )
            vehicle.stopping = bool(stops)
            if entry_m is not None and vehicle.front_m < entry_m:
                stops.append((entry_m, 0.0))
            vehicle.drive(seconds, ahead + stops)
            ahead = [(vehicle.rear_m, vehicle.speed)]

    def _junction(self, queue: _Queue) -> tuple[float, float]:
        """Where a lane enters and leaves the part of the junction that turning vehicles sweep."""
        middle_m = queue.lane.direction * (self._layout.junction_x or 0.0)
        return middle_m - at.SIDE_HALF_M - 3, middle_m + at.SIDE_HALF_M + 3

    def _turn(self, street: _SideStreet) -> None:
        waiting = street.queue.vehicles
        if not waiting or street.line_m - waiting[0].front_m > 3 + 2 * waiting[0].speed:
            return
        if any(other.gone and other.gone.turning for other in self._side_streets if other is not street):
            return
        turner, lane = waiting[0], street.target.vehicles
        for queue in (*street.crossed, street.target):
            enter_m, leave_m = self._junction(queue)
            if queue is street.target:
                enter_m, leave_m = min(enter_m, turner.rear_m - STANDING_GAP_M), leave_m - 3
            for other in queue.vehicles:
                if not other.turning and other.rear_m < leave_m and other.front_m + other.speed * _GIVE_WAY_S > enter_m:
                    return
        street.gone = waiting.pop(0)
        lane.insert(sum(other.front_m > turner.front_m for other in lane), turner)

    def _admit(self, queue: _Queue, seconds: float) -> None:
        queue.due_s -= seconds
        flow, rng, start_m = queue.flow, queue.rng, queue.route.marks_m[0]
        if not flow or queue.due_s > 0:
            return
        room_m = min((vehicle.rear_m - start_m for vehicle in queue.vehicles[-1:]), default=np.inf)
        if room_m > STANDING_GAP_M + flow.speed_kmh[1] / 3.6 * 1.5:
            label = Label.TRUCK if rng.random() < flow.van_share else Label.CAR
            label = Label.BICYCLE if queue.lane.label == Label.BICYCLE_LANE else label
            speed, yields = rng.uniform(*flow.speed_kmh) / 3.6, rng.random() < flow.yield_share
            queue.vehicles.append(
                Vehicle(next(self._ids), label, queue.lane, queue.route, start_m, speed, speed, yields)
            )
            queue.due_s = rng.uniform(*flow.headway_s)
