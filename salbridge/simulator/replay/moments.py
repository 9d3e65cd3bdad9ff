"""A trial's head pose and world at any rate, between their recorded samples."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from salbridge.attention.tracks import PoseTrack, bracket
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import quat, slerp, unit, vec3

_LOOK_AHEAD_NS, _WORLD_PATIENCE_NS = 5 * 10**8, 5 * 10**9


class Moment(NamedTuple):
    time_ns: int
    position: m.Vec3
    orientation: m.Quat
    things: tuple[m.Thing, ...]


def _between(before: m.World, after: m.World, share: float) -> tuple[m.Thing, ...]:
    """A thing that is gone from the later state stays where it was."""
    if not (before.things and share):
        return before.things
    later = {thing.instance: thing for thing in after.things}
    ends = [before.things, [later.get(thing.instance, thing) for thing in before.things]]
    first, last = np.array([[thing.position for thing in things] for things in ends])
    places = first + share * (last - first)
    first, last = unit([[thing.orientation for thing in things] for things in ends])
    turns = slerp(first, last, np.full(len(first), share))
    return tuple(
        replace(thing, position=vec3(place), orientation=quat(turn))
        for thing, place, turn in zip(before.things, places, turns, strict=True)
    )


class Moments:
    """`take` the messages in order. With a `step_ns` there is a moment that often, and without one at each frame."""

    def __init__(self, step_ns: int | None) -> None:
        self._step_ns = step_ns
        self._heads: deque[m.Head] = deque()
        self._frames: deque[m.Frame] = deque()
        self._worlds: deque[m.World] = deque()
        self._due_ns: int | None = None

    def take(self, message: m.Numbered) -> Iterator[tuple[Moment, m.Frame | None]]:
        """Yield the moments that no later message can change any more."""
        match message:
            case m.Head():
                self._heads.append(message)
            case m.Frame(pedestrian=None) if message.camera == (self._frames or [message])[0].camera:
                self._frames.append(message)
            case m.World():
                self._worlds.append(message)
            case _:
                return
        known_ns = self._worlds[-1].time_ns if self._worlds else message.time_ns
        yield from self._until(
            min(message.time_ns - _LOOK_AHEAD_NS, max(known_ns, message.time_ns - _WORLD_PATIENCE_NS))
        )

    def finish(self) -> Iterator[tuple[Moment, m.Frame | None]]:
        return self._until(2**63)

    def over(self, messages: Iterable[m.Numbered]) -> Iterator[Moment]:
        """The last is that of the last sample, also if it falls between two steps."""
        for message in messages:
            yield from (moment for moment, _ in self.take(message))
        yield from (moment for moment, _ in self.finish())
        poses = self._heads or self._frames
        if self._step_ns and self._due_ns is not None and self._due_ns - self._step_ns < poses[-1].time_ns:
            self._due_ns = poses[-1].time_ns
            yield from (moment for moment, _ in self.finish())

    def _until(self, limit_ns: int) -> Iterator[tuple[Moment, m.Frame | None]]:
        if not self._step_ns:
            while self._frames and (frame := self._frames[0]).time_ns <= limit_ns:
                self._frames.popleft()
                yield Moment(frame.time_ns, frame.position, frame.orientation, self._things(frame.time_ns)), frame
            self._heads.clear()
            return
        if not (poses := self._heads or self._frames):
            return
        time_ns = self._due_ns = poses[0].time_ns if self._due_ns is None else self._due_ns
        while time_ns <= min(limit_ns, poses[-1].time_ns):
            for kept in (self._heads, self._frames):
                while len(kept) > 1 and kept[1].time_ns <= time_ns:
                    kept.popleft()
            position, orientation = PoseTrack.along([poses[0], poses[min(len(poses) - 1, 1)]]).at(time_ns)
            yield (
                Moment(time_ns, vec3(position), quat(orientation), self._things(time_ns)),
                next(iter(self._frames), None),
            )
            time_ns = self._due_ns = time_ns + self._step_ns

    def _things(self, time_ns: int) -> tuple[m.Thing, ...]:
        worlds = self._worlds
        while len(worlds) > 1 and worlds[1].time_ns <= time_ns:
            worlds.popleft()
        if not worlds:
            return ()
        pair = worlds[0], worlds[min(len(worlds) - 1, 1)]
        return _between(*pair, float(bracket(np.array([each.time_ns for each in pair]), time_ns)[2]))
