"""The synthetic participant on the built-in street: a client of the bridge like any other."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import from_angles, inverse, ray, rotate
from salbridge.simulator.film import Shot, offscreen_film
from salbridge.simulator.graphics.capture import wide_lens
from salbridge.simulator.pacing import Pacer
from salbridge.simulator.stage import Phase, Stage, lone_task
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.synthetic.looker import Looker
from salbridge.simulator.synthetic.walker import Walker
from salbridge.simulator.visit import Tally, Visit

TRACKER_HZ = 120
GAZE_DELAY_MS = 50  # as late as a Vive Pro Eye, so that the correction is exercised
_TRACKER_NOISE = math.radians(0.05)
_READING_S = 1.5


@dataclass(frozen=True)
class Tracker:
    """Its faults, for a calibration check to find."""

    delay_ms: float = GAZE_DELAY_MS
    left_deg: float = 0.0
    up_deg: float = 0.0

    def measure(self, head: m.Quat, gaze_in_world: m.Vec3, rng: np.random.Generator) -> m.Vec3:
        x, y, z = rotate(inverse(head), gaze_in_world).tolist()
        left = math.atan2(-x, -z) + rng.normal(math.radians(self.left_deg), _TRACKER_NOISE)
        return ray(left, math.asin(y) + rng.normal(math.radians(self.up_deg), _TRACKER_NOISE))


def synthetic_client(
    address: str, seat: str = "default", scenarios: Iterable[str] = (), gaze_delay_ms: float = GAZE_DELAY_MS
) -> Client:
    return Client(
        address,
        realtime=False,
        seat=seat,
        source="built-in street",
        gaze_delay_ms=gaze_delay_ms,
        synthetic=True,
        scenarios=scenarios,
    )


def _person(stage: Stage) -> tuple[Walker, Looker, np.random.Generator]:
    task = stage.task
    context, rng = task.context if task else m.Context(), np.random.default_rng([task.seed if task else 0, 2])
    walker = Walker(stage.street, context, rng)
    return walker, Looker(walker, stage.scenery.sights, context, rng), rng


def take_part(
    client: Client, stage: Stage, *, follow: bool, speed: float, tracker: Tracker, leaving: Callable[[], bool]
) -> Iterator[Shot]:
    """Do the stage's task, or with `follow` what a study asks until it is over. Yield each frame once it is sent."""
    walker, looker, rng = _person(stage)
    in_tracker: deque[m.Gaze] = deque()
    pacer, start_ns, tick, read_s = Pacer(speed), time.perf_counter_ns(), 0, 0.0
    while not (stage.study_over or leaving()) and (follow or stage.task):
        if follow:
            stage.obey(client.commands(0 if speed or stage.task else 0.2))
            if not (speed or stage.task):
                continue  # at full speed, waiting would fill the disk
        time_ns, tick = start_ns + tick * 10**9 // TRACKER_HZ, tick + 1
        pacer.wait_for(time_ns)
        if walker.street is not stage.street:
            walker, looker, rng = _person(stage)
        read_s = read_s + 1 / TRACKER_HZ if stage.phase == Phase.READING else 0.0
        if read_s > _READING_S:
            stage.proceed()
        if stage.may_walk:
            walker.step(1 / TRACKER_HZ)
        looker.step(1 / TRACKER_HZ, stage.target)
        eyes, head, gaze = walker.eyes, looker.head, looker.gaze
        stage.advance(time_ns, eyes, head)
        if walker.street is not stage.street or not (follow or stage.phase == Phase.RUNNING):
            continue
        client.send(m.Head(time_ns=time_ns, position=eyes, orientation=head, body=from_angles(walker.yaw)))
        measured = tracker.measure(head, gaze, rng) if gaze else None
        in_tracker.append(m.Gaze(time_ns=time_ns + round(tracker.delay_ms * 1e6), direction=measured))
        while in_tracker and in_tracker[0].time_ns <= time_ns:
            client.send(in_tracker.popleft())
        if stage.record(eyes, head):
            stage.film.finish()
            yield stage.film.shots[-1]


def run_synthetic(visit: Visit, speed: float, tracker: Tracker) -> Tally:
    with (
        synthetic_client(visit.address, visit.seat, visit.scenarios, visit.gaze_delay_ms) as client,
        offscreen_film(client, wide_lens(visit.width)) as film,
    ):
        tally = Tally(client.wait_for_bridge())
        stage = visit.stage(client, film, time.perf_counter_ns())
        with visit.on(stage, tally) as leaving:
            for _ in take_part(client, stage, follow=visit.task is None, speed=speed, tracker=tracker, leaving=leaving):
                tally.read(client)
        tally.read(client, 0.05 * tally.bridge.predicting)
    return tally


def synthetic_trial(
    client: Client, scenario: str, seed: int, participant: str, context: m.Context, speed: float
) -> Iterator[Shot]:
    """Run one trial of a built-in scenario."""
    with offscreen_film(client, wide_lens()) as film:
        stage = Stage(client, film, {scenario: load_scenario(scenario)}, time.perf_counter_ns())
        stage.begin(lone_task(scenario, seed, participant, context))
        yield from take_part(client, stage, follow=False, speed=speed, tracker=Tracker(), leaving=lambda: False)
