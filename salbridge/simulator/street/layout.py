"""Where a scenario's parts lie. The road runs along X, and is crossed along -Z at x = 0.

The pavement is at y = 0. The origin lies on the near one, so that a head pose from any tracking space stands there.
"""

from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Area, Crossing
from salbridge.simulator.street.scenario import Scenario

Point = tuple[float, float]

NEAR_WALL_Z, NEAR_KERB_Z, PAVEMENT_M = 3.0, -2.0, 5.0
ROAD_Y = -0.12
HALF_LENGTH_M, SIDE_LENGTH_M = 135.0, 60.0
CROSSING_HALF_M, STOP_LINE_M = 2.0, 4.5
JUNCTION_M, SIDE_HALF_M, SIDE_PAVEMENT_M, CORNER_M = 11.5, 3.25, 3.25, 3.0
_WIDTHS_M = {"from": 3.5, "bicycles": 1.6, "parking": 2.2, "island": 2.6}
_LABELS = {"from": Label.ROAD, "bicycles": Label.BICYCLE_LANE, "parking": Label.PARKING_SLOT, "island": Label.SIDEWALK}


@dataclass(frozen=True)
class Band:
    """A strip of the street, or several side by side."""

    label: Label
    near_z: float
    far_z: float
    direction: int = 0
    """Of its traffic along X."""

    @property
    def z(self) -> float:
        return (self.near_z + self.far_z) / 2

    def holds(self, z: float, margin_m: float = 0.0) -> bool:
        return self.far_z - margin_m < z < self.near_z + margin_m


def rectangle(x: Point, z: Point) -> tuple[Point, ...]:
    return (x[0], z[0]), (x[1], z[0]), (x[1], z[1]), (x[0], z[1])


class Layout:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        kinds = [strip.split("_")[0] for strip in scenario.strips]
        edges = pairwise(accumulate((-_WIDTHS_M[kind] for kind in kinds), initial=NEAR_KERB_Z))
        directions = [strip.endswith("left") - strip.endswith("right") for strip in scenario.strips]
        self.strips = [Band(_LABELS[kind], *z, way) for kind, z, way in zip(kinds, edges, directions, strict=True)]
        groups = [list(strips) for driven, strips in groupby(self.strips, lambda s: s.direction != 0) if driven]
        self.carriageways = [Band(Label.ROAD, strips[0].near_z, strips[-1].far_z) for strips in groups]
        self.island = next((strip for strip in self.strips if strip.label == Label.SIDEWALK), None)
        self.road = Band(Label.ROAD, NEAR_KERB_Z, self.strips[-1].far_z)
        self.sides = {1: NEAR_KERB_Z, -1: self.road.far_z}
        """The way along Z from each kerb to its houses, and that kerb's z."""
        self.junction_x = {"left": -JUNCTION_M, "right": JUNCTION_M, None: None}[scenario.junction]
        self.start, self.goal = (scenario.start_x_m, 0.7), (scenario.goal_x_m, self.road.far_z - 2.3)

    def blocks(self, half_gap_m: float) -> list[Point]:
        """The street's length from x to x, without this much on either side of the junction's middle."""
        if self.junction_x is None:
            return [(-HALF_LENGTH_M, HALF_LENGTH_M)]
        return [(-HALF_LENGTH_M, self.junction_x - half_gap_m), (self.junction_x + half_gap_m, HALF_LENGTH_M)]

    def beside_junction(self, x: float, margin_m: float) -> bool:
        return self.junction_x is not None and abs(x - self.junction_x) < SIDE_HALF_M + margin_m

    def pavement(self, side: int, block: Point, inset_m: float = 0.0) -> tuple[Point, ...]:
        """A convex outline that goes on under the houses. It is rounded where it meets the junction."""
        kerb_z, outline = self.sides[side], list[Point]()
        for x, inward in zip(block, (1, -1), strict=True):
            radius = CORNER_M if abs(x) < HALF_LENGTH_M else inset_m
            turns = np.linspace(0, np.pi / 2, 7)[::inward] if radius > inset_m else np.zeros(1)
            xs = x + inward * (radius - (radius - inset_m) * np.cos(turns))
            zs = kerb_z + side * (radius - (radius - inset_m) * np.sin(turns))
            corner = [(x + inward * inset_m, kerb_z + side * SIDE_LENGTH_M)]
            outline += corner * (inward > 0) + list(zip(xs.tolist(), zs.tolist(), strict=True)) + corner * (inward < 0)
        return tuple(outline)

    def ground_y(self, x: float, z: float) -> float:
        on_island = self.island is not None and self.island.holds(z)
        return ROAD_Y if (self.road.holds(z) and not on_island) or self.beside_junction(x, 0) else 0.0

    def areas(self) -> tuple[Area, ...]:
        """From the bottom up, as a map draws them."""
        length, areas = (-HALF_LENGTH_M, HALF_LENGTH_M), []
        for side, kerb_z in self.sides.items():
            back_z = kerb_z + side * SIDE_LENGTH_M
            areas.append(Area(Label.SIDEWALK, rectangle(length, (kerb_z, back_z))))
            houses = (kerb_z + side * PAVEMENT_M, back_z)
            areas += [Area(Label.BUILDING, rectangle(x, houses)) for x in self.blocks(SIDE_HALF_M + SIDE_PAVEMENT_M)]
        for strip in self.strips:
            traffic = (float(strip.direction), 0.0) if strip.direction else None
            areas.append(Area(strip.label, rectangle(length, (strip.near_z, strip.far_z)), traffic))
        if (x := self.junction_x) is not None:
            across = (NEAR_KERB_Z + SIDE_LENGTH_M, self.road.far_z - SIDE_LENGTH_M)
            areas.append(Area(Label.ROAD, rectangle((x - SIDE_HALF_M, x + SIDE_HALF_M), across)))
        return tuple(areas)

    def crossings(self) -> tuple[Crossing, ...]:
        kind, across = self.scenario.crossing, (-CROSSING_HALF_M, CROSSING_HALF_M)
        if kind == "unmarked":
            return ()
        return tuple(Crossing(kind, rectangle(across, (way.near_z, way.far_z))) for way in self.carriageways)
