"""What a check has heard, and what it concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import cv2
import msgspec
import numpy as np

from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Lens
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Packet
from salbridge.pictures import Picture

_WIDEST = 640
_TURNED = np.cos(np.radians(10) / 2)


class Finding(msgspec.Struct, frozen=True):
    code: str
    status: Literal["ok", "fault", "unchecked"]
    message: str


@dataclass(frozen=True)
class Shot:
    """A frame, shrunk to a size that is quick to work on."""

    time_ns: int
    camera: Camera
    images: Mapping[str, Picture]

    @classmethod
    def of(cls, frame: m.Frame, packet: Packet) -> "Shot":
        width, height = frame.size
        size = min(width, _WIDEST), max(1, height * min(width, _WIDEST) // width)
        images = {
            part.name: cv2.resize(
                decode_image(part, data),
                size,
                interpolation=cv2.INTER_AREA if part.name == "rgb" else cv2.INTER_NEAREST_EXACT,
            )
            for part, data in zip(frame.parts, packet.parts, strict=True)
            if part.name in ("rgb", "classes", "instances", "depth")
        }
        return cls(frame.time_ns, Camera(Lens(frame.fov, *size), frame.position, frame.orientation), images)

    @cached_property
    def grey(self) -> Picture:
        return cv2.cvtColor(self.images["rgb"], cv2.COLOR_RGB2GRAY)


@dataclass
class Feed:
    """One client's messages, in the order sent."""

    hello: m.Hello
    heads: list[m.Head] = field(default_factory=list)
    gazes: list[m.Gaze] = field(default_factory=list)
    frames: list[m.Frame] = field(default_factory=list)
    shots: list[Shot] = field(default_factory=list)
    """Some of the frames."""
    clock: list[tuple[int, int]] = field(default_factory=list)
    """Each stamp, and when it arrived."""
    refusals: list[str] = field(default_factory=list)
    trial: m.TrialStart | None = None
    left: bool = False

    @property
    def has_turned(self) -> bool:
        return any(abs(np.dot(self.frames[0].orientation, frame.orientation)) < _TURNED for frame in self.frames)

    def since_worn(self) -> "Feed":
        """Without the samples from before the head first moved, and the eyes were first found."""
        poses = [(head.position, head.orientation) for head in self.heads]
        moved = next((index for index, pose in enumerate(poses) if pose != poses[0]), 0)
        found = next((index for index, gaze in enumerate(self.gazes) if gaze.direction), 0)
        return replace(self, heads=self.heads[moved:], gazes=self.gazes[found:])
