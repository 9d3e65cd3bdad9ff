"""The Python client: what a simulator calls."""

import atexit
import logging
import operator
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge import messages as m
from salbridge.bridge.connection import Connection
from salbridge.bridge.images import check_images, decode_image, encode_image
from salbridge.bridge.keys import read_key
from salbridge.bridge.sockets import Dialler
from salbridge.bridge.tasks import TRIAL_FIELDS, Task
from salbridge.bridge.wire import Bytes, Packet
from salbridge.errors import DeliveryError, InputError, PredictionError

log = logging.getLogger("salbridge")


@dataclass(frozen=True)
class Attention:
    """Predicted attention for the frame that `camera` sent with the stamp `time`."""

    time: int
    camera: str
    mean: NDArray[np.float32]
    variance: NDArray[np.float32]
    peaks: NDArray[np.float32]
    """Rows of x, y (pixels of the frame) and mean, strongest first."""
    synthetic: bool
    """Whether the model learnt from synthetic gaze."""
    objects: dict[int, float]
    """The share of attention on each instance id in view, largest first. Empty if the frame had no instances."""
    classes: dict[int, float]
    """The same for each class id."""


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{type(value).__name__} cannot be sent")


def _make(kind: type[m.Message], t: int, /, **fields: object) -> Any:
    """Build a message from whatever sequences and numpy values the caller has, checked as the bridge will."""
    try:
        time_ns = operator.index(t)
    except TypeError:
        raise InputError(f"t must be integer nanoseconds, such as time.perf_counter_ns(), not {t!r}") from None
    try:
        return msgspec.convert(msgspec.to_builtins({"time_ns": time_ns, **fields}, enc_hook=_plain), kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"bad {kind.__struct_config__.tag}: {error}") from None


