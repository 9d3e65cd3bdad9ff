"""What a log's YAML file says: its columns, units and axes (docs/import.md)."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from salbridge.bridge.messages import Quat, Vec3
from salbridge.documents import Section, read_yaml
from salbridge.errors import InputError

Way = Literal["right", "left", "up", "down", "back", "forward"]
Three = tuple[str, str, str]
Four = tuple[str, str, str, str]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]

BUILT_IN = {name: files(__package__) / "formats" / f"{name}.yaml" for name in ("vive", "quest", "opends")}
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 1000, "100ns": 100, "ns": 1}
_WAYS = {"right": (0, 1), "left": (0, -1), "up": (1, 1), "down": (1, -1), "back": (2, 1), "forward": (2, -1)}


class Space(Section, frozen=True, kw_only=True, dict=True):
    axes: tuple[Way, Way, Way]
    unit_m: Positive = 1.0

    def __post_init__(self) -> None:
        if len({_WAYS[way][0] for way in self.axes}) < 3:
            raise ValueError("axes needs one of right and left, one of up and down, and one of forward and back")

    @cached_property
    def _hand(self) -> int:
        return 1 if np.linalg.det([self.vector(row) for row in np.eye(3).tolist()]) > 0 else -1

    def vector(self, values: list[float], scale: float = 1) -> Vec3:
        ours = [0.0] * 3
        for value, way in zip(values, self.axes, strict=True):
            ours[_WAYS[way][0]] = value * scale * _WAYS[way][1]
        return ours[0], ours[1], ours[2]

    def turns(self, values: list[float]) -> Vec3:
        """About our X, Y and Z. In a mirror they go the other way."""
        return self.vector(values, self._hand)

    def rotation(self, values: list[float]) -> Quat:
        return *self.turns(values[:3]), values[3]


class Time(Section, frozen=True, kw_only=True):
    column: str
    unit: Literal["s", "ms", "us", "100ns", "ns"]


class Scale(Section, frozen=True, kw_only=True):
    table: str
    key: str
    column: str


class Head(Space, frozen=True, kw_only=True, dict=True):
    position: Three | None = None
    quaternion: Four | None = None
    euler_deg: Three | None = None
    turned_deg: tuple[str, str] | None = None
    scale: Scale | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.quaternion) == bool(self.euler_deg):
            raise ValueError("head needs either quaternion or euler_deg")


class Eye(Section, frozen=True, kw_only=True):
    direction: Three | None = None
    quaternion: Four | None = None
    angles_deg: tuple[str, str] | None = None
    valid: str | None = None
    origin: Three | None = None
    openness: str | None = None
    pupil_mm: str | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.direction, self.quaternion, self.angles_deg))) != 1:
            raise ValueError("an eye needs one of direction, quaternion and angles_deg")

    @property
    def aim(self) -> tuple[str, ...]:
        return self.direction or self.quaternion or self.angles_deg or ()


class Gaze(Space, frozen=True, kw_only=True, dict=True):
    frame: Literal["head", "world"] = "head"
    delay_ms: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 0.0
    bits: dict[Literal["origin", "direction", "pupil_mm", "openness"], int] = {}  # noqa: RUF012
    left: Eye | None = None
    right: Eye | None = None
    both: Eye | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.both) == bool(self.left or self.right):
            raise ValueError("gaze needs either both, or left and right")


class Unnamed(Section, frozen=True, kw_only=True):
    after: str = ""
    columns: tuple[str, ...]
    participant: str | None = None
    scenario: str | None = None


class Description(Section, frozen=True, kw_only=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
    time: Time
    head: Head | None = None
    gaze: Gaze | None = None
    eye_column: str | None = None
    unnamed: Unnamed | None = None

    def __post_init__(self) -> None:
        if not (self.head or (self.gaze and self.gaze.frame == "head")):
            raise ValueError("it needs head, or gaze in the head's frame")
        if self.unnamed and (absent := set(self.required) - set(self.unnamed.columns)):
            raise ValueError(f"its columns lack {', '.join(sorted(absent))}")

    @property
    def required(self) -> list[str]:
        names, head, gaze = [self.time.column, self.eye_column], self.head, self.gaze
        for eye in filter(None, (gaze.left, gaze.right, gaze.both) if gaze else ()):
            names += [eye.valid, *eye.aim]
        names += [*(head.position or ()), *(head.quaternion or head.euler_deg or ())] if head else []
        return list(filter(None, names))


def load_description(name: str) -> Description:
    """A built-in one by name, or the user's own file."""
    if name.lower() not in BUILT_IN and not Path(name).is_file():
        raise InputError(f"There is no format {name!r}. Give a YAML file, or one of: {', '.join(BUILT_IN)}.")
    return read_yaml(BUILT_IN.get(name.lower(), Path(name)), Description, f"The format {name}")
