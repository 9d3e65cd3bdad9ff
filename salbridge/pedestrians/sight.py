"""Draws what pedestrians see on the built-in street, and gives each frame its attention."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from salbridge.attention.crossing import MOVING_M_S
from salbridge.attention.maps import Map
from salbridge.bridge.classes import VEHICLES
from salbridge.bridge.geometry import Camera, Lens
from salbridge.bridge.messages import Thing
from salbridge.bridge.wire import retain_frame_memory
from salbridge.errors import InputError
from salbridge.model.framing import Framing
from salbridge.model.inference import load_network
from salbridge.model.settings import ModelSettings, read_settings
from salbridge.simulator.crowd import Figure
from salbridge.simulator.graphics.capture import PEDESTRIAN_LENS, Capture, Images
from salbridge.simulator.graphics.context import offscreen_context
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.street.world import Street

Kind = Literal["model", "oracle", "centre"]

_MAP_SIZE = 80, 64
_BATCH = 2  # on one core, four take a fifth longer each
_CENTRE_SIGMA, _ORACLE_SIGMA = 0.1, 0.01  # of the frame's sides; the first is 13° in a view of 100°


@dataclass(frozen=True)
class Source:
    """Where attention comes from."""

    kind: Kind
    model: Path | None = None

    @classmethod
    def chosen(cls, kind: Kind | None, model: Path | None) -> "Source":
        """By default the model, or without one the oracle."""
        if kind not in (None, "model", "oracle", "centre"):
            raise InputError(f"The attention is model, oracle or centre, not {kind!r}.")
        if model:
            read_settings(model)  # a bad one is named as it was typed, and before any work
        elif kind == "model":
            raise InputError(
                "Attention from a model needs one. Give the folder that `train` or `demo` made as --model."
            )
        return cls(kind or ("model" if model else "oracle"), model.resolve() if model else None)

    @cached_property
    def settings(self) -> ModelSettings | None:
        return read_settings(self.model) if self.model else None

    def facts(self) -> dict[str, object]:
        origin = settings.origin if (settings := self.settings) and self.kind == "model" else None
        trained_on = None
        if origin:
            gaze = "synthetic gaze" if origin.synthetic else "people's gaze"
            trained_on = f"{origin.training_frames} frames of {gaze} in {origin.dataset}"
        return {"attention": self.kind, "trained_on": trained_on, "model_synthetic": origin and origin.synthetic}

    def describe(self) -> str:
        return {
            "model": f"a model trained on {self.facts()['trained_on']}",
            "oracle": "an oracle that knows which vehicles are coming",
            "centre": "the centre of the view, whatever it shows",
        }[self.kind]


class Seen(NamedTuple):
    camera: Camera
    images: Images
    mean: Map
    variance: Map


def _bell(x: float, y: float, sigma: float) -> Map:
    across, down = (
        np.exp(-0.5 * (((np.arange(n) + 0.5) / n - at) / sigma) ** 2) for n, at in zip(_MAP_SIZE, (x, y), strict=True)
    )
    return np.outer(down, across).astype(np.float32)


def _oracle(camera: Camera, images: Images, things: Sequence[Thing]) -> Map:
    """On each vehicle in view that is coming, and more on those that come soon."""
    mean, ids = 1e-4 * _bell(0.5, 0.5, _CENTRE_SIGMA), images.instances.ravel()
    in_view = set(np.flatnonzero(np.bincount(ids)).tolist())
    for thing in (thing for thing in things if thing.label in VEHICLES and thing.instance in in_view):
        toward, velocity = np.subtract(camera.position, thing.position), np.array(thing.velocity or (0, 0, 0))
        if toward @ velocity >= 0:
            pixels, speed = np.flatnonzero(ids == thing.instance), max(math.hypot(*velocity), MOVING_M_S)
            row, column = divmod(int(pixels[len(pixels) // 2]), camera.lens.width)
            spot = _bell((column + 0.5) / camera.lens.width, (row + 0.5) / camera.lens.height, _ORACLE_SIGMA)
            mean = np.maximum(mean, spot / math.sqrt(1 + math.hypot(*toward) / speed / 4))
    return mean


class Sight:
    """Use it on the thread that made it. Its pictures have the model's size and view, but 320 pixels or more."""

    def __init__(self, source: Source) -> None:
        self.source, self._settings, self.lens = source, source.settings, PEDESTRIAN_LENS
        if settings := self._settings:
            shape = settings.preset.architecture
            scale = math.ceil(self.lens.width / shape.width)
            self.lens = Lens(settings.fov or self.lens.fov, scale * shape.width, scale * shape.height)
        if source.model and settings and source.kind == "model":
            # One thread for each batch, so that the sums are the same on any number of cores.
            self._network = load_network(source.model, settings, threads=1)
        retain_frame_memory()
        self._pool = ThreadPoolExecutor(2, "salbridge sight")
        self.gl = offscreen_context()
        self.renderer = Renderer(self.gl)
        self._captures = [
            Capture(self.renderer, (self.lens.width, self.lens.height), depth=each) for each in (False, True)
        ]
        self.with_depth = False

    def enter(self, street: Street) -> None:
        self.with_depth = False
        with self.gl:
            self.renderer.load(build_scenery(street))

    def see(self, figures: Sequence[Figure], things: Sequence[Thing], standing: Sequence[Thing]) -> Iterator[Seen]:
        """While one batch is predicted, the next is drawn, and the one before is used."""
        size = min(self._settings.preset.architecture.batch, _BATCH) if self._settings else 1
        batches = []
        with self.gl:
            self.renderer.pose([*things, *standing])
            for batch in (figures[first : first + size] for first in range(0, len(figures), size)):
                cameras = [Camera(self.lens, figure.eyes, figure.head) for figure in batch]
                images = list(map(self._captures[self.with_depth].take, cameras, [figure.instance for figure in batch]))
                batches.append((cameras, images, self._attend(batch, cameras, images, things)))
        for cameras, images, maps in batches:
            yield from map(Seen, cameras, images, *maps())

    def _attend(
        self, figures: Sequence[Figure], cameras: Sequence[Camera], images: Sequence[Images], things: Sequence[Thing]
    ) -> Callable[[], tuple[Map, Map]]:
        """Only the network runs on another thread: anything more would wait for the interpreter while Mesa draws."""
        if self.source.kind == "model" and self._settings:
            shape = self._settings.preset.architecture
            inputs = np.stack([Framing().image(seen.rgb, shape.width, shape.height, shape.clahe) for seen in images])
            contexts = [figure.context for figure in figures]
            return self._pool.submit(self._network, inputs, contexts, [None] * len(figures)).result
        means = np.stack(
            [
                _oracle(camera, seen, things) if self.source.kind == "oracle" else _bell(0.5, 0.5, _CENTRE_SIGMA)
                for camera, seen in zip(cameras, images, strict=True)
            ]
        )
        return lambda: (means, np.zeros_like(means))

    def close(self) -> None:
        self._pool.shutdown()
        self.gl.release()