class Client:
    """A simulator's link to the bridge. It may start before the bridge, and outlives the bridge's restarts.

    Args:
        address: Where the bridge listens.
        realtime: True never blocks: a full buffer drops its oldest frames. False waits for room.
        seat: The participant station that this source feeds.
        source: A name for this program, kept in the recording.
        gaze_delay_ms: How late the eye tracker reports. Datasets correct for it.
        synthetic: The gaze is generated, not a person's.
        desktop: The view is moved by mouse or gamepad, so no gaze is expected and the head may stand still.
        scenarios: The names that a study may ask for. Its console then refuses a plan with others.
        buffer_bytes: Memory for messages that are not yet on the bridge's disk.
        timeout: Seconds without progress after which a wait for the bridge raises.
        clock: The clock that `t` is read from. It matters only when two sources feed one seat.
        key: The client.key from `salbridge keys`, for a bridge on another computer.
    """

    def __init__(
        self,
        address: str = m.DEFAULT_ADDRESS,
        *,
        realtime: bool = True,
        seat: str = "default",
        source: str = "python",
        gaze_delay_ms: float = 0.0,
        synthetic: bool = False,
        desktop: bool = False,
        scenarios: Iterable[str] = (),
        buffer_bytes: int = 512 * 2**20,
        timeout: float = 20.0,
        clock: Callable[[], int] = time.perf_counter_ns,
        key: Path | str | None = None,
    ) -> None:
        hello = m.Hello(
            protocol=m.PROTOCOL,
            stream=uuid.uuid4().hex,
            seat=seat,
            source=source,
            gaze_delay_ms=float(gaze_delay_ms),
            synthetic=bool(synthetic),
            desktop=bool(desktop),
            scenarios=tuple(map(str, scenarios)),
        )
        dialler = Dialler(address, None if key is None else read_key(key, "client"))
        self._link = Connection(dialler, hello, buffer_bytes, clock)
        self._realtime, self._timeout = realtime, timeout
        self._in_trial = self._closed = False
        self._latest_ns = 0
        atexit.register(self.close)

    def wait_for_bridge(self) -> m.Welcome:
        """Wait until a bridge answers. The result tells whether it is `recording` and `predicting`."""
        self._link.wait(lambda: self._link.welcome, self._timeout)
        assert self._link.welcome
        return self._link.welcome

    def start_trial(
        self,
        t: int,
        participant: str,
        scenario: str = "unnamed",
        time_pressure: bool | None = None,
        risky: bool | None = None,
        *,
        overlay: bool = False,
        site: m.Site | None = None,
    ) -> str:
        """Start a trial and return its id. Only what is sent during a trial enters a dataset.

        Args:
            overlay: The participant sees predicted attention, so datasets leave the trial out by default.
            site: Where the road is, for the console's map and the measures of the crossing.
        """
        names = {"participant": participant, "scenario": scenario}
        return self._start(t, **names, time_pressure=time_pressure, risky=risky, overlay=overlay, site=site)

    def start_task(self, t: int, task: Task, site: m.Site | None = None) -> str:
        """Start the trial that a study asked for, and return its id."""
        return self._start(t, **{name: getattr(task, name) for name in TRIAL_FIELDS}, site=site)

    def _start(self, t: int, **fields: object) -> str:
        trial = uuid.uuid4().hex
        self.send(_make(m.TrialStart, t, trial=trial, **fields))
        return trial

    def end_trial(self, t: int, outcome: m.Outcome = "completed") -> None:
        self.send(_make(m.TrialEnd, t, outcome=outcome))

    def send_head(self, t: int, position: ArrayLike, orientation: ArrayLike, *, body: ArrayLike | None = None) -> None:
        """Send the head's pose in the world, and the body's orientation if it is known."""
        self.send(_make(m.Head, t, position=position, orientation=orientation, body=body))

    def send_gaze(
        self,
        t: int,
        direction: ArrayLike | None,
        *,
        origin: ArrayLike | None = None,
        left: m.Eye | None = None,
        right: m.Eye | None = None,
    ) -> None:
        """Send the gaze ray in the head frame, or None while the tracker has no eye."""
        self.send(_make(m.Gaze, t, direction=direction, origin=origin, left=left, right=right))

    def send_pointer(self, t: int, direction: ArrayLike) -> None:
        """Send where a mouse points, in the head frame."""
        self.send(_make(m.Pointer, t, direction=direction))

    def send_target(self, t: int, position: ArrayLike, fixed_to: Literal["head", "world"]) -> None:
        """Say that a calibration target has appeared at `position`, in the frame that it is fixed to."""
        self.send(_make(m.Target, t, position=position, fixed_to=fixed_to))

    def send_event(self, t: int, name: str, instance: int | None = None, detail: str = "") -> None:
        """Record that something happened, such as a "collision" with the vehicle `instance`."""
        self.send(_make(m.Event, t, name=name, instance=instance, detail=detail))

    def send_world(self, t: int, things: Iterable[m.Thing]) -> None:
        """Send the poses of whatever moves."""
        self.send(_make(m.World, t, things=things))

    def send_frame(
        self,
        t: int,
        rgb: ArrayLike | bytes,
        position: ArrayLike,
        orientation: ArrayLike,
        fov: ArrayLike,
        *,
        depth: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        instances: ArrayLike | None = None,
        camera: str = m.HEAD_CAMERA,
        pedestrian: m.Context | None = None,
        goal: ArrayLike | None = None,
        record: bool | None = None,
        lockstep: bool = False,
        copy: bool = True,
    ) -> None:
        """Send the images of one moment, with the pose and field of view that they were rendered from.

        Args:
            rgb: A (height, width, 3) array, or the bytes of a JPEG.
            pedestrian: Marks a simulated pedestrian's camera, and gives that pedestrian's context.
            goal: Where that pedestrian wants to go. By default to and fro across the nearest road.
            record: By default every camera is recorded except a simulated pedestrian's.
            lockstep: This frame is never skipped: `attention` gives its answer, or raises.
            copy: With False, the arrays must never be written to again.
        """
        given = {"rgb": rgb, "classes": classes, "instances": instances, "depth": depth}
        encoded = [encode_image(name, image, copy=copy) for name, image in given.items() if image is not None]
        view = {"position": position, "orientation": orientation, "fov": fov, "camera": camera}
        parts = [part for part, _ in encoded]
        walker = {"pedestrian": pedestrian, "goal": goal}
        frame = _make(m.Frame, t, **view, **walker, parts=parts, record=record, lockstep=lockstep)
        self.send(frame, [data for _, data in encoded])

    def send(self, message: m.Numbered, parts: Iterable[Bytes] = ()) -> None:
        """Send a ready-made message under this client's next number."""
        parts = tuple(parts)
        if isinstance(message, m.Frame):
            check_images(message.parts, parts)
        if isinstance(message, m.TrialStart) and self._in_trial:
            raise InputError("a trial is already open: call end_trial first")
        if isinstance(message, m.TrialEnd) and not self._in_trial:
            raise InputError("no trial is open: call start_trial first")
        if not self._realtime:
            self._link.wait(lambda: not self._link.outbox.full, self._timeout)
        self._link.send(message, parts, may_drop=self._realtime)
        self._latest_ns = message.time_ns
        if isinstance(message, m.TrialStart | m.TrialEnd):
            self._in_trial = isinstance(message, m.TrialStart)

    def attention(self, timeout: float = 0.0, *, camera: str | None = None) -> Attention | None:
        """Return the newest unread prediction, for `camera` or for any, or None after `timeout` seconds."""
        with self._link.changed:
            packet = self._link.changed.wait_for(lambda: self._link.take_prediction(camera), timeout)
        return _attention(packet) if packet else None

    def commands(self, timeout: float = 0.0) -> list[m.Command]:
        """Return the unread requests to this simulator, oldest first. Wait up to `timeout` seconds for one."""
        with self._link.changed:
            self._link.changed.wait_for(lambda: self._link.commands, timeout)
            unread, self._link.commands = self._link.commands, []
        return unread

    def steering(self, timeout: float = 0.0) -> dict[str, m.Steering]:
        """Return the newest unread steering for each simulated pedestrian's camera. Wait up to `timeout` for any."""
        with self._link.changed:
            self._link.changed.wait_for(lambda: self._link.steering, timeout)
            unread, self._link.steering = self._link.steering, {}
        return unread

    def posing(self) -> m.Posing | None:
        """Return the newest unread moment of a trial that is being replayed to this seat."""
        with self._link.changed:
            unread, self._link.posing = self._link.posing, None
        return unread

    def steer(self, t: int, camera: str, velocity: ArrayLike, orientation: ArrayLike) -> None:
        """Tell this seat's simulator how the pedestrian who carries `camera` should move, and turn the head."""
        self.tell(_make(m.Steering, t, camera=camera, velocity=velocity, orientation=orientation))

    def tell(self, message: m.Steering | m.Posing) -> None:
        """Pass a message to the other clients of this seat. It is neither recorded nor sent again."""
        self._link.tell(message)

    def flush(self) -> None:
        """Wait until the bridge has saved everything in the buffer. After an error, it can be called again."""
        self._link.wait(lambda: not self._link.outbox.pending, self._timeout)

    def close(self) -> None:
        """End an open trial as interrupted, and wait until all is on disk. Raise if anything is not."""
        if self._closed:
            return
        self._closed = True
        atexit.unregister(self.close)
        try:
            if self._in_trial:
                self._link.send(m.TrialEnd(time_ns=self._latest_ns, outcome="interrupted"), (), may_drop=False)
            self.flush()
        finally:
            self._link.close()
        if refusals := self._link.refusals:
            raise DeliveryError(f"The bridge refused {len(refusals)} messages. The first: {refusals[0]}")
        if dropped := self._link.outbox.dropped:
            raise DeliveryError(
                f"{dropped} messages were dropped while the bridge was away or slow; the rest is saved. "
                "Raise buffer_bytes, or pass realtime=False to wait instead."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if isinstance(error, DeliveryError):
            self._timeout = 0  # that wait has just failed
        try:
            self.close()
        except DeliveryError as failure:
            if error is None:
                raise
            if not isinstance(error, DeliveryError):
                log.error("%s", failure)


def _attention(packet: Packet) -> Attention:
    answer = packet.message
    assert isinstance(answer, m.Prediction)
    if answer.error:
        raise PredictionError(f"No prediction for the frame of {answer.camera!r} at {answer.time_ns}: {answer.error}")
    maps = {part.name: decode_image(part, data).copy() for part, data in zip(answer.parts, packet.parts, strict=True)}
    peaks = np.array(answer.peaks, np.float32).reshape(-1, 3)
    shares = dict(answer.objects), dict(answer.classes)
    return Attention(answer.time_ns, answer.camera, maps["mean"], maps["variance"], peaks, answer.synthetic, *shares)
