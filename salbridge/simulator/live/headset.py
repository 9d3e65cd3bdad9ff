"""The street in a headset."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from msgspec.structs import replace

from salbridge.bridge.client import Client
from salbridge.bridge.geometry import Camera, Lens
from salbridge.bridge.messages import Head
from salbridge.simulator.film import Film
from salbridge.simulator.graphics.capture import wide_lens
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.live.rig import Pose, Rig
from salbridge.simulator.live.runtime import OPENGL, Runtime, Session, explained
from salbridge.simulator.live.sampler import Sampler
from salbridge.simulator.live.screen import Screen
from salbridge.simulator.live.stereo import Stereo, covering_lens, opengl_binding, opengl_version
from salbridge.simulator.live.window import Window
from salbridge.simulator.stage import Phase
from salbridge.simulator.visit import Tally, Visit

_MIRROR_EVERY = 3


class _Headset:
    def __init__(self, visit: Visit, window: Window, session: Session, sampler: Sampler, client: Client) -> None:
        self._visit, self._window, self._session, self._sampler, self._client = visit, window, session, sampler, client
        self.tally = Tally(client.wait_for_bridge())
        film = Film(client, Renderer(window.gl), wide_lens(visit.width))
        self.stage = visit.stage(client, film, session.runtime.now_ns())
        self._rig, self._screen, self._stereo = Rig(self.stage, snap_turns=True), Screen(self.stage), Stereo(session)
        self._in_room = Pose((0, 0, 0), (0, 0, 0, 1))
        self._fitted = self._was_walking = False
        self.shown = self.missed = self._turn = 0

    def frame(self) -> None:
        stage, views = self.stage, self._stereo.begin()
        in_room = self._session.head(self._stereo.time_ns)
        self._in_room, views = in_room or self._in_room, views if in_room else []
        self._send_samples()
        wishes = self._window.wishes()
        if not views and stage.phase != Phase.RUNNING:
            self._stereo.end([], self._draw_eye)  # a task does not start before the headset is worn
            return
        head = self._rig.move(self._stereo.time_ns, wishes, self._in_room)
        self._screen.update(head, self.tally.read(self._client))
        self._stereo.end(views, self._draw_eye)
        if views:
            self._after_showing(views, head)

    def _send_samples(self) -> None:
        for sample in self._sampler.take():
            if isinstance(sample, Head):
                position, orientation = self._rig.at(sample.time_ns).to_world(Pose(sample.position, sample.orientation))
                sample = replace(sample, position=position, orientation=orientation)
            if self._visit.sends(self.stage):
                self._client.send(sample)

    def _draw_eye(self, lens: Lens, eye: Pose, framebuffer: int) -> None:
        self._screen.draw(Camera(lens, *self._rig.placing.to_world(eye)), framebuffer)

    def _after_showing(self, views: Sequence[Any], head: Pose) -> None:
        """The eyes' pictures are on their way, so this work uses the time until the next."""
        if not self._fitted:
            self.stage.film.fit(covering_lens(views, self._in_room, self._visit.width))
        self.missed += max(0, self._stereo.periods - 1) * (self._was_walking and self.stage.may_walk)
        self.shown += self.stage.may_walk
        self._fitted, self._was_walking, self._turn = True, self.stage.may_walk, self._turn + 1
        if not self.stage.record(*head) and self._turn >= _MIRROR_EVERY and min(self._window.size):
            self._turn = 0
            self._screen.mirror(self._window.size)
            self._window.show()


@contextmanager
def opened_headset(*, visible: bool = True) -> Iterator[tuple[Window, Session, Sampler]]:
    with (
        explained(),
        closing(Runtime(OPENGL)) as runtime,
        closing(Window("salbridge", (600, 600), version=opengl_version(runtime), visible=visible)) as window,
        closing(Session(runtime, opengl_binding())) as session,
        closing(Sampler(session)) as sampler,
    ):
        yield window, session, sampler


def run_headset(visit: Visit) -> Tally:
    with (
        opened_headset() as (window, session, sampler),
        Client(
            visit.address,
            seat=visit.seat,
            source=f"built-in street, {session.runtime.headset:.100}",
            gaze_delay_ms=visit.gaze_delay_ms,
            scenarios=visit.scenarios,
            clock=session.runtime.now_ns,
        ) as client,
    ):
        window.wait_for_display(False)  # the headset sets the pace
        headset = _Headset(visit, window, session, sampler, client)
        gc.freeze()  # a full collection over every module's objects would take longer than a display frame
        with visit.on(headset.stage, headset.tally) as leaving:
            while not (window.closing or session.over or leaving()) and visit.goes_on(client, headset.stage):
                session.follow_events()
                if session.running:
                    headset.frame()
                else:
                    window.wishes()
                    time.sleep(0.05)
        eyes = "" if sampler.has_tracker else " It has no eye tracker, or the tracker is off: no gaze was recorded."
        headset.tally.remark = (
            f"In the street the headset showed {headset.shown} frames, and missed {headset.missed}.{eyes}"
        )
    return headset.tally
