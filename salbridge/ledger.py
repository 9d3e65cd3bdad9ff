"""Where this user has made datasets, exports and models, so that a withdrawal can name them."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

JOB = "job.json"  # in the folder of a training or cross-validation run


def _home() -> Path:
    return platformdirs.user_state_path("salbridge", appauthor=False) / "made"


def enter(folder: Path) -> None:
    """Before it is written, so that a kill cannot leave it finished and unknown."""
    path = os.fsencode(folder.resolve())
    with suppress(OSError):  # on a cluster, home may be read-only
        _home().mkdir(parents=True, exist_ok=True)
        (_home() / hashlib.sha256(path).hexdigest()[:32]).write_bytes(path)


def enter_files(paths: Iterable[Path], trials: Iterable[str]) -> None:
    """For what does not itself tell which trials it was made from."""
    entry = json.dumps({"paths": [str(path.resolve()) for path in paths], "trials": list(trials)}).encode()
    with suppress(OSError):
        _home().mkdir(parents=True, exist_ok=True)
        (_home() / f"{hashlib.sha256(entry).hexdigest()[:32]}.json").write_bytes(entry)


def files_from(trials: set[str]) -> list[Path]:
    """Those that are still there."""
    found = set()
    for path in _home().glob("*.json"):
        with suppress(OSError, ValueError):
            entry = json.loads(path.read_bytes())
            found |= set(map(Path, entry["paths"] if trials.intersection(entry["trials"]) else []))
    return sorted(filter(Path.exists, found))


def folders() -> list[Path]:
    """Some may have been moved or deleted since."""
    return [Path(os.fsdecode(entry.read_bytes())) for entry in _home().glob("?" * 32)]
