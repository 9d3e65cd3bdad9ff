"""Gives a log without frames some, from the person's own head poses."""

import math
import zlib
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import Camera, vec3
from salbridge.simulator.film import FRAME_HZ, Owner, send_shot
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.pacing import Beat
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street

_SCENARIO = "zebra"
_EYES_M, _LIKELY_EYES_M, _ROOM_M = 1.6, (0.8, 2.4), 10.0


class StandInStreet:
    """If the log's origin is not on the floor of a room, the street is moved under the person."""

    def __init__(self, trial: m.TrialStart, first: m.Head, renderer: Renderer) -> None:
        self._street, self._lens = Street(load_scenario(_SCENARIO), seed=zlib.crc32(trial.trial.encode())), wide_lens()
        self._renderer, self._frames, self._time_ns = renderer, Beat(FRAME_HZ), trial.time_ns
        self._capture, site, (x, y, z) = (
            Capture(renderer, (self._lens.width, self._lens.height)),
            self._street.site,
            first.position,
        )
        far, off_the_floor = math.hypot(x, z) > _ROOM_M, not _LIKELY_EYES_M[0] < y < _LIKELY_EYES_M[1]
        self._origin = np.array([x * far, (y - _EYES_M) * off_the_floor, z * far])
        self.site = m.Site(
            tuple(replace(each, outline=self._outline(each.outline)) for each in site.areas),
            self._placed(site.things),
            site.goal and vec3(self._origin + site.goal),
            tuple(replace(each, outline=self._outline(each.outline)) for each in site.crossings),
        )
        renderer.load(build_scenery(self._street))

    def _outline(self, corners: m.Outline) -> m.Outline:
        return tuple((x, z) for x, z in (self._origin[::2] + corners).tolist())

    def _placed(self, things: Iterable[m.Thing]) -> tuple[m.Thing, ...]:
        return tuple(replace(thing, position=vec3(self._origin + thing.position)) for thing in things)

    def show(self, client: Client, head: m.Head) -> bool:
        """Advance to this sample, and send a frame if one is due."""
        self._street.step(min(max(head.time_ns - self._time_ns, 0) / 1e9, 0.1))
        self._time_ns = head.time_ns
        if not self._frames.due(head.time_ns):
            return False
        things = self._street.things()
        client.send_world(head.time_ns, self._placed(things))
        self._renderer.pose([*things, *self._street.site.things])
        images = self._capture.take(Camera(self._lens, vec3(head.position - self._origin), head.orientation))
        send_shot(client, head.time_ns, Camera(self._lens, head.position, head.orientation), images, True, Owner())
        return True
