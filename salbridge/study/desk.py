"""The operator's desk: each seat's session, and what can be asked of it. All of it runs on one event loop."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Literal, TypeVar

import filelock
import msgspec

from salbridge.attention.calibration import Check
from salbridge.bridge import messages as m
from salbridge.bridge import tasks
from salbridge.bridge.server import Server
from salbridge.errors import InputError
from salbridge.recorder.recorder import Recorder
from salbridge.study.archive import Archive, is_step_of
from salbridge.study.conductor import Conductor
from salbridge.study.monitor import Happening, Monitor, Seat
from salbridge.study.plan import Name, Plan
from salbridge.study.sessions import Session, pseudonym, read_sessions, reopen_session, start_session
from salbridge.study.withdrawal import find_withdrawal

_REPEAT_S = 0.5
_STOPPING_S = 5.0

Result = TypeVar("Result")
log = logging.getLogger("salbridge")


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    do: Literal[
        "watch",
        "start",
        "resume",
        "ignore_check",
        "pause",
        "pause_after",
        "sickness",
        "proceed",
        "skip",
        "repeat",
        "close",
        "find",
        "withdraw",
    ]
    seat: Name = "default"
    participant: str = ""
    consent: bool = False
    confirmation: str = ""
    session: str = ""
    index: int = 0


class Desk:
    def __init__(self, server: Server, recorder: Recorder | None, plan: Plan) -> None:
        self.server, self.recorder, self.plan, self.monitor = server, recorder, plan, Monitor()
        server.watchers.append(self.monitor)
        self.sessions: list[Session] = []
        self.conductors: dict[str, Conductor] = {}
        self._claims: dict[str, filelock.BaseFileLock] = {}
        self._archive = Archive(recorder.folder) if recorder else None
        self._reader = ThreadPoolExecutor(1, "salbridge reader")
        self._told: dict[str, tuple[m.Command, float]] = {}
        self._jobs: set[asyncio.Task[None]] = set()
        self._list_sessions()

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        for conductor in list(self.conductors.values()):
            self._vacate(conductor)

    def _list_sessions(self) -> None:
        """Another console may share the folder."""
        self.sessions = read_sessions(self.recorder.folder) if self.recorder else []

    def _occupy(self, seat: str, session: Session, claim: filelock.BaseFileLock) -> Conductor:
        self.conductors[seat], self._claims[seat] = Conductor(session, self.archive.folder), claim
        self.monitor.attend(seat, session.id)
        return self.conductors[seat]

    def _vacate(self, conductor: Conductor) -> None:
        """Another request may have done so meanwhile."""
        for seat in [seat for seat, each in self.conductors.items() if each is conductor]:
            del self.conductors[seat]
            self._told.pop(seat, None)
            self._claims.pop(seat).release()
            self.monitor.leave(seat)

    async def _read(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._reader, work, *arguments)

    def _meanwhile(self, work: Coroutine[Any, Any, None]) -> None:
        self._jobs.add(job := asyncio.create_task(work))
        job.add_done_callback(self._jobs.discard)

    @property
    def archive(self) -> Archive:
        if not self._archive:
            raise InputError("The bridge is not recording. Start `salbridge serve` without --no-record.")
        return self._archive

    def tick(self) -> None:
        while self.monitor.happenings:
            self._hear(self.monitor.happenings.popleft())
        now_s = time.monotonic()
        for name, conductor in self.conductors.items():
            with self.monitor.lock:
                seat = self.monitor.seats[name]
                trial, desktop, present = seat.trial, seat.desktop, seat.present(now_s)
            if present and (command := conductor.command(trial, desktop=desktop)):
                told, told_s = self._told.get(name, (None, 0.0))
                if command != told or now_s - told_s > _REPEAT_S:
                    self._told[name] = command, now_s
                    self.server.send_to_seat(name, command)

    def _hear(self, happening: Happening) -> None:
        seat, trial, what = happening
        if not (conductor := self.conductors.get(seat)):
            return
        if isinstance(what, m.Event):
            conductor.hear(what)
        elif trial and is_step_of(trial, conductor.session.id):
            if isinstance(what, m.TrialStart):
                conductor.started(trial)
            else:
                conductor.ended(trial, what.outcome)
                if what.outcome == "completed" and trial.kind != "practice":
                    self._meanwhile(self._assess(conductor, [trial]))

    async def _assess(self, conductor: Conductor, trials: list[m.TrialStart]) -> None:
        for trial in trials:  # one by one, so that a check that has just ended need not wait for them all
            try:
                conductor.assessed(trial, await self._read(self.archive.result, trial))
            except Exception as error:  # whatever a simulator sent, the study must not be left waiting
                log.warning("Cannot read back %s %s: %s", trial.kind, trial.trial[:8], error)
                if trial.kind == "calibration":
                    conductor.assessed(trial, Check())

    async def handle(self, request: Request) -> list[str]:
        """Return what the operator should read."""
        try:
            return await self._do(request)
        finally:
            self.tick()
            if request.do in ("watch", "start", "resume", "close", "withdraw"):
                self._list_sessions()

    async def _do(self, request: Request) -> list[str]:
        match request.do:
            case "watch":
                pass
            case "start":
                self._start(request)
            case "resume" if request.session:
                await self._reopen(request)
            case "find":
                return (await self._read(find_withdrawal, self.archive.folder, request.participant)).describe()
            case "withdraw":
                return await self._withdraw(request)
            case _ if conductor := self.conductors.get(request.seat):
                self._steer(conductor, request)
            case _:
                raise InputError("No session is open on this seat.")
        return []

    def _steer(self, conductor: Conductor, request: Request) -> None:
        match request.do:
            case "resume" | "ignore_check":
                conductor.resume(despite_check=request.do == "ignore_check")
            case "pause":
                conductor.pause()
            case "pause_after":
                conductor.pausing = not conductor.pausing
            case "sickness":
                conductor.stop_for_sickness()
            case "proceed":
                self.server.send_to_seat(request.seat, m.Command(name=tasks.PROCEED))
            case "skip":
                conductor.skip(request.index)
            case "repeat":
                conductor.repeat(request.index)
            case "close" if not conductor.paused:
                raise InputError("Pause the session before you close it.")
            case "close":
                conductor.session.note(self.archive.folder, "Closed.")  # or else it stays open, and nothing is lost
                self._vacate(conductor)
                self.server.send_to_seat(request.seat, m.Command(name=tasks.STOP))  # its text is not for the next

    def _require_ready(self, seat: str, plan: Plan) -> None:
        if seat in self.conductors:
            raise InputError(f"{self.conductors[seat].session.participant} is on this seat. Close that session first.")
        if any(map(plan.shows_overlay, plan.blocks)) and not self.server.predictor:
            raise InputError("The plan shows an overlay, which needs `salbridge serve --model MODEL`.")
        with self.monitor.lock:
            feeds = self.monitor.seats.get(seat, Seat()).present(time.monotonic())
        offered = {name for feed in feeds for name in feed.hello.scenarios}
        if offered and (missing := sorted(plan.needed_scenarios - offered)):
            raise InputError(
                f"The simulator has no scenario {', '.join(missing)}. Mend the plan, or give it the files."
            )

    def _start(self, request: Request) -> None:
        folder = self.archive.folder
        self._require_ready(request.seat, self.plan)
        if not request.consent:
            raise InputError("A session starts only once consent is noted.")
        self._occupy(request.seat, *start_session(folder, self.plan, request.participant)).load([])

    async def _reopen(self, request: Request) -> None:
        """The conductor listens before the recordings are read, so that no trial's end falls between the two."""
        session, claim = reopen_session(self.archive.folder, request.session)
        with ExitStack() as undo:
            undo.callback(claim.release)
            self._require_ready(request.seat, session.plan)
            undo.callback(self._vacate, conductor := self._occupy(request.seat, session, claim))
            found = await self._read(self.archive.outcomes, session.id)
            undo.pop_all()
        conductor.load(found)
        shown = [trial for trial, outcome in found if outcome == "completed" and trial.kind != "practice"]
        self._meanwhile(self._assess(conductor, shown[::-1]))

    async def _withdraw(self, request: Request) -> list[str]:
        participant, folder = pseudonym(request.participant), self.archive.folder
        if pseudonym(request.confirmation) != participant:
            raise InputError("To confirm, type the pseudonym again.")
        theirs = [conductor for conductor in self.conductors.values() if conductor.session.participant == participant]
        for conductor in theirs:
            conductor.pause("Withdrawn.")
        deadline_s = time.monotonic() + _STOPPING_S
        while self.monitor.is_recording(participant):
            if time.monotonic() > deadline_s:
                raise InputError(f"A trial of {participant} is open. Close its simulator, and wait half a minute.")
            await asyncio.sleep(0.05)
        for conductor in theirs:
            self._vacate(conductor)
        assert self.recorder
        withdrawal = await self._read(find_withdrawal, folder, participant)
        await self._read(self.recorder.finish_files_outside_trials)  # only now, or the next file would be among them
        await self._read(withdrawal.carry_out)
        return [f"Deleted the {len(withdrawal.files)} files of {participant}.", *withdrawal.describe()[1:]]
