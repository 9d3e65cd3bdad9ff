"""One participant's way through a plan. Its file holds what the operator decided; the recordings hold what was done."""

import logging
import unicodedata
import uuid
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import filelock
import msgspec

from salbridge.bridge.messages import MAX_NAME
from salbridge.errors import InputError, SalbridgeError
from salbridge.outputs import replace_file
from salbridge.study.plan import Plan
from salbridge.study.schedule import Entry, block_orders, schedule

FORMAT = 1
FOLDER = "sessions"
_STARTING_S = 1.0

log = logging.getLogger("salbridge")


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def pseudonym(typed: str) -> str:
    return unicodedata.normalize("NFC", typed).strip()


class _Version(msgspec.Struct):
    format: int


class Session(msgspec.Struct, kw_only=True):
    format: int
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\Z")]
    participant: str
    consent_noted: str
    """When the operator confirmed the plan's `consent`."""
    plan: Plan
    order: tuple[int, ...]
    entries: tuple[Entry, ...]
    number: int = 0
    """Its place among the folder's sessions, which the wall clock cannot be trusted to give."""
    state: Literal["open", "sick", "finished"] = "open"
    skipped: set[int] = set()
    repeated: dict[int, int] = {}
    """For each step, the last attempt that does not count."""
    log: list[tuple[str, str]] = []

    def path(self, recordings: Path) -> Path:
        return recordings / FOLDER / f"{self.id}.json"

    def claim(self, recordings: Path) -> filelock.BaseFileLock:
        """Only the holder may write or delete its file. A claim lasts until it is released, or its process ends."""
        path = self.path(recordings)
        lock = filelock.FileLock(path.with_name(f".{path.stem}.lock"), thread_local=False)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"The session of {self.participant} is open in a console. Close it there first.") from None
        return lock

    def note(self, recordings: Path, what: str) -> None:
        """Add a line to the log, and save."""
        self.log.append((_now(), what))
        path = self.path(recordings)
        try:
            path.parent.mkdir(exist_ok=True)
            replace_file(path, msgspec.json.format(msgspec.json.encode(self)) + b"\n")
        except OSError as error:
            raise SalbridgeError(f"Cannot save {path}: {error.strerror}. Make room, or attach the disk.") from None


def read_session(path: Path) -> Session:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Version).format) <= FORMAT:
            return msgspec.json.decode(text, type=Session)
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}), so its session cannot be resumed") from None
    raise InputError(f"{path} has format {version}, and this salbridge reads up to {FORMAT}. Update it")


def read_sessions(recordings: Path) -> list[Session]:
    """Oldest first. One damaged file does not hold up the lab."""
    found = {}
    for path in (recordings / FOLDER).glob("[!.]*.json"):
        try:
            session = read_session(path)
        except (InputError, OSError) as error:
            log.warning("%s.", error)
        else:
            if session.id not in found or path == session.path(recordings):  # a copy may be out of date
                found[session.id] = session
    return sorted(found.values(), key=lambda session: (session.number, session.consent_noted))


def new_session(plan: Plan, typed: str, earlier: list[Session]) -> Session:
    """It gets the order of blocks that the fewest have. Whoever fell sick does not count."""
    if not 0 < len(participant := pseudonym(typed)) <= MAX_NAME:
        raise InputError(f"Give the participant a pseudonym of 1 to {MAX_NAME} characters.")
    if any(unicodedata.category(letter) == "Cc" for letter in participant):  # nobody could type it to withdraw
        raise InputError(f"The pseudonym {participant!r} holds a line break or another control character. Retype it.")
    for other in (other for other in earlier if other.participant.casefold() == participant.casefold()):
        if other.participant != participant:
            raise InputError(f"There is already a participant {other.participant}. Use that spelling, or another name.")
        if other.plan.name == plan.name:
            raise InputError(f"{participant} already has a session of this plan. Resume it, or use another pseudonym.")
    used = Counter(other.order for other in earlier if other.plan.name == plan.name and other.state != "sick")
    orders = block_orders(len(plan.blocks)) if plan.counterbalance else [tuple(range(len(plan.blocks)))]
    order = min(orders, key=used.__getitem__)
    return Session(
        format=FORMAT,
        id=uuid.uuid4().hex,
        participant=participant,
        consent_noted=_now(),
        plan=plan,
        order=order,
        entries=schedule(plan, order, participant),
        number=1 + max((other.number for other in earlier), default=0),
    )


def start_session(recordings: Path, plan: Plan, typed: str) -> tuple[Session, filelock.BaseFileLock]:
    """Saved and claimed. Consoles that share a folder take turns, so that each knows all sessions before its own."""
    (recordings / FOLDER).mkdir(exist_ok=True)
    with filelock.FileLock(recordings / FOLDER / ".starting.lock", timeout=_STARTING_S), ExitStack() as undo:
        session = new_session(plan, typed, read_sessions(recordings))
        undo.callback((claim := session.claim(recordings)).release)
        session.note(recordings, "Consent noted.")
        undo.pop_all()
    return session, claim


def reopen_session(recordings: Path, wanted: str) -> tuple[Session, filelock.BaseFileLock]:
    """Claimed, and as the last console to hold it left it."""
    with ExitStack() as undo, suppress(FileNotFoundError):
        for listed in (each for each in read_sessions(recordings) if each.id == wanted):
            undo.callback((claim := listed.claim(recordings)).release)
            session = read_session(listed.path(recordings))
            undo.pop_all()
            return session, claim
    raise InputError("That session is gone.")
