"""The settings of a population, and the traits of one person in it."""

import math
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from statistics import NormalDist
from typing import Annotated

import msgspec

from salbridge.bridge.messages import CONTEXTS, Context
from salbridge.documents import Section, read_yaml
from salbridge.simulator.street.scenario import Share

BUILT_IN = files(__package__) / "behaviour.yaml"
Factor = Annotated[float, msgspec.Meta(ge=0.2, le=5)]
Walking = Annotated[float, msgspec.Meta(ge=0.5, le=2.5)]

_STRIDES = 0.7548776662466927, 0.5698402909980532  # powers of the plastic number, whose multiples fill a square evenly
_SLOWEST_M_S = 0.5


class Effect(Section, frozen=True, kw_only=True):
    """A context factor multiplies by these when it is true. When it is false, it divides caution and looking."""

    speed: Factor
    caution: Factor
    looking: Factor


class Behaviour(Section, frozen=True, kw_only=True):
    walking_m_s: Walking
    walking_spread_m_s: Share
    caution: Factor
    caution_spread: Share
    hurried: Effect
    risky: Effect
    looking_s: Annotated[float, msgspec.Meta(ge=0, le=10)]
    focus_deg: Annotated[float, msgspec.Meta(ge=0.5, le=20)]
    memory_s: Annotated[float, msgspec.Meta(ge=0.5, le=60)]
    distance_error: Share
    speed_blindness: Share


def load_behaviour(file: Path | None = None) -> Behaviour:
    return read_yaml(file or BUILT_IN, Behaviour, f"The behaviour {file or 'that is built in'}")


@dataclass(frozen=True)
class Traits:
    pace_m_s: float
    caution: float
    """Times the seconds that it takes to walk over a vehicle's path."""
    looking_s: float

    @classmethod
    def of(cls, behaviour: Behaviour, number: int, context: Context) -> "Traits":
        """People with successive numbers cover the population evenly, so a few dozen stand for it well."""
        group, member = divmod(number, len(CONTEXTS))  # contexts take turns, and each must get all kinds of people
        shares = (
            (0.1 + group * stride + member * turn) % 1 for stride, turn in zip(_STRIDES, (0.25, 0.75), strict=True)
        )
        quick, careful = (NormalDist().inv_cdf(min(max(share, 0.005), 0.995)) for share in shares)
        pace = max(behaviour.walking_m_s + quick * behaviour.walking_spread_m_s, _SLOWEST_M_S)
        caution, looking_s = behaviour.caution * math.exp(careful * behaviour.caution_spread), behaviour.looking_s
        caution *= math.sqrt(pace / behaviour.walking_m_s)  # the slow allow for only half of their slowness
        for effect, holds in ((behaviour.hurried, context.time_pressure), (behaviour.risky, context.risky)):
            power = {True: 1, False: -1, None: 0}[holds]
            pace *= effect.speed ** max(power, 0)
            caution, looking_s = caution * effect.caution**power, looking_s * effect.looking**power
        return cls(pace, caution, looking_s)
