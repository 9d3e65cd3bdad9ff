"""Makes percepts of an engine's messages, and keeps a policy for each of its pedestrians."""

import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from numpy.typing import NDArray

from salbridge.bridge import messages as m
from salbridge.bridge.classes import VEHICLES
from salbridge.bridge.geometry import Camera
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Packet, decode
from salbridge.errors import InputError, SalbridgeError
from salbridge.pedestrians.policy import Minds, Pedestrian, Percept, Steerer, load_policy

_NEEDED = ("rgb", "instances", "mean", "variance")
_STALEST_NS, _SPAN_NS = 10**9, 5 * 10**7
_FORGET_AFTER_S = 120.0


class Turn(NamedTuple):
    """One frame with all that belongs to it, in a form that is quick to hand to another process."""

    stream: str
    trial: str
    site: bytes
    frame: m.Frame
    images: dict[str, tuple[m.Part, bytes]]
    worlds: tuple[bytes, ...]
    """The one nearest to the frame, and then an earlier one."""

    @classmethod
    def of(cls, stream: str, trial: str, site: bytes, shot: Packet, answer: Packet, worlds: list[Packet]) -> "Turn":
        frame, maps = shot.message, answer.message
        assert isinstance(frame, m.Frame) and isinstance(maps, m.Prediction)
        parts = zip((*frame.parts, *maps.parts), (*shot.parts, *answer.parts), strict=True)
        images = {part.name: (part, bytes(data)) for part, data in parts if part.name in _NEEDED}
        timed = {each.message.time_ns: each.header for each in worlds if isinstance(each.message, m.World)}
        nearest = sorted(timed, key=lambda time_ns: abs(time_ns - frame.time_ns))[:1]
        earlier = sorted(time_ns for time_ns in timed if time_ns <= nearest[0] - _SPAN_NS)[-1:]
        headers = tuple(bytes(timed[time_ns]) for time_ns in nearest + earlier)
        return cls(stream, trial, site, frame, images, headers)


@lru_cache(maxsize=8)
def _things_at(time_ns: int, headers: tuple[bytes, ...]) -> tuple[m.Thing, ...]:
    """Vehicles are moved on to the frame's time. One without a velocity gets it from its earlier place."""
    worlds = [world for world in map(decode, headers) if isinstance(world, m.World)]
    if not worlds or abs(time_ns - worlds[0].time_ns) > _STALEST_NS:
        raise InputError("No world state came within 1 s of their frame. Send it with `send_world`")
    now, before = worlds[0], worlds[-1]
    places = {thing.instance: thing.position for thing in before.things if before is not now}
    span_s, ahead_s = (now.time_ns - before.time_ns) / 1e9, (time_ns - now.time_ns) / 1e9

    def moved(thing: m.Thing) -> m.Thing:
        (x, y, z), velocity = thing.position, thing.velocity
        if not velocity and (old := places.get(thing.instance)):
            velocity = (x - old[0]) / span_s, 0.0, (z - old[2]) / span_s
        if not velocity:
            return thing
        return replace(thing, position=(x + velocity[0] * ahead_s, y, z + velocity[2] * ahead_s), velocity=velocity)

    return tuple(moved(thing) if thing.label in VEHICLES else thing for thing in now.things)


@dataclass
class _Known:
    steerer: Steerer
    first_ns: int
    heard_s: float


class Pilot:
    def __init__(self, minds: Minds) -> None:
        self._minds = minds
        self._known: dict[tuple[str, str, str, m.Context], _Known] = {}
        with suppress(SalbridgeError):  # `answer` will tell
            load_policy(minds.policy)  # now, since its imports may take longer than a frame may

    def answer(self, turn: Turn) -> m.Steering | str:
        """Or why there is no steering."""
        try:
            return self._steer(turn)
        except SalbridgeError as error:
            return str(error)

    def _steer(self, turn: Turn) -> m.Steering:
        frame, now_s, context = turn.frame, time.monotonic(), turn.frame.pedestrian or m.Context()
        if "instances" not in turn.images:
            raise InputError("Their frames have no instances, which tell what they look at")
        things, key = _things_at(frame.time_ns, turn.worlds), (turn.stream, turn.trial, frame.camera, context)
        if key not in self._known:
            self._known = {k: each for k, each in self._known.items() if now_s - each.heard_s < _FORGET_AFTER_S}
            site, seed = msgspec.msgpack.decode(turn.site, type=m.Site), zlib.crc32(frame.camera.encode())
            pedestrian = Pedestrian(seed, context, site, self._minds.behaviour)
            self._known[key] = _Known(Steerer(self._minds.policy, pedestrian, frame.camera), frame.time_ns, now_s)
        known = self._known[key]
        known.heard_s, time_s = now_s, (frame.time_ns - known.first_ns) / 1e9
        images: dict[str, NDArray[Any]] = {name: decode_image(*turn.images[name]) for name in _NEEDED}
        return known.steerer(Percept(time_s, Camera.of(frame), frame.goal, things=things, **images), frame.time_ns)
