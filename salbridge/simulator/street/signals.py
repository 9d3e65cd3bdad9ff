"""Traffic lights, in the German order, and the display at the bus stop."""

import math

import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles
from salbridge.bridge.messages import Thing
from salbridge.simulator.street.layout import CROSSING_HALF_M, STOP_LINE_M, Layout

DISPLAY = 1  # instance ids; the lights follow
DRIVERS_SIZE, WALKERS_SIZE, DISPLAY_SIZE = (0.36, 1.05, 0.25), (0.36, 0.72, 0.25), (1.9, 0.8, 0.16)
TIME_OF_DAY = "12:07"  # so that the picture hardly tells whether there is time pressure
_AMBER_S, _ALL_RED_S, _CLEARING_S, _RED_AMBER_S = 3.0, 2.0, 5.0, 1.0


def display(layout: Layout, left_s: float | None = None) -> Thing:
    """The countdown is part of the street, so that gaze on it is not taken for gaze on what lies behind."""
    x, z = layout.goal
    shown = TIME_OF_DAY if left_s is None else "{}:{:02}".format(*divmod(min(max(math.ceil(left_s), 0), 5999), 60))
    return Thing(DISPLAY, int(Label.TRAFFIC_SIGN), (x, 3.1, z - 0.5), from_angles(math.pi), DISPLAY_SIZE, state=shown)


class Signals:
    """Each carriageway has its own, which lag behind those of the one before."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self._layout, self._timing = layout, layout.scenario.lights
        self.present = layout.scenario.crossing == "lights"
        timing = self._timing
        self._phases = [
            (timing.drive_s, "green", "red"),
            (_AMBER_S, "amber", "red"),
            (_ALL_RED_S, "red", "red"),
            (timing.walk_s, "red", "green"),
            (_CLEARING_S, "red", "red"),
            (_RED_AMBER_S, "red_amber", "red"),
        ]
        self._cycle_s = sum(seconds for seconds, _, _ in self._phases)
        self.time_s = rng.uniform(0, self._cycle_s)

    def states(self, carriageway: int) -> tuple[str | None, str | None]:
        """For drivers and for walkers. None without lights."""
        into_s = (self.time_s - carriageway * self._timing.lag_s) % self._cycle_s
        for seconds, drivers, walkers in self._phases if self.present else []:
            if (into_s := into_s - seconds) <= 1e-9:
                return drivers, walkers
        return None, None

    def things(self) -> list[Thing]:
        """Each faces those whom it is for."""
        heads = []
        for index, way in enumerate(self._layout.carriageways if self.present else []):
            drivers, walkers = self.states(index)
            near_z = way.near_z + 0.45 if index else self._layout.sides[1] + 0.45
            far_z = way.far_z - 0.45 if way != self._layout.carriageways[-1] else self._layout.sides[-1] - 0.45
            heads.append(((CROSSING_HALF_M + 0.3, 2.5, far_z), math.pi, WALKERS_SIZE, walkers))
            heads.append(((-CROSSING_HALF_M - 0.3, 2.5, near_z), 0.0, WALKERS_SIZE, walkers))
            for direction in sorted({strip.direction for strip in self._layout.strips if way.holds(strip.z)}):
                x, yaw = -direction * (STOP_LINE_M - 1.2), direction * math.pi / 2
                heads += [((x, 2.7, z), yaw, DRIVERS_SIZE, drivers) for z in (near_z, far_z)]
        return [
            Thing(instance, int(Label.TRAFFIC_LIGHT), position, from_angles(yaw), size, state=state)
            for instance, (position, yaw, size, state) in enumerate(heads, DISPLAY + 1)
        ]
