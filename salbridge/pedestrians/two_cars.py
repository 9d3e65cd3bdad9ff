"""The two-car experiment: wait at the kerb of one lane, let the first car pass, and cross before the second or not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from statistics import NormalDist
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Context
from salbridge.documents import Section, read_yaml
from salbridge.errors import InputError
from salbridge.pedestrians.behaviour import Behaviour, Walking
from salbridge.pedestrians.episode import Agent, Episode
from salbridge.pedestrians.policy import Minds, Pedestrian, Steerer
from salbridge.pedestrians.sight import Sight
from salbridge.simulator.crowd import FIRST_FIGURE, Figure, mixed_context
from salbridge.simulator.street.scenario import Flows, Scenario, Share, Speed
from salbridge.simulator.street.vehicles import SIZES, Obstacle, Vehicle
from salbridge.simulator.street.world import Street

HIKER = files(__package__) / "hiker.yaml"
_ONE_LANE = Scenario(strips=("from_left",), traffic=Flows(), passers_by=0)
_LEAD_IN_S = 4.0
_TOO_LATE_S = 0.7  # whoever steps off later means to go behind the second car


class Figures(Section, frozen=True, kw_only=True):
    source: str
    speeds_kmh: Annotated[tuple[Speed, ...], msgspec.Meta(min_length=1)]
    accepted: Annotated[dict[Annotated[float, msgspec.Meta(ge=1, le=15)], Share], msgspec.Meta(min_length=1)]
    walking_m_s: Walking
    walking_spread_m_s: Share


def load_figures(file: Path | None = None) -> Figures:
    return read_yaml(file or HIKER, Figures, f"The figures {file or 'that are built in'}")


@dataclass(eq=False)
class _Unyielding(Vehicle):
    def drive(self, seconds: float, obstacles: list[Obstacle]) -> None:
        self.front_m += self.speed * seconds


def takers(sight: Sight, minds: Minds, gap_s: float, speed_kmh: float, people: Sequence[int]) -> int:
    """How many of these people take the gap. They share one pass of the cars, and do not see one another."""
    street, speed = Street(_ONE_LANE, people[0]), speed_kmh / 3.6
    rng, lane, length_m = np.random.default_rng([people[0], 5]), street.layout.strips[0], SIZES[Label.CAR][2]
    first_s = _LEAD_IN_S + rng.random() / 3  # anywhere between two frames
    second_s = first_s + length_m / speed + gap_s
    for due_s in (first_s, second_s):
        street.traffic.insert(lane, _Unyielding, -speed * due_s, speed)
    agents, start, end = [], (0.0, lane.near_z + 0.45), (0.0, lane.far_z - 1.5)
    for instance, number in enumerate(people, FIRST_FIGURE):
        figure = Figure(instance, mixed_context(number, Context()), rng.uniform(1.6, 1.9), start, end)
        told = Pedestrian(number, figure.context, street.site, minds.behaviour, wait_until_s=first_s)
        agents.append(Agent(figure, Steerer(minds.policy, told, figure.camera)))
    episode = Episode(sight, street, agents, together=False)
    while episode.walking and episode.time_ns / 1e9 < second_s - _TOO_LATE_S:
        episode.tick()
        for agent in (agent for agent in episode.walking if agent.step_offs):
            agent.outcome = "took it" if episode.time_ns / 1e9 >= first_s else "too early"
    return sum(agent.outcome == "took it" for agent in agents)


def _curve(shares: dict[float, float]) -> tuple[float, float]:
    """The log of the gap that half take, and the spread of that log. Shares near 0 or 1 count for less."""
    normal = NormalDist()
    scores = [normal.inv_cdf(min(max(share, 0.01), 0.99)) for share in shares.values()]
    slope, offset = np.polyfit(np.log(list(shares)), scores, 1, w=np.sqrt(list(map(normal.pdf, scores)))).tolist()
    slope = max(slope, 1e-3)
    return -offset / slope, 1 / slope


def first_guess(behaviour: Behaviour, figures: Figures) -> Behaviour:
    if len(figures.accepted) < 2 or _curve(figures.accepted)[1] > 3:
        raise InputError("A fit needs two gaps or more in the figures, and the longer ones taken more often.")
    return replace(behaviour, walking_m_s=figures.walking_m_s, walking_spread_m_s=figures.walking_spread_m_s)


def next_guess(behaviour: Behaviour, got: dict[float, float], wanted: dict[float, float]) -> Behaviour:
    """Caution scales most of the gap that a person needs, and the variances of its log add up."""
    (middle, spread), (wanted_middle, wanted_spread) = _curve(got), _curve(wanted)
    caution = behaviour.caution * math.exp(min(max(1.2 * (wanted_middle - middle), -0.5), 0.5))
    variance = behaviour.caution_spread**2 + min(max(wanted_spread**2 - spread**2, -0.1), 0.1)
    spread = math.sqrt(min(max(variance, 0), 1))
    return replace(behaviour, caution=round(min(max(caution, 0.2), 5), 3), caution_spread=round(spread, 3))
