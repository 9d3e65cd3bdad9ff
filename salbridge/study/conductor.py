"""Leads one session: decides what the simulator is asked next. It has no thread, socket or clock of its own."""

import logging
import uuid
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from salbridge.attention.calibration import Check
from salbridge.attention.crossing import Measures
from salbridge.bridge import tasks
from salbridge.bridge.messages import Command, Event, Outcome, Step, TrialStart
from salbridge.bridge.tasks import Task
from salbridge.errors import InputError, SalbridgeError
from salbridge.study.schedule import CHECK, task_for
from salbridge.study.sessions import Session

EXTRA_CHECK = -1  # the index of a check that a resume has called for

Progress = Literal["asked", "instruction", "cue", "running", "judging"]

log = logging.getLogger("salbridge")


@dataclass
class Attempt:
    step: Step
    outcome: Outcome
    result: Check | Measures | None = None


class Conductor:
    """It asks nothing of the simulator until it has been given the session's past with `load`."""

    def __init__(self, session: Session, recordings: Path) -> None:
        self.session, self._recordings = session, recordings
        self.attempts: dict[str, Attempt] = {}
        self.paused: str | None = "Reading the recordings."
        """Why."""
        self.loading = True
        self.pausing = self.check_failed = False
        self.task: Task | None = None
        self.progress: Progress = "asked"
        self._sitting, self._checked, self._briefed = "", False, ""
        self._tries: Counter[int] = Counter()
        self._abandoned: set[Step | None] = set()

    def load(self, past: list[tuple[TrialStart, Outcome]]) -> None:
        for trial, outcome in past:
            self.ended(trial, outcome)
        self.loading = False
        if self.session.state == "open":
            self.resume()
        else:
            self.paused = "Finished." if self.session.state == "finished" else "Stopped for motion sickness."

    def completed(self, index: int) -> bool:
        void = self.session.repeated.get(index, 0)
        tried = (each for each in self.attempts.values() if each.step.index == index)
        return any(each.outcome == "completed" and each.step.attempt > void for each in tried)

    def pending(self) -> list[int]:
        steps = range(len(self.session.entries))
        return [index for index in steps if index not in self.session.skipped and not self.completed(index)]

    def command(self, running: TrialStart | None, *, desktop: bool) -> Command | None:
        """What to tell the simulator now. Telling it again does no harm, and mends a lost message."""
        if self.loading and self.session.state != "sick":
            return None
        if not (self.paused or self.task):
            self._choose(desktop)
        if self.paused:
            texts, state = self.session.plan.texts, self.session.state
            text = {"open": texts.paused, "sick": texts.sickness, "finished": texts.finished}[state]
            return Command(name=tasks.STOP, arguments={"text": text, "finished": state == "finished"})
        if running and running.step in self._abandoned:
            return Command(name=tasks.STOP)
        return self.task.command if self.task and self.progress not in ("running", "judging") else None

    def _choose(self, desktop: bool) -> None:
        session, pending = self.session, self.pending()
        while desktop and pending and session.entries[pending[0]] == CHECK:
            session.skipped.add(pending.pop(0))
            self._note("Skipped a calibration check: a desktop has no eye tracker.")
        if not pending:
            session.state = "finished"
            self.pause("Finished.")
        elif self.pausing:
            self.pause()
        else:
            unchecked = session.plan.check and not (self._checked or desktop) and session.entries[pending[0]] != CHECK
            index, entry = (EXTRA_CHECK, CHECK) if unchecked else (pending[0], session.entries[pending[0]])
            self._tries[index] = max(self._tries[index], session.repeated.get(index, 0)) + 1
            step = Step(session.id, index, self._tries[index], self._sitting, entry.block)
            self.task = task_for(session.plan, entry, session.participant, step, briefed=self._briefed == entry.block)
            self.progress = "asked"

    def _is_current(self, trial: TrialStart) -> bool:
        return self.task is not None and self.task.step == trial.step

    def _abandon(self) -> None:
        if self.task:
            self._abandoned.add(self.task.step)
        self.task = None

    def _note(self, what: str) -> None:
        """A full disk must not keep a participant from being stopped."""
        try:
            self.session.note(self._recordings, what)
        except SalbridgeError as error:
            log.error("%s", error)

    def hear(self, event: Event) -> None:
        if self.task and self.progress not in ("running", "judging"):
            if event.name == tasks.CANNOT:
                self.pause(f"The simulator cannot run this step. {event.detail:.1000}")
            elif event.detail == self.task.id:
                self.progress = "instruction" if event.name == tasks.INSTRUCTION else "cue"

    def started(self, trial: TrialStart) -> None:
        if self._is_current(trial) and trial.step:
            self.progress, self._briefed = "running", trial.step.block

    def ended(self, trial: TrialStart, outcome: Outcome) -> None:
        """Only what is on disk counts."""
        assert trial.step
        attempt = self.attempts.setdefault(trial.trial, Attempt(trial.step, outcome))
        attempt.outcome = attempt.outcome if outcome == "interrupted" else outcome  # that may have been read too early
        self._tries[trial.step.index] = max(self._tries[trial.step.index], trial.step.attempt)
        if not self._is_current(trial):
            if self._is_at(trial.step.index) and self.completed(trial.step.index) and self.progress != "running":
                self._abandon()  # an earlier attempt went on while the bridge was away
        elif outcome != "completed":
            self.pause(f"The simulator did not finish the step: it was {outcome}. Resume to try again, or skip it.")
        elif trial.kind == "calibration":
            self.progress = "judging"
        else:
            self.task = None

    def assessed(self, trial: TrialStart, result: Check | Measures) -> None:
        self.attempts[trial.trial].result = result
        if self._is_current(trial) and isinstance(result, Check) and (plan := self.session.plan.check):
            self.task, self._checked = None, True
            if self.pending() and (result.accuracy_deg is None or result.accuracy_deg > plan.worst_accuracy_deg):
                self.pause(f"The check failed: {result.describe()}. Calibrate the headset again, and resume.")
                self.check_failed = True

    def pause(self, why: str = "Paused.") -> None:
        """At once. A step that is under way is broken off, and comes again."""
        self._abandon()
        self.paused, self.pausing, self.check_failed = why, False, False
        self._note(why)

    def stop_for_sickness(self) -> None:
        self.session.state = "sick"
        self.pause("Stopped for motion sickness.")

    def resume(self, *, despite_check: bool = False) -> None:
        if self.loading or not self.paused:
            return
        if not (despite_check and self.check_failed):
            self._sitting, self._checked = uuid.uuid4().hex, False
        self.paused, self.check_failed, self._briefed, self.session.state = None, False, "", "open"
        self._note("Went on despite the check." if self._checked else "Began a sitting.")

    def skip(self, index: int) -> None:
        self._require_step(index)
        self._checked |= index == EXTRA_CHECK or (self._is_at(index) and self.session.entries[index] == CHECK)
        self.session.skipped |= {index} - {EXTRA_CHECK}
        self.session.repeated.pop(index, None)  # a completed attempt stands again, as it does in datasets
        self._leave(index, "Skipped")

    def repeat(self, index: int) -> None:
        """The step that is under way starts again. An earlier one comes after it."""
        self._require_step(index)
        self.session.skipped.discard(index)
        self.session.repeated[index] = self._tries[index]
        if self.session.state == "finished":
            self.session.state, self.paused = "open", "Paused."
        self._leave(index, "Asked again for")

    def _is_at(self, index: int) -> bool:
        return self.task is not None and self.task.step is not None and self.task.step.index == index

    def _require_step(self, index: int) -> None:
        if not EXTRA_CHECK <= index < len(self.session.entries):
            raise InputError(f"There is no step {index}.")

    def _leave(self, index: int, done: str) -> None:
        if self._is_at(index):
            self._abandon()
        self._note(f"{done} step {index}.")
