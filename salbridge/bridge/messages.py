"""Every message of the protocol (docs/protocol.md). A struct checks itself when it is made or decoded."""

import math
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct

from salbridge.errors import InputError

PROTOCOL = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5555"
HEAD_CAMERA = "head"
MAX_SIDE = 8192
MAX_NAME = 200

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Outline = tuple[tuple[float, float], ...]
Outcome = Literal["completed", "aborted", "interrupted"]
Kind = Literal["trial", "practice", "calibration"]


class Fov(NamedTuple):
    """A field of view in radians. Left and down are negative for a camera that sees its own axis."""

    left: float
    right: float
    up: float
    down: float


def _check_numbers(name: str, values: tuple[float, ...] | None, count: int) -> None:
    if values is not None and (len(values) != count or not all(map(math.isfinite, values))):
        raise InputError(f"{name} must be {count} finite numbers, not {values}")


def _check_rotation(name: str, rotation: Quat | None) -> None:
    if rotation is not None and not (len(rotation) == 4 and abs(math.hypot(*rotation) - 1) <= 0.1):
        _check_numbers(name, rotation, 4)
        raise InputError(f"{name} must be a unit quaternion (x, y, z, w), not {rotation}")


def _check_pose(position: Vec3, orientation: Quat) -> None:
    _check_numbers("position", position, 3)
    _check_rotation("orientation", orientation)


def _check_ray(origin: Vec3 | None, direction: Vec3 | None) -> None:
    _check_numbers("origin", origin, 3)
    _check_numbers("direction", direction, 3)
    if direction is not None and math.hypot(*direction) < 1e-6:
        raise InputError("direction has no length: send None while the tracker has no eye")


def _check_outline(outline: Outline) -> None:
    if len(outline) < 3:
        raise InputError(f"an outline needs three corners or more, not {outline}")
    for corner in outline:
        _check_numbers("a corner", corner, 2)


def _check_name(name: str, text: str) -> None:
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_NAME:
        raise InputError(f"{name} must be text of 1 to {MAX_NAME} characters, not {text!r:.60}")


class Context(Struct, frozen=True):
    """The two factors of the task. None is unknown."""

    time_pressure: bool | None = None
    risky: bool | None = None

    def __post_init__(self) -> None:
        if not all(factor is None or isinstance(factor, bool) for factor in (self.time_pressure, self.risky)):
            raise InputError(f"time_pressure and risky must each be True, False or None, not {self}")

    def overridden(self, given: "Context") -> "Context":
        """With those of `given`'s factors that are not None."""
        pressure = self.time_pressure if given.time_pressure is None else given.time_pressure
        return Context(pressure, self.risky if given.risky is None else given.risky)


CONTEXTS = tuple(Context(pressure, risky) for pressure in (False, True) for risky in (False, True))


class Eye(Struct, frozen=True, omit_defaults=True, gc=False):
    """One eye, in the head frame. What the tracker does not know is None."""

    origin: Vec3 | None = None
    direction: Vec3 | None = None
    openness: float | None = None
    pupil_mm: float | None = None

    def __post_init__(self) -> None:
        _check_ray(self.origin, self.direction)


class Thing(Struct, frozen=True, omit_defaults=True, gc=False):
    """A vehicle, pedestrian or other object, known by its id in the instance image."""

    instance: int
    label: int
    position: Vec3
    orientation: Quat
    size: Vec3 | None = None
    velocity: Vec3 | None = None
    state: str | None = None
    """What a traffic light or display shows."""

    def __post_init__(self) -> None:
        _check_pose(self.position, self.orientation)
        _check_numbers("size", self.size, 3)
        _check_numbers("velocity", self.velocity, 3)
        if not (0 < self.instance < 2**16 and 0 <= self.label < 2**8):
            raise InputError(f"instance must be 1 to 65535 and label 0 to 255, not {self.instance} and {self.label}")


class Area(Struct, frozen=True, omit_defaults=True):
    """A polygon on the ground, as corners x, z."""

    label: int
    outline: Outline
    traffic: tuple[float, float] | None = None
    """The way that all its traffic goes, as x, z."""

    def __post_init__(self) -> None:
        _check_outline(self.outline)
        _check_numbers("traffic", self.traffic, 2)


class Crossing(Struct, frozen=True):
    """Where people are meant to cross."""

    kind: Literal["zebra", "lights"]
    outline: Outline

    def __post_init__(self) -> None:
        _check_outline(self.outline)


