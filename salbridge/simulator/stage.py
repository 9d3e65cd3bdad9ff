"""Takes a participant through tasks: instruction, cue, trial. It is the same for a headset, a window and a program."""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from itertools import accumulate

from salbridge.bridge import tasks
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import ray, rotate, vec3
from salbridge.bridge.messages import Command, Context, Outcome, Quat, Target, Thing, Vec3, World
from salbridge.bridge.tasks import Task
from salbridge.errors import InputError
from salbridge.simulator.company import Company
from salbridge.simulator.crowd import GOAL_M
from salbridge.simulator.film import FRAME_HZ, Film
from salbridge.simulator.ghosts import Ghost
from salbridge.simulator.graphics.scenery import build_scenery, empty_square
from salbridge.simulator.pacing import Beat
from salbridge.simulator.street.scenario import Scenario
from salbridge.simulator.street.vehicles import Person
from salbridge.simulator.street.world import Street

WORLD_HZ = 15
COUNTDOWN_S = 30.0
_REST_NS = 10**9  # between two tasks, so that the scenes do not flicker past
_LONGEST_STEP_S = 0.1


class Phase(Enum):
    IDLE = auto()
    READING = auto()
    READY = auto()
    CUE = auto()
    RUNNING = auto()


def lone_task(scenario: str, seed: int, participant: str, context: Context) -> Task:
    """A trial that no study asked for."""
    return Task(
        id="lone",
        participant=participant,
        scenario=scenario,
        time_pressure=context.time_pressure,
        risky=context.risky,
        seed=seed,
        countdown_s=COUNTDOWN_S if context.time_pressure else None,
        limit_s=300.0,
    )


