"""Scenarios, which are YAML files, and the street's fixed measures."""

from importlib.resources import files

import msgspec

from salbridge.errors import InputError

# The pavement is at y = 0. The origin lies on the near one, facing the crossing, so that a head
# pose from any tracking space stands there.
NEAR_WALL_Z, NEAR_KERB_Z, FAR_KERB_Z, FAR_WALL_Z = 3.0, -2.0, -9.0, -13.0
ROAD_Y = -0.12
LANES = {1: -3.75, -1: -7.25}  # direction along X: the lane's z. Traffic keeps right.
ZEBRA_HALF_WIDTH_M = 2.0
HALF_LENGTH_M = 140.0

_FOLDER = files("salbridge.simulator") / "scenarios"


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    speed_kmh: tuple[float, float]
    headway_s: tuple[float, float]
    yield_share: float
    van_share: float
    start: tuple[float, float]
    goal: tuple[float, float]


def scenario_names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _FOLDER.iterdir() if file.name.endswith(".yaml"))


def load_scenario(name: str) -> Scenario:
    if name not in scenario_names():
        raise InputError(f"There is no scenario {name!r}. Choose one of: {', '.join(scenario_names())}.")
    return msgspec.yaml.decode((_FOLDER / f"{name}.yaml").read_bytes(), type=Scenario)
