"""Sends the recorded camera's frames to the bridge."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from salbridge.bridge.client import Client
from salbridge.bridge.geometry import Camera, Lens
from salbridge.bridge.messages import HEAD_CAMERA, Context, Quat, Vec3
from salbridge.simulator.crowd import Figure
from salbridge.simulator.graphics.capture import Capture, Images
from salbridge.simulator.graphics.renderer import Renderer, offscreen_renderer

FRAME_HZ = 3


class Shot(NamedTuple):
    time_ns: int
    camera: Camera
    sent_ns: int
    """The value of `time.perf_counter_ns` when the sending began."""


class Owner(NamedTuple):
    """Whose frame it is. One with a `pedestrian` context is not the participant's, and enters no dataset."""

    camera: str = HEAD_CAMERA
    pedestrian: Context | None = None
    goal: Vec3 | None = None

    @classmethod
    def of(cls, figure: Figure | None) -> "Owner":
        return cls(figure.camera, figure.context, figure.goal) if figure else cls()


def send_shot(client: Client, time_ns: int, camera: Camera, seen: Images, record: bool, whose: Owner) -> None:
    """A simulated pedestrian's frame needs no classes, unless it is recorded."""
    participants = whose.pedestrian is None
    client.send_frame(
        time_ns,
        seen.rgb,
        camera.position,
        camera.orientation,
        camera.lens.fov,
        depth=seen.depth,
        classes=seen.classes if record or participants else None,
        instances=seen.instances,
        camera=whose.camera,
        pedestrian=whose.pedestrian,
        goal=whose.goal,
        record=None if record == participants else record,
        copy=False,
    )


class Film:
    """`shoot` draws a frame. It is sent after a few calls of `develop`, or by `finish`."""

    def __init__(self, client: Client, renderer: Renderer, lens: Lens, *, depth: bool = True) -> None:
        self.renderer, self._client, self._depth = renderer, client, depth
        self.fit(lens)
        self._pending: tuple[int, Camera, bool, Figure | None, Iterator[Images | None]] | None = None
        self.shots: deque[Shot] = deque(maxlen=8)

    def fit(self, lens: Lens) -> None:
        self._lens, self._capture = lens, Capture(self.renderer, (lens.width, lens.height), depth=self._depth)

    def shoot(
        self, time_ns: int, position: Vec3, orientation: Quat, *, record: bool = True, figure: Figure | None = None
    ) -> None:
        self.finish()
        camera = Camera(self._lens, position, orientation)
        self._pending = (
            time_ns,
            camera,
            record,
            figure,
            self._capture.take_slowly(camera, figure.instance if figure else 0),
        )
        self.develop()

    def develop(self) -> None:
        if not self._pending:
            return
        time_ns, camera, record, figure, steps = self._pending
        if seen := next(steps):
            self._pending = None
            self.shots.append(Shot(time_ns, camera, time.perf_counter_ns()))
            send_shot(self._client, time_ns, camera, seen, record, Owner.of(figure))

    def finish(self) -> None:
        while self._pending:
            self.develop()


@contextmanager
def offscreen_film(client: Client, lens: Lens) -> Iterator[Film]:
    with offscreen_renderer() as renderer:
        yield Film(client, renderer, lens)