class Stage:
    """At each tick: `obey`, move the participant, `advance`, `record`.

    Whenever `street` has changed, the participant is to be put at its start.
    """

    def __init__(
        self,
        client: Client,
        film: Film,
        scenarios: Mapping[str, Scenario],
        time_ns: int,
        pedestrians: int = 0,
        ghosts: Sequence[Ghost] = (),
    ) -> None:
        self._client, self.film, self._scenarios = client, film, scenarios
        self.company = Company(client, film.renderer, pedestrians, ghosts, WORLD_HZ)
        self.phase = Phase.IDLE
        self.task: Task | None = None
        self.street: Street | None = None
        self.scenery = empty_square()
        self.text = ""
        self.target: Target | None = None
        self.trials = self.recorded_frames = 0
        self.study_over = False
        self._known: set[str] = set()
        self._frames, self._worlds = Beat(FRAME_HZ), Beat(WORLD_HZ)
        self._time_ns = self._since_ns = time_ns
        self._aims_shown = 0
        self._ended_ns: int | None = None
        self._place, self._velocity = (0.0, 0.0), (0.0, 0.0)
        self._things: list[Thing] | None = None
        self._posed = self._world_sent = self._their_turn = False

    @property
    def may_walk(self) -> bool:
        return self.phase == Phase.RUNNING and self.street is not None

    @property
    def beacon(self) -> Vec3 | None:
        """It is in no recorded frame, so the participant must not see it during a trial."""
        return self.street.site.goal if self.street and not self._recording else None

    @property
    def _recording(self) -> bool:
        return self.phase == Phase.RUNNING and self.task is not None and self.task.kind == "trial"

    def obey(self, commands: Iterable[Command]) -> None:
        for command in commands:
            if command.name == tasks.RUN:
                try:
                    self.begin(Task.of(command))
                except InputError as error:
                    self._client.send_event(self._time_ns, tasks.CANNOT, detail=str(error))
            elif command.name == tasks.PROCEED:
                self.proceed()
            elif command.name == tasks.STOP:
                self.stop(str(command.arguments.get("text", "")))
                self.study_over = bool(command.arguments.get("finished") and self._known)

    def begin(self, task: Task) -> None:
        """A study repeats its request until the trial starts."""
        if task.id in self._known or self.phase == Phase.RUNNING:
            return
        self._known.add(task.id)
        if task.kind != "calibration" and task.scenario not in self._scenarios:
            raise InputError(f"The street has no scenario {task.scenario!r}. Start it with --scenarios FOLDER.")
        self.stop(task.instruction)
        self.task, self.phase = task, Phase.READING if task.instruction else Phase.READY
        if task.instruction:
            self._client.send_event(self._time_ns, tasks.INSTRUCTION, detail=task.id)

    def proceed(self) -> None:
        if self.phase == Phase.READING:
            self.phase, self.text = Phase.READY, ""

    def stop(self, text: str = "", outcome: Outcome = "aborted") -> None:
        if self.phase == Phase.RUNNING:
            self.film.finish()
            self.company.finish()
            self._report(self.street.near_misses(set()) if self.street else [])
            self._client.end_trial(self._time_ns, outcome)
            self._ended_ns = self._time_ns
        if self.street:
            self._set(None)
        self.phase, self.task, self.target, self.text = Phase.IDLE, None, None, text

    def _set(self, street: Street | None) -> None:
        self.street, self._things, self._posed = street, None, False
        self.scenery = build_scenery(street) if street else empty_square()
        self.film.renderer.load(self.scenery)
        self.company.enter(street, self._time_ns)

    def advance(self, time_ns: int, position: Vec3, orientation: Quat) -> None:
        seconds, self._time_ns = max(0, time_ns - self._time_ns) / 1e9, time_ns
        self._things, self._posed, self._world_sent, self._their_turn = None, False, False, False
        if not (task := self.task):
            return
        self._move(min(seconds, _LONGEST_STEP_S), position)
        elapsed_s = (time_ns - self._since_ns) / 1e9
        if self.phase == Phase.READY and (self._ended_ns is None or time_ns - self._ended_ns >= _REST_NS):
            self._cue(task)
        elif self.phase == Phase.CUE and elapsed_s >= task.cue_s:
            self._start(task)
            self._run(task, 0, position, orientation)
        elif self.phase == Phase.RUNNING:
            self._run(task, elapsed_s, position, orientation)

    def _move(self, seconds: float, position: Vec3) -> None:
        (x, _, z), (old_x, old_z), (speed_x, speed_z) = position, self._place, self._velocity
        share = min(1.0, seconds / 0.15)
        if self.may_walk and seconds:
            speed_x += ((x - old_x) / seconds - speed_x) * share
            speed_z += ((z - old_z) / seconds - speed_z) * share
        self._place, self._velocity = (x, z), (speed_x, speed_z) if self.may_walk else (0.0, 0.0)
        if self.street and self.may_walk:
            self.company.step(seconds, self.street)
            self.street.step(seconds, [Person(x, z, speed_z), *self.company.people])
        elif self.street:
            self.street.step(seconds)

    def _cue(self, task: Task) -> None:
        self.phase, self._since_ns, self.text = Phase.CUE, self._time_ns, task.cue_text
        if task.kind != "calibration":
            street = Street(self._scenarios[task.scenario], task.seed)
            street.countdown_s = task.countdown_s
            self._set(street)
        if task.cue_s:
            self._client.send_event(self._time_ns, tasks.CUE, detail=task.id)

    def _start(self, task: Task) -> None:
        self.phase, self._since_ns, self.text, self._aims_shown = Phase.RUNNING, self._time_ns, "", 0
        self.film.finish()
        self._client.start_task(self._time_ns, task, self.street.site if self.street else None)
        self.trials += task.kind == "trial"
        self._frames.restart()
        self._worlds.restart()

    def _run(self, task: Task, elapsed_s: float, position: Vec3, orientation: Quat) -> None:
        if not (street := self.street):
            self._aim(task, elapsed_s, position, orientation)
            return
        if task.countdown_s is not None:
            street.countdown_s = task.countdown_s - elapsed_s
        if self._worlds.due(self._time_ns):
            self._send_world()
            self._their_turn = True
            self._report(street.incidents(self._place, self._velocity))
        if task.kind == "trial" and math.dist(self._place, street.layout.goal) < GOAL_M:
            self.stop(outcome="completed")
        elif task.limit_s is not None and elapsed_s >= task.limit_s:
            self.stop(outcome="completed" if task.kind == "practice" else "aborted")

    def _aim(self, task: Task, elapsed_s: float, position: Vec3, orientation: Quat) -> None:
        index = sum(end_s <= elapsed_s for end_s in accumulate(aim.seconds for aim in task.targets))
        if index == len(task.targets):
            self.stop(outcome="completed")
        elif index >= self._aims_shown:
            aim, self._aims_shown = task.targets[index], index + 1
            x, y, z = (task.target_distance_m * part for part in ray(*map(math.radians, (aim.left_deg, aim.up_deg))))
            place = vec3(rotate(orientation, (x, y, z)) + position) if aim.shake else (x, y, z)
            self.target = Target(time_ns=self._time_ns, position=place, fixed_to="world" if aim.shake else "head")
            self.text = aim.text
            self._client.send(self.target)

    def _report(self, incidents: list[tuple[str, int]]) -> None:
        for name, instance in incidents:
            self._client.send_event(self._time_ns, name, instance)

    def _present_things(self) -> list[Thing]:
        if self._things is None:
            self._things = [*self.street.things(), *self.company.things(self.street)] if self.street else []
        return self._things

    def _send_world(self) -> None:
        if not self._world_sent:
            self._client.send(World(time_ns=self._time_ns, things=tuple(self._present_things())))
            self._world_sent = True

    def pose(self) -> None:
        """Get the renderer ready to draw this moment."""
        if not self._posed:
            self.film.renderer.pose([*self._present_things(), *(self.street.site.things if self.street else ())])
            self._posed = True

    def record(self, position: Vec3, orientation: Quat) -> bool:
        """Shoot a frame if one is due, or else work on the last. Outside trials they are only for the console."""
        if self._their_turn:
            self.company.shoot(self._time_ns, self.pose)
        else:
            self.company.develop()
        if not self._frames.due(self._time_ns):
            self.film.develop()
            return False
        if self._recording:
            self._send_world()
            self.recorded_frames += 1
        self.pose()
        self.film.shoot(self._time_ns, position, orientation, record=self._recording)
        return True
