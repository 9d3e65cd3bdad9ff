"""Scenarios, which are YAML files (docs/street.md)."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from salbridge.documents import Section, read_yaml
from salbridge.errors import InputError

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Speed = Annotated[float, msgspec.Meta(ge=5, le=100)]
Seconds = Annotated[float, msgspec.Meta(ge=1, le=600)]
Along = Annotated[float, msgspec.Meta(ge=-60, le=60)]
Strip = Literal["from_left", "from_right", "bicycles_from_left", "bicycles_from_right", "parking", "island"]

_BUILT_IN = files(__package__) / "scenarios"


class Flow(Section, frozen=True, kw_only=True):
    """For each lane. Values are drawn evenly between the two given."""

    speed_kmh: tuple[Speed, Speed]
    headway_s: tuple[Seconds, Seconds]
    yield_share: Share = 0.0
    van_share: Share = 0.15

    def __post_init__(self) -> None:
        if any(low > high for low, high in (self.speed_kmh, self.headway_s)):
            raise ValueError("speed_kmh and headway_s take the lower value first")


class Flows(Section, frozen=True, kw_only=True):
    from_left: Flow | None = None
    from_right: Flow | None = None
    from_near_street: Flow | None = None
    from_far_street: Flow | None = None
    cyclists: Flow | None = None


class Lights(Section, frozen=True, kw_only=True):
    drive_s: Seconds = 12.0
    walk_s: Seconds = 7.0
    lag_s: Annotated[float, msgspec.Meta(ge=0, le=600)] = 0.0


class Blocker(Section, frozen=True, kw_only=True):
    x_m: Along
    stands_on: Literal["road", "pavement"]
    kind: Literal["van", "car"] = "van"


class Scenario(Section, frozen=True, kw_only=True):
    strips: Annotated[tuple[Strip, ...], msgspec.Meta(max_length=12)]
    traffic: Flows
    crossing: Literal["unmarked", "zebra", "lights"] = "unmarked"
    lights: Lights = Lights()
    junction: Literal["left", "right"] | None = None
    blockers: tuple[Blocker, ...] = ()
    parked_share: Share = 0.5
    passers_by: Annotated[int, msgspec.Meta(ge=0, le=40)] = 12
    start_x_m: Annotated[float, msgspec.Meta(ge=-4, le=4)] = -2.5
    goal_x_m: Annotated[float, msgspec.Meta(ge=-4, le=4)] = 3.0

    def __post_init__(self) -> None:
        strips, flows = self.strips, self.traffic
        if not {"from_left", "from_right"} & set(strips):
            raise ValueError("strips needs a lane: from_left or from_right")
        if "parking" in strips[1:-1]:
            raise ValueError("parking must be the first or the last of the strips")
        if "island" in strips:
            sides = next(((a, b) for (a, middle), (_, b) in pairwise(pairwise(strips)) if middle == "island"), ())
            if strips.count("island") > 1 or not sides or "parking" in sides or self.junction:
                raise ValueError("there may be one island, between two lanes, and then no junction")
        needs = {"from_left": "from_left", "from_right": "from_right"}
        needs |= dict.fromkeys(("from_near_street", "from_far_street"), f"from_{self.junction}")
        for flow, strip in needs.items():
            if getattr(flows, flow) and strip not in strips:
                lacking = "a junction" if "street" in flow and not self.junction else f"a {strip} among the strips"
                raise ValueError(f"traffic {flow} needs {lacking}")
        if flows.cyclists and not any(strip.startswith("bicycles") for strip in strips):
            raise ValueError("cyclists need bicycles_from_left or bicycles_from_right among the strips")
        for blocker in self.blockers:
            if blocker.stands_on == "road" and strips[0] != "parking":
                raise ValueError("a blocker on the road needs parking as the first of the strips")
            if abs(blocker.x_m) < 3.8:
                raise ValueError("a blocker's x_m must be 3.8 m or more to either side, or it stands in the way")
            if self.junction == ("left" if blocker.x_m < 0 else "right") and abs(blocker.x_m) < 22:
                raise ValueError("a blocker stands in the junction: move it to the other side, or 22 m away")


def scenario_files(own: Path | None = None) -> dict[str, Traversable]:
    """By name: the built-in ones, and those in the user's folder, which win."""
    found = [*_BUILT_IN.iterdir(), *(own.iterdir() if own else [])]
    named = {Path(file.name): file for file in found if not file.name.startswith(".")}
    return {name.stem: named[name] for name in sorted(named) if name.suffix.lower() in (".yaml", ".yml")}


def load_scenario(name: str, own: Path | None = None) -> Scenario:
    known = scenario_files(own)
    if name not in known:
        raise InputError(f"There is no scenario {name!r}. Choose one of: {', '.join(known)}.")
    return read_yaml(known[name], Scenario, f"The scenario {known[name].name}")


def load_scenarios(own: Path | None = None) -> dict[str, Scenario]:
    return {name: load_scenario(name, own) for name in scenario_files(own)}
