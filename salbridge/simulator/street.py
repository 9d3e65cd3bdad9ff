"""The built-in street, as a client of the bridge like any other engine."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from salbridge.bridge.client import Client
from salbridge.bridge.geometry import from_angles
from salbridge.bridge.messages import Context, Quat, Vec3
from salbridge.simulator.looker import Looker
from salbridge.simulator.renderer import Renderer
from salbridge.simulator.scenario import load_scenario
from salbridge.simulator.scenery import build_scenery
from salbridge.simulator.traffic import Traffic
from salbridge.simulator.walker import Phase, Walker

TRACKER_HZ, WORLD_HZ, FRAME_HZ = 120, 30, 3
GAZE_DELAY_MS = 50  # as late as a Vive Pro Eye, so that the correction is exercised
LONGEST_TRIAL_S = 90


class Pacer:
    """Holds a sender to `speed` times real time. At 0 it never waits."""

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._start: tuple[int, float] | None = None

    def wait_for(self, time_ns: int) -> None:
        if self._speed:
            start_ns, start_s = self._start = self._start or (time_ns, time.perf_counter())
            time.sleep(max(0.0, start_s + (time_ns - start_ns) / 1e9 / self._speed - time.perf_counter()))


class Street:
    """Scenery and traffic for one trial."""

    def __init__(self, scenario: str, seed: int) -> None:
        self.scenario = load_scenario(scenario)
        self.scenery = build_scenery(self.scenario, np.random.default_rng([seed, 0]))
        self.traffic = Traffic(self.scenario, np.random.default_rng([seed, 1]))
        self.renderer = Renderer(self.scenery.mesh)

    def send_world(self, client: Client, time_ns: int) -> None:
        client.send_world(time_ns, [vehicle.thing for vehicle in self.traffic.vehicles])

    def send_frame(self, client: Client, time_ns: int, position: Vec3, orientation: Quat) -> int:
        """Render and send. Return the value of `time.perf_counter_ns` when the sending began."""
        seen = self.renderer.render(position, orientation, [(v.thing, v.colour) for v in self.traffic.vehicles])
        sent_ns = time.perf_counter_ns()
        client.send_frame(
            time_ns,
            seen.rgb,
            position,
            orientation,
            self.renderer.lens.fov,
            depth=seen.depth,
            classes=seen.classes,
            instances=seen.instances,
            copy=False,
        )
        return sent_ns

    def close(self) -> None:
        self.renderer.close()


def synthetic_client(address: str) -> Client:
    return Client(address, realtime=False, source="built-in street", gaze_delay_ms=GAZE_DELAY_MS, synthetic=True)


def synthetic_trial(
    client: Client, scenario: str, seed: int, participant: str, context: Context, speed: float
) -> Iterator[tuple[int, int]]:
    """Run one trial of the synthetic participant. Yield each frame's stamp, and when it was sent."""
    with closing(Street(scenario, seed)) as street:
        rng = np.random.default_rng([seed, 2])
        walker = Walker(street.scenario, context, rng)
        looker = Looker(walker, street.scenery, context, rng)
        in_tracker: deque[Vec3 | None] = deque()
        pacer, start_ns = Pacer(speed), time.perf_counter_ns()
        client.start_trial(start_ns, participant, scenario, context.time_pressure, context.risky)
        for tick in range(LONGEST_TRIAL_S * TRACKER_HZ):
            time_ns, head = start_ns + tick * 10**9 // TRACKER_HZ, looker.head
            pacer.wait_for(time_ns)
            client.send_head(time_ns, walker.eyes, head, body=from_angles(walker.yaw))
            in_tracker.append(looker.tracked_gaze(head))
            if len(in_tracker) > GAZE_DELAY_MS * TRACKER_HZ // 1000:
                client.send_gaze(time_ns, in_tracker.popleft())
            if tick % (TRACKER_HZ // WORLD_HZ) == 0:
                street.send_world(client, time_ns)
            if tick % (TRACKER_HZ // FRAME_HZ) == 0:
                yield time_ns, street.send_frame(client, time_ns, walker.eyes, head)
            if walker.phase == Phase.ARRIVED:
                break
            street.traffic.step(
                1 / TRACKER_HZ, waiting=walker.phase == Phase.WAIT, crossing=walker.phase == Phase.CROSS
            )
            walker.step(1 / TRACKER_HZ, street.traffic.vehicles)
            looker.step(1 / TRACKER_HZ, street.traffic.vehicles)
        client.end_trial(time_ns, "completed" if walker.phase == Phase.ARRIVED else "aborted")
