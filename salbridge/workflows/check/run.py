"""Listens to a simulator, prompts for some movements, and judges what came."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from salbridge.bridge import messages as m
from salbridge.bridge import tasks
from salbridge.bridge.server import Server
from salbridge.outputs import new_file
from salbridge.pictures import write_picture
from salbridge.workflows.check import images, motion, streams
from salbridge.workflows.check.evidence import Feed, Finding
from salbridge.workflows.check.listening import Listener
from salbridge.workflows.check.sheet import contact_sheet
from salbridge.workflows.serve import background_bridge

PICTURE = "check.png"
_SAMPLES_WITHOUT_FRAMES = 400
BEGIN = "Put the headset on, and turn your head to begin."
PROMPTS = (
    "Stand where you see houses or cars, and look around.",
    "Keep your eyes on one thing, and slowly turn your head left and right.",
    "Keep your eyes on it, and slowly nod up and down.",
    "Look straight up at the sky.",
    "Walk a few steps forward, then to the side.",
)


def judge(simulator: Feed, tracker: Feed) -> Iterator[Finding]:
    """A check is left out where an earlier fault would make it cry wolf."""
    yield from streams.check_refusals(simulator)
    yield from streams.check_refusals(tracker) if tracker is not simulator else ()
    yield (clock := streams.check_time(simulator, tracker))
    sound = clock.status == "ok"
    if sound:
        yield from streams.check_rates(simulator, tracker)
        yield from (units := list(streams.check_units(simulator, tracker)))
        sound = all(finding.code != "degrees" for finding in units)
    turning = []
    if shots := simulator.shots:
        flips = images.flips_against_colour(shots)
        upright = images.colour_is_upright(shots, flips)
        yield images.check_channels(shots, flips)
        yield from images.check_alignment(shots, flips, upright)
        if sound:
            steps = motion.follow(shots)
            yield from (turning := list(motion.check_turning(steps, upright)))
            if all(finding.status != "fault" for finding in turning):
                yield motion.check_walking(steps)
    if sound:
        yield from streams.check_head(simulator, tracker)
        head_is_right = all(finding.code != "mirrored-axis" for finding in turning)
        yield from streams.check_gaze(simulator, tracker, head_is_right=head_is_right)


class Check:
    """Call `watch`, `conclude`, and then `outlast_trials`."""

    def __init__(self, server: Server, listener: Listener, folder: Path) -> None:
        self.address, self._server, self._listener, self._folder = server.address, server, listener, folder

    def _await_frames(self, tell: Callable[[str], None]) -> Feed:
        """A refused frame will do."""
        told = set()
        while True:
            self._listener.take(0.1)
            for stream, feed in self._listener.feeds.items():
                if feed.frames or feed.refusals:
                    return feed
                if len(feed.heads) + len(feed.gazes) > _SAMPLES_WITHOUT_FRAMES and stream not in told:
                    tell(f"{feed.hello.source} sends no frames. Waiting for a simulator that does.")
                    told.add(stream)

    def watch(self, prompt_s: float, tell: Callable[[str], None]) -> Feed:
        """Return the simulator, once the prompts are over or it has left."""
        simulator = self._await_frames(tell)

        def ask(text: str, seconds: float, done: Callable[[], bool] = lambda: False) -> None:
            if not simulator.left:
                tell(text)
                self._show(simulator, text)
            deadline_s = time.monotonic() + seconds
            while time.monotonic() < deadline_s and not (simulator.left or done()):
                self._listener.take(0.1)

        ask(BEGIN, 5 * prompt_s, lambda: simulator.has_turned)
        for number, prompt in enumerate(PROMPTS, 1):
            ask(f"{number}/{len(PROMPTS)} {prompt}", prompt_s)
        self._show(simulator, "The check is over. Its result is on the PC.")
        return simulator

    def _show(self, simulator: Feed, text: str) -> None:
        """In the headset too, unless that would end a trial."""
        if not any(feed.trial for feed in self._listener.feeds.values()):
            self._server.send_to_seat(simulator.hello.seat, m.Command(name=tasks.STOP, arguments={"text": text}))

    def conclude(self, simulator: Feed) -> tuple[list[Finding], Path | None]:
        seated = (feed for feed in self._listener.feeds.values() if feed.hello.seat == simulator.hello.seat)
        tracker = next((feed for feed in (simulator, *seated) if feed.gazes), simulator)
        alone = tracker is simulator
        simulator = simulator.since_worn()
        tracker = simulator if alone else tracker.since_worn()
        picture = self._folder / PICTURE if simulator.shots else None
        if picture:
            with new_file(picture) as file:
                write_picture(file, contact_sheet(simulator, tracker))
        return list(judge(simulator, tracker)), picture

    def outlast_trials(self, tell: Callable[[str], None]) -> None:
        """A simulator in mid-trial needs its bridge."""
        self._listener.take(0)
        waiting = [feed for feed in self._listener.feeds.values() if feed.trial and not feed.left]
        if waiting:
            tell("A trial is still open, so recording goes on until it ends. Ctrl-C stops.")
        while any(feed.trial and not feed.left for feed in waiting):
            self._listener.take(0.1)


@contextmanager
def listening(address: str, folder: Path, key: Path | None = None) -> Iterator[Check]:
    """It records, since a client forgets what has been acknowledged, and may hold a real trial in its buffer."""
    listener = Listener()
    with background_bridge(folder / "recordings", address=address, watcher=listener, key=key) as server:
        yield Check(server, listener, folder)
