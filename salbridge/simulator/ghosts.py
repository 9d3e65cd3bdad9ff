"""A recorded person, as a figure in the street."""

import math

import numpy as np

from salbridge.attention.tracks import MS, PoseTrack
from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles, yaw_of
from salbridge.errors import InputError
from salbridge.recorder.playback import Playback
from salbridge.simulator.crowd import CROWN_M, FACING_M_S, FIRST_FIGURE, MOST_FIGURES
from salbridge.simulator.street.vehicles import SIZES, Person

FIRST_GHOST, MOST_GHOSTS = FIRST_FIGURE + MOST_FIGURES + 1, 100


def figure_under(instance: int, eyes: m.Vec3, head: m.Quat, velocity: m.Vec3, ground_y: float) -> m.Thing:
    """It faces the way that it walks, or else the way that it looks."""
    (x, y, z), (width, _, depth) = eyes, SIZES[Label.PERSON]
    height = min(max(y - ground_y + CROWN_M, 1.0), 2.2)
    yaw = math.atan2(-velocity[0], -velocity[2]) if math.hypot(*velocity[::2]) > FACING_M_S else yaw_of(head)
    return m.Thing(
        instance, int(Label.PERSON), (x, ground_y + height / 2, z), from_angles(yaw), (width, height, depth), velocity
    )


class Ghost:
    """Walks a trial's way in its own time, whatever the traffic does, and then stands."""

    def __init__(self, playback: Playback, number: int) -> None:
        poses = [each for each, _ in playback.messages() if isinstance(each, m.Head | m.Frame)]
        poses = [each for each in poses if isinstance(each, m.Head)] or poses
        if not poses or number >= MOST_GHOSTS:
            raise InputError(
                f"--with takes up to {MOST_GHOSTS} trials, each with head poses or frames. Choose with --trial."
            )
        self._track, self._start_ns, self.instance = PoseTrack.along(poses), playback.span_ns[0], FIRST_GHOST + number
        self.move(0)

    def move(self, elapsed_s: float) -> None:
        now_ns = self._start_ns + round(elapsed_s * 1e9)
        (before, here, after), (_, head, _) = self._track.at(now_ns + np.array([-250, 0, 250]) * MS)
        self._eyes, self._head, self._velocity = (
            tuple(each.tolist()) for each in (here, head, (after - before) * (2, 0, 2))
        )

    @property
    def person(self) -> Person:
        return Person(self._eyes[0], self._eyes[2], self._velocity[2])

    def thing(self, ground_y: float) -> m.Thing:
        return figure_under(self.instance, self._eyes, self._head, self._velocity, ground_y)
