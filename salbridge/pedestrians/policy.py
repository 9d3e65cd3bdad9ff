"""What a steering policy is: a class that is made for one pedestrian, and called with each of their frames."""

import importlib
import runpy
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.attention.maps import Map
from salbridge.bridge.geometry import Camera, quat, vec3
from salbridge.bridge.messages import Context, Site, Steering, Thing, Vec3
from salbridge.errors import InputError, SalbridgeError
from salbridge.pedestrians.behaviour import Behaviour, load_behaviour
from salbridge.pictures import Picture

BUILT_IN = "salbridge.pedestrians:Attentive"


@dataclass(frozen=True)
class Pedestrian:
    seed: int
    """Draw every random number from it, and episodes repeat."""
    context: Context
    site: Site
    behaviour: Behaviour
    wait_until_s: float = 0.0
    """They were told not to step off the kerb before then."""


@dataclass(frozen=True)
class Percept:
    time_s: float
    """Since their first frame."""
    camera: Camera
    goal: Vec3 | None
    rgb: Picture
    instances: NDArray[np.uint16]
    mean: Map
    variance: Map
    things: Sequence[Thing]
    """The true state of all that moves, seen or not."""


@dataclass(frozen=True)
class Move:
    """In the world's frame. It holds until the next."""

    velocity: ArrayLike
    head: ArrayLike
    gaze: ArrayLike | None = None
    known: Collection[int] | None = None
    """The instances of the vehicles that they know of. Without it, missed vehicles are not counted."""


Policy = Callable[[Percept], Move]
PolicyClass = Callable[[Pedestrian], Policy]


@dataclass(frozen=True)
class Minds:
    policy: str | PolicyClass
    behaviour: Behaviour

    @classmethod
    def chosen(cls, policy: str | PolicyClass | None = None, behaviour: Path | None = None) -> "Minds":
        return cls(policy if callable(policy) else _checked(policy), load_behaviour(behaviour))


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    """A fault in the user's code is told with its line."""
    try:
        yield
    except Exception as error:
        if name == BUILT_IN:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if Path(each.filename).stem in name and each.filename != __file__]
        place = f" in {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
        raise SalbridgeError(f"The policy {name} failed{place}: {type(error).__name__}: {error}") from None


def _checked(given: str | None) -> str:
    """With its file's whole path, so that another process finds it."""
    home, _, member = (given or BUILT_IN).rpartition(":")
    if not home or not member.isidentifier():
        raise InputError(f"--policy is FILE.py:NAME or MODULE:NAME, not {given!r}.")
    name = f"{Path(home).resolve() if home.lower().endswith('.py') else home}:{member}"
    _load(name)
    return name


def load_policy(policy: str | PolicyClass) -> PolicyClass:
    return _load(policy) if isinstance(policy, str) else policy


@cache
def _load(name: str) -> PolicyClass:
    home, _, member = name.rpartition(":")
    with _blamed(name):
        members = runpy.run_path(home) if home.lower().endswith(".py") else vars(importlib.import_module(home))
    found: PolicyClass | None = members.get(member)
    if not callable(found):
        raise InputError(f"{home} has no class or function {member}.")
    return found


class Steerer:
    """One pedestrian's policy, with its answers checked."""

    def __init__(self, policy: str | PolicyClass, pedestrian: Pedestrian, camera: str) -> None:
        make = load_policy(policy)
        self._name, self._camera = policy if isinstance(policy, str) else f"{policy.__module__}:{policy!r}", camera
        self.known: frozenset[int] | None = None
        with _blamed(self._name):
            self._policy = make(pedestrian)

    def __call__(self, percept: Percept, time_ns: int) -> Steering:
        with _blamed(self._name):
            move = self._policy(percept)
            if not isinstance(move, Move):
                raise TypeError(f"it must return a Move, not {move!r:.60}")
            self.known = None if move.known is None else frozenset(map(int, move.known))
            gaze = None if move.gaze is None else vec3(move.gaze)
            velocity, head = vec3(move.velocity), quat(move.head)
            return Steering(camera=self._camera, time_ns=time_ns, velocity=velocity, orientation=head, gaze=gaze)
