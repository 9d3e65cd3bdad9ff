"""Head and gaze from OpenXR, without drawing, for a simulator that sends none."""

import time
from collections import Counter
from contextlib import closing

from salbridge.bridge.client import Client
from salbridge.bridge.messages import Gaze, Head
from salbridge.simulator.live.runtime import HEADLESS, Runtime, Session, explained
from salbridge.simulator.live.sampler import Sampler
from salbridge.simulator.pacing import asked_to_stop


def run_tracker(address: str, seat: str, gaze_delay_ms: float) -> tuple[int, int]:
    """Until Ctrl-C. Return how many head and gaze samples were sent."""
    sent: Counter[type] = Counter()
    with (
        explained(),
        closing(Runtime(HEADLESS)) as runtime,
        closing(Session(runtime)) as session,
        closing(Sampler(session)) as sampler,
        Client(
            address, seat=seat, source="OpenXR tracker", gaze_delay_ms=gaze_delay_ms, clock=runtime.now_ns
        ) as client,
        asked_to_stop() as leaving,
    ):
        client.wait_for_bridge()
        while not (session.over or leaving()):
            session.follow_events()
            for sample in sampler.take():
                client.send(sample)
                sent[type(sample)] += 1
            time.sleep(0.005)
    return sent[Head], sent[Gaze]
