"""The closed loop on the built-in street, in lockstep: render, predict, perceive, decide, move."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from salbridge.attention.crossing import MOVING_M_S, Bodies, conflicts
from salbridge.bridge.classes import VEHICLES
from salbridge.bridge.geometry import yaw_of
from salbridge.bridge.messages import Thing, World
from salbridge.pedestrians.policy import Minds, Pedestrian, Percept, Steerer
from salbridge.pedestrians.sight import Seen, Sight
from salbridge.simulator.crowd import Figure
from salbridge.simulator.film import FRAME_HZ
from salbridge.simulator.stage import COUNTDOWN_S, WORLD_HZ
from salbridge.simulator.street.layout import Band
from salbridge.simulator.street.traffic import FIRST_VEHICLE
from salbridge.simulator.street.world import Street

TICK_HZ = 30
LIMIT_S = 120
VISIBLE_S, ARRIVING_S = 1.0, 4.0


@dataclass(frozen=True)
class StepOff:
    """The moment at a kerb, and the vehicles that were then about to arrive."""

    time_ns: int
    known: frozenset[int]
    missed: frozenset[int]
    """Unknown, though they had been visible for long enough."""
    unseen: frozenset[int]


@dataclass(eq=False)
class Agent:
    figure: Figure
    steerer: Steerer
    track: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Seconds, x, z and the head's yaw."""
    visible: Counter[int] = field(default_factory=Counter)
    """In how many frames each vehicle was."""
    step_offs: list[StepOff] = field(default_factory=list)
    seen: Seen | None = None
    way: Band | None = None
    outcome: str | None = None
    hit_by: int | None = None


class Episode:
    """After each `tick`, `world` and `saw` tell whether it made a world state and frames."""

    def __init__(self, sight: Sight, street: Street, agents: Sequence[Agent], *, together: bool = True) -> None:
        """Unless `together`, nobody sees the pedestrians: neither drivers, nor they one another."""
        self.sight, self.street, self.agents, self._together = sight, street, agents, together
        self.worlds: list[World] = []
        self.world: World | None = None
        self.saw: list[Agent] = []
        self.time_ns = self.frames = 0
        self._tick = -1
        self._digest = hashlib.sha256()
        sight.enter(street)

    @classmethod
    def of(
        cls, sight: Sight, street: Street, figures: Sequence[Figure], minds: Minds, *, together: bool = True
    ) -> "Episode":
        agents = []
        for number, figure in enumerate(figures, street.seed * len(figures)):
            pedestrian = Pedestrian(number, figure.context, street.site, minds.behaviour)
            agents.append(Agent(figure, Steerer(minds.policy, pedestrian, figure.camera)))
        return cls(sight, street, agents, together=together)

    @property
    def walking(self) -> list[Agent]:
        return [agent for agent in self.agents if not agent.outcome]

    @property
    def things(self) -> tuple[Thing, ...]:
        """All that is in the street now, parked or not."""
        return *self.worlds[-1].things, *self.street.site.things

    @property
    def digest(self) -> str:
        """Of every place, head pose and known vehicle so far."""
        return self._digest.hexdigest()

    def run(self) -> Iterator[None]:
        """Yield after each tick, until nobody walks any more."""
        while self.walking and self.time_ns < LIMIT_S * 10**9:
            self.tick()
            yield

    def tick(self) -> None:
        self._tick += 1
        self.time_ns, walking = self._tick * 10**9 // TICK_HZ, self.walking
        for agent in walking:
            agent.figure.step(bool(self._tick) / TICK_HZ, self.street)
            self._follow(agent)
        self._digest.update(np.array([agent.track[-1] for agent in walking]).tobytes())
        self.world, self.saw = None, []
        if self._tick % (TICK_HZ // WORLD_HZ) == 0:
            if self._tick:
                self.street.step(1 / WORLD_HZ, [agent.figure.person for agent in walking] if self._together else [])
            self.world = self._show()
            self._end_walks(self.world)
            if self._tick % (TICK_HZ // FRAME_HZ) == 0 and self.walking:
                self._think(self.world)

    def _show(self) -> World:
        if len(self.agents) == 1 and self.agents[0].figure.context.time_pressure:
            self.street.countdown_s = COUNTDOWN_S - self.time_ns / 1e9
        people = [agent.figure.thing for agent in self.walking] if self._together else []
        self.worlds.append(World(time_ns=self.time_ns, things=(*self.street.things(), *people)))
        return self.worlds[-1]

    def _end_walks(self, world: World) -> None:
        vehicles = [thing for thing in world.things if thing.label in VEHICLES and abs(thing.position[0]) < 70]
        for agent in self.walking:
            place = agent.figure.x, agent.figure.z
            near = [vehicle for vehicle in vehicles if math.dist(vehicle.position[::2], place) < 3.5]
            if near and (hits := conflicts(Bodies.of(near), np.array(place), np.zeros(2), True).hit).any():
                agent.outcome, agent.hit_by = "hit", near[np.argmax(hits)].instance
            elif agent.figure.arrived:
                agent.outcome = "crossed"

    def _think(self, world: World) -> None:
        self.saw = self.walking
        self.frames += len(self.saw)
        views = self.sight.see([agent.figure for agent in self.saw], world.things, self.street.site.things)
        for agent, seen in zip(self.saw, views, strict=True):
            agent.seen, figure, ids = seen, agent.figure, seen.images.instances
            agent.visible.update(np.flatnonzero(np.bincount(ids[ids >= FIRST_VEHICLE])).tolist())
            images, maps = (seen.images.rgb, ids), (seen.mean, seen.variance)
            percept = Percept(self.time_ns / 1e9, seen.camera, figure.goal, *images, *maps, world.things)
            figure.steer(agent.steerer(percept, self.time_ns))
            self._digest.update(repr(sorted(agent.steerer.known or ())).encode())

    def _follow(self, agent: Agent) -> None:
        figure = agent.figure
        agent.track.append((self.time_ns / 1e9, figure.x, figure.z, yaw_of(figure.head)))
        way = next((way for way in self.street.layout.carriageways if way.holds(figure.z)), None)
        if way and way != agent.way:
            agent.way, known = way, agent.steerer.known or frozenset()
            arriving = {
                vehicle.instance
                for vehicle in self.street.traffic.vehicles
                if way.holds(vehicle.lane.z)
                and vehicle.speed > MOVING_M_S
                and vehicle.rear_m < vehicle.lane.direction * figure.x <= vehicle.front_m + ARRIVING_S * vehicle.speed
            }
            missed = frozenset(each for each in arriving - known if agent.visible[each] >= VISIBLE_S * FRAME_HZ)
            agent.step_offs.append(
                StepOff(self.time_ns, known & arriving, missed, frozenset(arriving - known - missed))
            )
