"""Renders a recorded trial of the built-in street again, from its world states."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from salbridge.attention.crossing import MOVING_M_S, size_of
from salbridge.bridge import messages as m
from salbridge.bridge.classes import VEHICLES, Label
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import Camera, Lens, rotate, vec3
from salbridge.errors import InputError
from salbridge.recorder.playback import Playback
from salbridge.simulator.crowd import CROWN_M
from salbridge.simulator.film import FRAME_HZ, Owner, send_shot
from salbridge.simulator.ghosts import FIRST_GHOST, figure_under
from salbridge.simulator.graphics.capture import Capture, square_lens, wide_lens
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.replay.moments import Moment, Moments
from salbridge.simulator.street.scenario import load_scenario, scenario_files
from salbridge.simulator.street.world import Street

_BELOW_TOP_M: dict[int, float] = {Label.PERSON: CROWN_M, Label.BICYCLE: CROWN_M}
_BELOW_ROOF_M, _DRIVER_LEFT_M, _OWN_BODY_M = 0.25, 0.4, 0.1


@dataclass(frozen=True)
class Anew:
    """What is None stays as it was recorded."""

    width: int | None = None
    fov_deg: float | None = None
    fps: float | None = None
    view: str | None = None
    scenarios: Path | None = None

    def lens(self, frame: m.Frame | None) -> Lens:
        lens = Lens(frame.fov, *frame.size) if frame else wide_lens()
        width = self.width or lens.width
        height = max(1, round(lens.height * width / lens.width))
        return square_lens(width, height, self.fov_deg) if self.fov_deg else Lens(lens.fov, width, height)


def _nearest_driver(moments: Iterable[Moment]) -> int:
    """Whoever came closest to the person while driving toward them."""
    found = (
        (math.hypot(*toward), thing.instance)
        for moment in moments
        for thing in moment.things
        if thing.label in VEHICLES
        and thing.label != Label.BICYCLE
        and (toward := np.subtract(moment.position, thing.position)) @ rotate(thing.orientation, (0, 0, -1)) > 0
        and abs(toward @ rotate(thing.orientation, (1, 0, 0))) < 1.5
        and (not thing.velocity or math.hypot(*thing.velocity) > MOVING_M_S)
    )
    if not (nearest := min(found, default=None)):
        raise InputError("No vehicle drove toward the person in this trial. Give --view an instance id from world.csv.")
    return nearest[1]


class Viewpoint:
    """The participant's own, or that of whoever has another seat."""

    def __init__(self, playback: Playback, view: str | None) -> None:
        self.instance = int(view) if view and view.isdecimal() else 0
        if view and not self.instance:
            if view != "driver":
                raise InputError(f"--view is driver, or an instance id from world.csv, not {view!r}.")
            self.instance = _nearest_driver(Moments(10**9 // FRAME_HZ).over(each for each, _ in playback.messages()))

    def moved(self, moment: Moment) -> Moment | None:
        """From another seat the participant is a figure in the street. None while that seat is not there."""
        if not self.instance:
            return moment
        if not (host := next((thing for thing in moment.things if thing.instance == self.instance), None)):
            return None
        below_m = _BELOW_TOP_M.get(host.label)
        seat = 0 if below_m else -_DRIVER_LEFT_M, size_of(host)[1] / 2 - (below_m or _BELOW_ROOF_M), 0
        others = tuple(thing for thing in moment.things if thing is not host)
        return Moment(moment.time_ns, vec3(rotate(host.orientation, seat) + host.position), host.orientation, others)


def _own_body(moment: Moment) -> int:
    people = (thing for thing in moment.things if thing.label == Label.PERSON)
    return next((t.instance for t in people if math.dist(t.position[::2], moment.position[::2]) < _OWN_BODY_M), 0)


def _ever_there(playback: Playback, instance: int, from_ns: int | None) -> bool:
    worlds = (message for message, _ in playback.messages(from_ns) if isinstance(message, m.World))
    return any(thing.instance == instance for world in worlds for thing in world.things)


class Studio:
    """`take` a trial's messages in order, and it sends the new frames."""

    def __init__(self, playback: Playback, from_ns: int | None, anew: Anew, client: Client, renderer: Renderer) -> None:
        trial = playback.trial
        assert trial
        known = trial.scenario in scenario_files(anew.scenarios) and trial.seed is not None
        street = Street(load_scenario(trial.scenario, anew.scenarios), trial.seed or 0) if known else None
        if (
            not street
            or not trial.site
            or [a.outline for a in trial.site.areas] != [a.outline for a in street.site.areas]
        ):
            raise InputError(
                f"Trial {trial.trial[:8]} was not in a scenario {trial.scenario!r} of this built-in street. Give the "
                "--scenarios that it was recorded with, or have its own engine act it out with --pose."
            )
        renderer.load(build_scenery(street))
        self._street, self._standing, self._context = street, trial.site.things, trial.context
        self._anew, self._client, self._renderer = anew, client, renderer
        self._viewpoint = Viewpoint(playback, anew.view)
        if (seat := self._viewpoint.instance) and not _ever_there(playback, seat, from_ns):
            raise InputError(f"Trial {trial.trial[:8]} has no instance {seat} in that time. world.csv lists them.")
        start_ns = playback.span_ns[0]
        fps = anew.fps or (None if playback.window(start_ns, start_ns + 2 * 10**9).participant_frames() else FRAME_HZ)
        self._moments = Moments(round(1e9 / fps) if fps else None)
        self._capture: Capture | None = None
        self._before: Moment | None = None
        self.frames = 0

    def take(self, message: m.Numbered | None) -> None:
        """None after the last."""
        for moment, frame in self._moments.take(message) if message else self._moments.finish():
            self._shoot(moment, frame)

    def _shoot(self, moment: Moment, frame: m.Frame | None) -> None:
        before, self._before, own, other = self._before or moment, moment, _own_body(moment), self._viewpoint.instance
        if not (seen := self._viewpoint.moved(moment)):
            return
        velocity = (
            np.subtract(moment.position, before.position) * (1, 0, 1) / max(moment.time_ns - before.time_ns, 1) * 1e9
        )
        ground_y = self._street.layout.ground_y(*moment.position[::2])
        figure = (
            []
            if own or not other
            else [figure_under(FIRST_GHOST - 1, moment.position, moment.orientation, vec3(velocity), ground_y)]
        )
        lens = self._anew.lens(frame)
        if not self._capture or self._capture.size != (lens.width, lens.height):
            self._capture = Capture(self._renderer, (lens.width, lens.height))
        self._renderer.pose([*seen.things, *figure, *self._standing])
        camera = Camera(lens, seen.position, seen.orientation)
        whose = Owner(frame.camera if frame else m.HEAD_CAMERA, self._context if own else None)
        whose = Owner(f"seat {other}", m.Context()) if other else whose
        send_shot(self._client, seen.time_ns, camera, self._capture.take(camera, 0 if other else own), True, whose)
        self.frames += 1
