"""The folder that holds a long job's work, so that the same command can go on with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec

from salbridge.errors import InputError
from salbridge.ledger import JOB, enter
from salbridge.outputs import replace_file, require_unused

LOCK = ".lock"
_BEFORE_JOB = {LOCK, f".{JOB}.partial"}  # all that a run has made until it has named its job


@contextmanager
def claimed(folder: Path, job: dict[str, object], advice: str) -> Iterator[None]:
    """Hold `folder` for `job`. It must be new or empty, or hold the same job."""
    wanted = msgspec.json.encode(job)
    names = {path.name for path in folder.glob("*")}
    if not (JOB in names or (LOCK in names and names <= _BEFORE_JOB)):
        require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another salbridge is working in {folder}. Wait for it, or choose another --out.") from None
    with lock:
        if not (folder / JOB).is_file():
            replace_file(folder / JOB, msgspec.json.format(wanted) + b"\n")
        try:
            found: dict[str, Any] = msgspec.json.decode((folder / JOB).read_bytes(), type=dict)
        except msgspec.DecodeError:
            found = {}
        if other := [name for name, value in msgspec.json.decode(wanted).items() if found.get(name) != value]:
            raise InputError(f"{folder} holds the work of a run with another {' and '.join(other)}. {advice}")
        enter(folder)
        yield
