"""Those who cross beside a participant: recorded people, and simulated ones whom the bridge steers."""

import math
from collections.abc import Callable, Sequence

from salbridge.bridge.client import Client
from salbridge.bridge.messages import Context, Thing
from salbridge.simulator.crowd import Figure, gather
from salbridge.simulator.film import FRAME_HZ, Film
from salbridge.simulator.ghosts import Ghost
from salbridge.simulator.graphics.capture import PEDESTRIAN_LENS
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.street.vehicles import Person
from salbridge.simulator.street.world import Street


class Company:
    """They take turns: at each of `turn_hz` beats a second, some get a frame."""

    def __init__(self, client: Client, renderer: Renderer, count: int, ghosts: Sequence[Ghost], turn_hz: int) -> None:
        self._ghosts, self._elapsed_s = ghosts, 0.0
        self._client, self._count, self._turns = client, count, turn_hz // FRAME_HZ
        self._films = [
            Film(client, renderer, PEDESTRIAN_LENS, depth=False) for _ in range(math.ceil(count / self._turns))
        ]
        self.figures: list[Figure] = []
        self._turn = self._since_ns = self.frames = self.steered = 0

    def enter(self, street: Street | None, time_ns: int) -> None:
        self.figures = gather(street, self._count, Context(), from_the_start=False) if street else []
        self._since_ns, self._elapsed_s = time_ns, 0.0
        for ghost in self._ghosts:
            ghost.move(0)

    @property
    def people(self) -> list[Person]:
        return [figure.person for figure in self.figures] + [ghost.person for ghost in self._ghosts]

    def things(self, street: Street) -> list[Thing]:
        ghosts = [ghost.thing(street.layout.ground_y(*ghost.person[:2])) for ghost in self._ghosts]
        return [figure.thing for figure in self.figures] + ghosts

    def step(self, seconds: float, street: Street) -> None:
        """Whoever arrives turns back."""
        self._elapsed_s += seconds
        for ghost in self._ghosts:
            ghost.move(self._elapsed_s)
        steering = self._client.steering() if self.figures else {}
        for figure in self.figures:
            if (told := steering.get(figure.camera)) and told.time_ns >= self._since_ns:
                figure.steer(told)
                self.steered += 1
            figure.step(seconds, street)
            if figure.arrived:
                figure.start, figure.end = figure.end, figure.start

    def shoot(self, time_ns: int, pose: Callable[[], None]) -> None:
        self._turn = (self._turn + 1) % self._turns
        for film, figure in zip(self._films, self.figures[self._turn :: self._turns], strict=False):
            pose()
            film.shoot(time_ns, figure.eyes, figure.head, record=False, figure=figure)
            self.frames += 1

    def develop(self) -> None:
        for film in self._films:
            film.develop()

    def finish(self) -> None:
        for film in self._films:
            film.finish()
