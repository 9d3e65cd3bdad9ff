"""Gives a log without frames some, from the person's own head poses."""

import math
import zlib

from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.simulator.film import FRAME_HZ, Film
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.pacing import Beat
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street

_SCENARIO = "zebra"
_EYES_M, _LIKELY_EYES_M, _ROOM_M = 1.6, (0.8, 2.4), 10.0


class StandInStreet:
    def __init__(self, trial: m.TrialStart, first: m.Head, film: Film) -> None:
        self._street = Street(load_scenario(_SCENARIO), seed=zlib.crc32(trial.trial.encode()))
        self._film, self._frames, self._time_ns = film, Beat(FRAME_HZ), trial.time_ns
        self.site, (x, y, z) = self._street.site, first.position
        far, off_the_floor = math.hypot(x, z) > _ROOM_M, not _LIKELY_EYES_M[0] < y < _LIKELY_EYES_M[1]
        self._shift = -x * far, (_EYES_M - y) * off_the_floor, -z * far
        film.renderer.load(build_scenery(self._street))

    def placed(self, head: m.Head) -> m.Head:
        """A log whose origin is not on the floor of a room is moved onto the pavement."""
        (x, y, z), (dx, dy, dz) = head.position, self._shift
        return replace(head, position=(x + dx, y + dy, z + dz))

    def show(self, client: Client, head: m.Head) -> bool:
        """Advance to this sample, and send a frame if one is due."""
        self._street.step(min(max(head.time_ns - self._time_ns, 0) / 1e9, 0.1))
        self._time_ns = head.time_ns
        if not self._frames.due(head.time_ns):
            return False
        things = self._street.things()
        client.send_world(head.time_ns, things)
        self._film.renderer.pose([*things, *self.site.things])
        self._film.shoot(head.time_ns, head.position, head.orientation)
        self._film.finish()
        return True
