"""Sends a recording through the bridge again, with its own stamps and trial ids."""

import heapq
import zlib
from contextlib import ExitStack
from dataclasses import dataclass, field

from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.reading import Notice, Recording, Segment, read_segment
from salbridge.recorder.seats import Tracking, tracking_for
from salbridge.simulator.film import FRAME_HZ, Film, offscreen_film
from salbridge.simulator.graphics.capture import wide_lens
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.pacing import Beat, Pacer
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street

_STAND_IN_SCENARIO = "zebra"


@dataclass
class Replayed:
    trials: int = 0
    samples: int = 0
    frames: int = 0
    rendered: int = 0
    """Frames of a street that the person never saw."""
    predictions: int = 0
    notices: list[Notice] = field(default_factory=list)


class _StandInStreet:
    """Gives a log without frames some, from the person's own head poses."""

    def __init__(self, trial: m.TrialStart, film: Film) -> None:
        self._street = Street(load_scenario(_STAND_IN_SCENARIO), seed=zlib.crc32(trial.trial.encode()))
        self._film, self._frames, self._time_ns = film, Beat(FRAME_HZ), trial.time_ns
        self.site = self._street.site
        film.renderer.load(build_scenery(self._street))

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


def replay(recording: Recording, address: str, speed: float, progress: Progress = silent) -> Replayed:
    """Replay the trials in order, then what was sent outside them."""
    if not recording.groups:
        raise InputError(f"There is nothing to replay: {recording.notices[0].message}.")
    done, joined = Replayed(notices=list(recording.notices)), set()
    for index, files in enumerate(sorted(recording.groups, key=lambda files: files[0].preamble.trial is None)):
        if files[0].preamble.trial is None and files[0].hello.stream in joined:
            continue  # a separate tracker, whose samples went with their trials
        segment = read_segment(files)
        tracking = tracking_for(segment, recording)
        joined |= {tracking.stream} - {segment.hello.stream}
        done.notices += segment.notices + tracking.notices

        def report(step: str, sent: float, total: float, index: int = index) -> None:
            progress(step, index + sent / total, len(recording.groups))

        _replay_segment(segment, tracking, address, speed, done, report)
    progress("Replaying", 1, 1)
    return done


def _in_order(segment: Segment, tracking: Tracking) -> list[m.Numbered]:
    """The segment's messages, with gaps where some were lost, and a separate tracker's samples among them."""
    start_ns = segment.span_ns[0]
    gaps = [m.Gap(seq=hole.start, time_ns=start_ns, count=len(hole), reason="dropped") for hole in segment.lost]
    known = (message for message in segment.messages if not isinstance(message, m.Unknown | m.TrialStart | m.TrialEnd))
    own = heapq.merge(known, gaps, key=lambda message: message.seq)
    if tracking.stream == segment.hello.stream:
        return list(own)
    head = [] if segment.of(m.Head) else tracking.head
    return list(heapq.merge(own, head, tracking.gaze, key=lambda message: message.time_ns))


def _replay_segment(
    segment: Segment, tracking: Tracking, address: str, speed: float, done: Replayed, progress: Progress
) -> None:
    hello, trial, pacer, street = segment.hello, segment.trial, Pacer(speed), None
    messages = _in_order(segment, tracking)
    client = Client(
        address,
        realtime=False,
        seat=hello.seat,
        source=hello.source,
        gaze_delay_ms=tracking.gaze_delay_ms,
        synthetic=tracking.synthetic,
        desktop=hello.desktop,
    )
    with ExitStack() as stack:
        stack.enter_context(client)
        predicting = client.wait_for_bridge().predicting
        if trial:
            if trial.kind == "trial" and tracking.head and not segment.of(m.Frame):
                street = _StandInStreet(trial, stack.enter_context(offscreen_film(client, wide_lens())))
                trial = replace(trial, unseen_scene=True, site=street.site)
                messages = [message for message in messages if not isinstance(message, m.World)]  # of another scene
            client.send(replace(trial, replayed=True))
            done.trials += trial.kind == "trial"
        for index, message in enumerate(messages):
            pacer.wait_for(message.time_ns)
            if isinstance(message, m.Frame):
                client.send(replace(message, lockstep=False), segment.parts(message))
                done.frames += 1
            else:
                client.send(message)
                done.samples += isinstance(message, m.Head | m.Gaze)
            if street and isinstance(message, m.Head):
                done.rendered += street.show(client, message)
            if index % 16 == 0 or isinstance(message, m.Frame):
                done.predictions += client.attention() is not None
                progress("Replaying", index, len(messages))
        for end in segment.of(m.TrialEnd) if trial else []:
            client.send(end)
        client.flush()
        done.predictions += predicting and client.attention(0.05) is not None