class Site(Struct, frozen=True, omit_defaults=True):
    """What stays put during a trial."""

    areas: tuple[Area, ...] = ()
    things: tuple[Thing, ...] = ()
    goal: Vec3 | None = None
    crossings: tuple[Crossing, ...] = ()

    def __post_init__(self) -> None:
        _check_numbers("goal", self.goal, 3)


class Step(Struct, frozen=True, omit_defaults=True):
    """A trial's place in a study."""

    session: str
    index: int
    attempt: int
    sitting: str
    """It changes whenever the headset may have been taken off."""
    block: str = ""


class Part(Struct, frozen=True):
    """Describes one binary part that follows the header."""

    name: str
    encoding: str
    dtype: str
    shape: tuple[int, ...]


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", gc=False):
    """None is ever part of a cycle, so the collector need not go through a trial's many samples."""


class Numbered(Message, frozen=True, kw_only=True):
    """A message on the lossless path. Its sender numbers it from 1."""

    time_ns: int
    seq: int = 0

    def __post_init__(self) -> None:
        if abs(self.time_ns) >= 2**63:
            raise InputError(f"the time {self.time_ns} ns does not fit 64 bits: count from the start of the session")
        self.check()

    def check(self) -> None:
        """Raise InputError if the message cannot be right."""

    @property
    def last_seq(self) -> int:
        return self.seq


class TrialStart(Numbered, frozen=True, kw_only=True, tag="trial_start"):
    trial: str
    participant: str
    scenario: str
    time_pressure: bool | None = None
    risky: bool | None = None
    replayed: bool = False
    unseen_scene: bool = False
    kind: Kind = "trial"
    overlay: bool = False
    seed: int | None = None
    conditions: dict[str, str] = {}
    step: Step | None = None
    site: Site | None = None
    altered: bool = False
    """It is a replay whose frames were rendered anew, or that begins in the middle."""
    what_if: Context | None = None
    """The context to predict under, instead of the true one."""

    def check(self) -> None:
        for condition in self.conditions:
            _check_name("a condition's name", condition)
        for name in ("trial", "participant", "scenario"):
            _check_name(name, getattr(self, name))
        Context(self.time_pressure, self.risky)

    @property
    def context(self) -> Context:
        return Context(self.time_pressure, self.risky)


class TrialEnd(Numbered, frozen=True, kw_only=True, tag="trial_end"):
    outcome: Outcome

    def check(self) -> None:
        if self.outcome not in get_args(Outcome):
            raise InputError(f"outcome must be one of {get_args(Outcome)}, not {self.outcome!r}")


class Head(Numbered, frozen=True, kw_only=True, tag="head"):
    position: Vec3
    orientation: Quat
    body: Quat | None = None

    def check(self) -> None:
        _check_pose(self.position, self.orientation)
        _check_rotation("body", self.body)


class Gaze(Numbered, frozen=True, kw_only=True, tag="gaze"):
    direction: Vec3 | None = None
    origin: Vec3 | None = None
    left: Eye | None = None
    right: Eye | None = None

    def check(self) -> None:
        _check_ray(self.origin, self.direction)


class Pointer(Numbered, frozen=True, kw_only=True, tag="pointer"):
    """Where a mouse points, in the head frame. It is never taken for gaze."""

    direction: Vec3

    def check(self) -> None:
        _check_ray(None, self.direction)


class Target(Numbered, frozen=True, kw_only=True, tag="target"):
    """A calibration target appears, and stays until the next one or the trial's end."""

    position: Vec3
    fixed_to: Literal["head", "world"]

    def check(self) -> None:
        _check_numbers("position", self.position, 3)


class Event(Numbered, frozen=True, kw_only=True, tag="event"):
    name: str
    instance: int | None = None
    detail: str = ""

    def check(self) -> None:
        _check_name("name", self.name)


class World(Numbered, frozen=True, kw_only=True, tag="world"):
    things: tuple[Thing, ...]


class Frame(Numbered, frozen=True, kw_only=True, tag="frame"):
    position: Vec3
    orientation: Quat
    fov: Fov
    parts: tuple[Part, ...]
    camera: str = HEAD_CAMERA
    pedestrian: Context | None = None
    record: bool | None = None
    lockstep: bool = False
    goal: Vec3 | None = None
    """Where a simulated pedestrian wants to go."""

    def check(self) -> None:
        _check_numbers("goal", self.goal, 3)
        _check_pose(self.position, self.orientation)
        _check_name("camera", self.camera)
        left, right, up, down = self.fov
        limit = math.pi / 2
        if not (-limit < left < right < limit and -limit < down < up < limit):
            raise InputError(
                f"fov must be (left, right, up, down) in radians, with left and down negative, not {tuple(self.fov)}"
            )

    @property
    def recorded(self) -> bool:
        return self.pedestrian is None if self.record is None else self.record

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        height, width, _ = next(part.shape for part in self.parts if part.name == "rgb")
        return width, height


