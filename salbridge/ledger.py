"""Where this user has made datasets, exports and models, so that a withdrawal can name them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

JOB = "job.json"  # in the folder of a training or cross-validation run


def _home() -> Path:
    return platformdirs.user_state_path("salbridge", appauthor=False) / "made"


def enter(folder: Path) -> None:
    path = os.fsencode(folder.resolve())
    with suppress(OSError):  # on a cluster, home may be read-only
        _home().mkdir(parents=True, exist_ok=True)
        (_home() / hashlib.sha256(path).hexdigest()[:32]).write_bytes(path)


def folders() -> list[Path]:
    """Some may have been moved or deleted since."""
    return [Path(os.fsdecode(entry.read_bytes())) for entry in _home().glob("?" * 32)]
