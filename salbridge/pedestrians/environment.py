"""A Gymnasium environment: drive a car through the built-in street, among pedestrians who may not have seen it."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from salbridge.attention.crossing import Bodies
from salbridge.bridge.classes import VEHICLES, Label
from salbridge.bridge.geometry import Camera, ray, wrapped, yaw_of
from salbridge.bridge.messages import Context, Thing
from salbridge.errors import InputError
from salbridge.extras import require
from salbridge.pedestrians.episode import TICK_HZ, Episode
from salbridge.pedestrians.policy import Minds, PolicyClass
from salbridge.pedestrians.results import results
from salbridge.pedestrians.sight import Kind, Sight, Source
from salbridge.pictures import Picture
from salbridge.simulator.crowd import MOST_FIGURES, gather
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.street.driven import Driven
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street

require("The environment", "gym", "gymnasium")

import gymnasium as gym  # noqa: E402

Observation = dict[str, NDArray[np.float32]]

STEP_HZ = 15
_LIMIT_S, _FINISH_M, _FAR, _MOST_VEHICLES = 60, 20.0, 200.0, 8
_HEAD_START_S = 4.0, 9.0
_EYES_Y, _HIDING_M = 1.1, 1.7
_PENALTIES: dict[str | None, float] = {"hit_pedestrian": -10.0, "hit_vehicle": -3.0, "off_road": -3.0}
_LIGHTS = {"amber": 1, "red": 2, "red_amber": 2}


def _box(*shape: int) -> gym.Space[Any]:
    return gym.spaces.Box(-_FAR, _FAR, shape, np.float32)


class StreetEnv(gym.Env[Any, NDArray[np.float32]]):
    """docs/driving.md has the actions, observations and rewards."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": STEP_HZ}  # type: ignore[misc]

    def __init__(
        self,
        model: Path | str | None = None,
        scenario: str = "van_on_road",
        pedestrians: int = 1,
        *,
        attention: Kind | None = None,
        time_pressure: bool | None = None,
        risky: bool | None = None,
        policy: str | PolicyClass | None = None,
        behaviour: Path | str | None = None,
        scenarios: Path | str | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not 1 <= pedestrians <= MOST_FIGURES or render_mode not in (None, "rgb_array"):
            raise InputError(f"pedestrians is 1 to {MOST_FIGURES}, and render_mode None or 'rgb_array'.")
        self._name, self._scenario = scenario, load_scenario(scenario, Path(scenarios) if scenarios else None)
        self._count, self._context, self.render_mode = pedestrians, Context(time_pressure, risky), render_mode
        self._minds = Minds.chosen(policy, Path(behaviour) if behaviour else None)
        self._source = Source.chosen(attention, Path(model) if model else None)
        self._sight: Sight | None = None
        self._capture: Capture | None = None
        self.action_space = gym.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = gym.spaces.Dict(
            {"car": _box(5), "pedestrians": _box(pedestrians, 6), "vehicles": _box(_MOST_VEHICLES, 6)}
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        street = Street(self._scenario, int(self.np_random.integers(2**32)))
        lane = next(strip for strip in street.layout.strips if strip.label == Label.ROAD)
        flow = self._scenario.traffic.from_left if lane.direction > 0 else self._scenario.traffic.from_right
        speed = self.np_random.uniform(*(flow.speed_kmh if flow else (30, 50))) / 3.6
        self._start_m = max(-speed * self.np_random.uniform(*_HEAD_START_S), -125.0)
        self._car = street.traffic.insert(lane, Driven, self._start_m, speed)
        self._sight = self._sight or Sight(self._source)
        figures = gather(street, self._count, self._context, from_the_start=True)
        self._episode = Episode.of(self._sight, street, figures, self._minds)
        self._episode.tick()
        return self._observe(self._others()), self._info(None)

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        values, car, episode = np.asarray(action, float), self._car, self._episode
        if values.shape != (2,) or not np.isfinite(values).all():
            raise InputError(f"An action is two numbers from -1 to 1, the pedal and the wheel, not {action!r}.")
        (car.pedal, car.wheel), before_m = values.clip(-1, 1).tolist(), car.front_m
        for _ in range(TICK_HZ // STEP_HZ):
            episode.tick()
        others = self._others()
        outcome = self._outcome(others)
        reward = (car.front_m - before_m) / (_FINISH_M - self._start_m)
        reward += _PENALTIES.get(outcome, 0)
        late = not outcome and episode.time_ns >= _LIMIT_S * 10**9
        return self._observe(others), reward, outcome is not None, late, self._info("timed_out" if late else outcome)

    def render(self) -> Picture | None:
        """From the driver's seat."""
        if not self.render_mode or not (sight := self._sight):
            return None
        lens, car = wide_lens(), self._car.thing
        with sight.gl:
            self._capture = self._capture or Capture(sight.renderer, (lens.width, lens.height))
            sight.renderer.pose(self._episode.things)
            camera = Camera(lens, (car.position[0], _EYES_Y, car.position[2]), car.orientation)
            return self._capture.take(camera, car.instance).rgb

    def close(self) -> None:
        if self._sight:
            self._sight.close()
        self._sight = self._capture = None

    def _others(self) -> list[Thing]:
        """The nearest first."""
        things, here = self._episode.things, self._car.position
        vehicles = (thing for thing in things if thing.label in VEHICLES and thing.instance != self._car.instance)
        return sorted(vehicles, key=lambda thing: math.dist(thing.position, here))

    def _outcome(self, others: Sequence[Thing]) -> str | None:
        car, layout = self._car, self._episode.street.layout
        near = [thing for thing in others if math.dist(thing.position, car.position) < 6]
        if any(agent.hit_by == car.instance for agent in self._episode.agents):
            return "hit_pedestrian"
        if near and Bodies.of(near).touch(Bodies.of([car.thing])).any():
            return "hit_vehicle"
        on_island = layout.island and layout.island.holds(car.position[2], 0.6)
        if on_island or not layout.road.holds(car.position[2], -0.6) or car.front_m < self._start_m - 5:
            return "off_road"
        return "arrived" if car.front_m >= _FINISH_M else None

    def _observe(self, others: Sequence[Thing]) -> Observation:
        car, episode = self._car, self._episode
        tall = [thing for thing in others if thing.label != Label.BICYCLE and thing.size and thing.size[1] > _HIDING_M]
        people = np.zeros((self._count, 6))
        for row, agent in zip(people, episode.agents, strict=True):
            if not agent.outcome and not self._hidden(agent.figure.thing, tall):
                row[:] = self._relative(agent.figure.thing, yaw_of(agent.figure.head))
        nearest = islice((thing for thing in others if not self._hidden(thing, tall)), _MOST_VEHICLES)
        seen = [self._relative(thing, yaw_of(thing.orientation)) for thing in nearest]
        way = next(n for n, way in enumerate(episode.street.layout.carriageways) if way.holds(car.lane.z))
        light = _LIGHTS.get(episode.street.signals.states(way)[0] or "", 0)
        found = {
            "car": np.array([-car.front_m, car.left_m, car.heading, car.speed, light]),
            "pedestrians": people,
            "vehicles": np.array(seen + [[0.0] * 6] * (_MOST_VEHICLES - len(seen))),
        }
        return {name: values.clip(-_FAR, _FAR).astype(np.float32) for name, values in found.items()}

    def _relative(self, thing: Thing, yaw: float) -> list[float]:
        own_yaw, (x, _, z), (speed_x, _, speed_z) = self._car.yaw, self._car.position, thing.velocity or (0, 0, 0)
        (forth_x, _, forth_z), row = ray(own_yaw, 0), [1.0]
        for dx, dz in ((thing.position[0] - x, thing.position[2] - z), (speed_x, speed_z)):
            row += [dx * forth_x + dz * forth_z, dx * forth_z - dz * forth_x]
        return [*row, wrapped(yaw - own_yaw)]

    def _hidden(self, thing: Thing, tall: Sequence[Thing]) -> bool:
        """Whether a van stands on the line to its middle."""
        if not (screens := [each for each in tall if each.instance != thing.instance]):
            return False
        eyes = np.array(self._car.position[::2])
        enter, leave = Bodies.of(screens).passage(eyes, thing.position[::2] - eyes)
        return bool(((enter <= leave) & (enter < 1)).any())

    def _info(self, outcome: str | None) -> dict[str, Any]:
        knowing = [self._car.instance in (agent.steerer.known or ()) for agent in self._episode.agents]
        info: dict[str, Any] = {"knows_of_car": np.array(knowing)}
        if outcome:
            info |= {"outcome": outcome, "results": msgspec.to_builtins(results(self._episode, self._name))}
        return info


gym.register("Street-v0", f"{__name__}:StreetEnv")