class Gap(Numbered, frozen=True, kw_only=True, tag="gap"):
    """Stands in for `count` messages, from `seq` on."""

    reason: Literal["dropped", "refused", "unrecorded"]
    count: int = 1
    detail: str = ""

    def check(self) -> None:
        if not 0 < self.count < 2**32:
            raise InputError(f"a gap's count must be positive, not {self.count}")

    @property
    def last_seq(self) -> int:
        return self.seq + self.count - 1


class Unknown(Numbered, frozen=True, kw_only=True, tag="unknown"):
    """A numbered message of a type that this release does not know. It is recorded like any other."""


class Hello(Message, frozen=True, kw_only=True, tag="hello"):
    protocol: int
    stream: str
    next_seq: int = 1
    trial: TrialStart | None = None
    seat: str = "default"
    source: str = "unnamed"
    gaze_delay_ms: float = 0.0
    synthetic: bool = False
    desktop: bool = False
    scenarios: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("stream", "seat", "source"):
            _check_name(name, getattr(self, name))
        if not 0 <= self.gaze_delay_ms <= 1000:
            raise InputError(f"gaze_delay_ms must be 0 to 1000, not {self.gaze_delay_ms}")
        if not 0 < self.next_seq < 2**62:
            raise InputError(f"next_seq counts from 1, and cannot be {self.next_seq}")


class Echo(Message, frozen=True, kw_only=True, tag="echo"):
    bridge_ns: int
    time_ns: int
    last_seq: int = 0
    """How many messages the client has made. If it is killed, that tells how many never arrived."""

    def __post_init__(self) -> None:
        if abs(self.time_ns) >= 2**63 or not 0 <= self.last_seq < 2**62:
            raise InputError("time_ns must fit 64 bits, and last_seq be a message's number or 0")


class Bye(Message, frozen=True, kw_only=True, tag="bye"):
    pass


class Welcome(Message, frozen=True, kw_only=True, tag="welcome"):
    bridge: str
    next_seq: int
    saved_seq: int
    recording: bool
    predicting: bool
    others: int = 0
    """Clients that are on the same seat already."""


class Ack(Message, frozen=True, kw_only=True, tag="ack"):
    saved_seq: int


class Resync(Message, frozen=True, kw_only=True, tag="resync"):
    pass


class Probe(Message, frozen=True, kw_only=True, tag="probe"):
    bridge_ns: int


class Refusal(Message, frozen=True, kw_only=True, tag="refusal"):
    """Of one numbered message, or without `refused_seq` of the client as a whole."""

    reason: str
    refused_seq: int | None = None


class Prediction(Message, frozen=True, kw_only=True, tag="attention"):
    """The answer to a frame: the parts "mean" and "variance", or an error."""

    camera: str
    time_ns: int
    frame_seq: int
    parts: tuple[Part, ...] = ()
    peaks: tuple[Vec3, ...] = ()
    objects: tuple[tuple[int, float], ...] = ()
    classes: tuple[tuple[int, float], ...] = ()
    synthetic: bool = False
    error: str | None = None


class Command(Message, frozen=True, kw_only=True, tag="command"):
    """A request to the simulator, such as to start a trial."""

    name: str
    arguments: dict[str, Any] = {}


class Steering(Message, frozen=True, kw_only=True, tag="steering"):
    """How the simulated pedestrian who carries `camera` should move, in the world frame."""

    camera: str
    time_ns: int
    velocity: Vec3
    orientation: Quat
    gaze: Vec3 | None = None

    def __post_init__(self) -> None:
        _check_name("camera", self.camera)
        _check_ray(None, self.gaze)
        _check_numbers("velocity", self.velocity, 3)
        _check_rotation("orientation", self.orientation)


class Posing(Message, frozen=True, kw_only=True, tag="pose"):
    """A moment of a recorded trial, for a simulator to show: the head's pose, and whatever moved."""

    time_ns: int
    trial: str
    scenario: str
    position: Vec3
    orientation: Quat
    things: tuple[Thing, ...] = ()
    seed: int | None = None

    def __post_init__(self) -> None:
        _check_pose(self.position, self.orientation)
