"""One run of `salbridge simulate`, whoever the participant is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from salbridge.bridge.client import Attention, Client
from salbridge.bridge.messages import HEAD_CAMERA, Welcome
from salbridge.bridge.tasks import Task
from salbridge.errors import InputError
from salbridge.simulator.film import Film
from salbridge.simulator.ghosts import Ghost
from salbridge.simulator.pacing import asked_to_stop
from salbridge.simulator.stage import Phase, Stage
from salbridge.simulator.street.scenario import Scenario


@dataclass
class Tally:
    bridge: Welcome
    trials: int = 0
    frames: int = 0
    predictions: int = 0
    pedestrian_frames: int = 0
    steerings: int = 0
    remark: str = ""

    def read(self, client: Client, timeout: float = 0.0) -> Attention | None:
        attention = client.attention(timeout, camera=HEAD_CAMERA)
        self.predictions += attention is not None
        return attention


@dataclass(frozen=True)
class Visit:
    address: str
    seat: str
    scenarios: Mapping[str, Scenario]
    task: Task | None
    """None: follow a study."""
    width: int = 640
    gaze_delay_ms: float = 0.0
    pedestrians: int = 0
    ghosts: Sequence[Ghost] = ()

    def stage(self, client: Client, film: Film, time_ns: int) -> Stage:
        return Stage(client, film, self.scenarios, time_ns, self.pedestrians, self.ghosts)

    @contextmanager
    def on(self, stage: Stage, tally: Tally) -> Iterator[Callable[[], bool]]:
        """Yield what tells whether Ctrl-C was pressed."""
        if self.pedestrians and not tally.bridge.predicting:
            raise InputError(
                "Simulated pedestrians need a model. Start the bridge with `salbridge serve --model MODEL`."
            )
        if self.task:
            stage.begin(self.task)
        with asked_to_stop() as leaving:
            yield leaving
        stage.stop()
        tally.trials, tally.frames = stage.trials, stage.recorded_frames
        tally.pedestrian_frames, tally.steerings = stage.company.frames, stage.company.steered

    def goes_on(self, client: Client, stage: Stage) -> bool:
        if self.task:
            return stage.task is not None
        stage.obey(client.commands())
        return True

    def sends(self, stage: Stage) -> bool:
        """Whether head and gaze are wanted now. A study's console watches them between trials too."""
        return self.task is None or stage.phase == Phase.RUNNING
