"""One participant's way through a plan. Its file holds what the operator decided; the recordings hold what was done."""

import logging
import unicodedata
import uuid
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from salbridge.bridge.messages import MAX_NAME
from salbridge.errors import InputError
from salbridge.outputs import replace_file
from salbridge.study.plan import Plan
from salbridge.study.schedule import Entry, block_orders, schedule

FORMAT = 1
FOLDER = "sessions"

log = logging.getLogger("salbridge")


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def pseudonym(typed: str) -> str:
    return unicodedata.normalize("NFC", typed).strip()


class _Version(msgspec.Struct):
    format: int


class Session(msgspec.Struct, kw_only=True):
    format: int
    id: str
    participant: str
    consent_noted: str
    """When the operator confirmed the plan's `consent`."""
    plan: Plan
    order: tuple[int, ...]
    entries: tuple[Entry, ...]
    state: Literal["open", "sick", "finished"] = "open"
    skipped: set[int] = set()
    repeated: dict[int, int] = {}
    """For each step, the last attempt that does not count."""
    log: list[tuple[str, str]] = []

    def path(self, recordings: Path) -> Path:
        return recordings / FOLDER / f"{uuid.UUID(self.id).hex}.json"

    def note(self, recordings: Path, what: str) -> None:
        """Add a line to the log, and save."""
        self.log.append((_now(), what))
        self.path(recordings).parent.mkdir(exist_ok=True)
        replace_file(self.path(recordings), msgspec.json.format(msgspec.json.encode(self)) + b"\n")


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
        except InputError as error:
            log.warning("%s.", error)
        else:
            found[session.id] = session
    return sorted(found.values(), key=lambda session: session.consent_noted)


def new_session(plan: Plan, typed: str, earlier: list[Session]) -> Session:
    """It gets the order of blocks that the fewest have. Whoever fell sick does not count."""
    if not 0 < len(participant := pseudonym(typed)) <= MAX_NAME:
        raise InputError(f"Give the participant a pseudonym of 1 to {MAX_NAME} characters.")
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
    )
