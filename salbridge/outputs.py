"""Outputs that appear only when they are complete, and never replace what the user has.

They are written in a hidden scratch folder, whose lock tells a living run's from one that a killed run left behind.
"""

import itertools
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import filelock

from salbridge.errors import InputError

_SCRATCH = ".unfinished-" + "[0-9a-f]" * 8
_LOCK, _WHOLE = ".lock", ".whole"  # beside a scratch folder. With the second, its contents are on their way out of it
_SYNCS_AT_ONCE = 16
_SCANNER_S, _LOCK_S = 30, 10


def _taken(path: Path) -> InputError:
    return InputError(f"{path} already exists, and nothing is ever overwritten. Choose another name, or remove it.")


def require_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise _taken(path)


def require_unused(path: Path) -> None:
    """An empty folder will do, also one that is empty once a killed run's work is cleared away."""
    if not path.is_dir():
        require_absent(path)
        return
    clear_abandoned(path)
    if any(not each.match(f"{_SCRATCH}*") for each in path.iterdir()):
        raise _taken(path)


def unused_folder(name: str) -> Path:
    candidates = (Path(name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def _sync(file: Path) -> None:
    with file.open("r+b") as opened:  # Windows syncs only what is open for writing
        os.fsync(opened.fileno())


def _sync_all(folder: Path) -> None:
    """After a power cut, a new name may have reached the disk while the data under it has not."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:  # those that wait together share one flush of the disk
        while some := list(itertools.islice(files, 1000)):
            list(pool.map(_sync, some))


def replace_file(path: Path, content: bytes) -> None:
    """For a job's own files: after a crash, `path` is whole, as it was or as it should be."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    _sync(partial)
    partial.replace(path)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses for as long as a virus scanner reads one of the new files."""
    deadline_s = time.monotonic() + _SCANNER_S
    while True:
        require_absent(target)
        try:
            source.rename(target)
            return
        except OSError as error:
            require_absent(target)
            if not isinstance(error, PermissionError) or time.monotonic() > deadline_s:
                raise
        time.sleep(0.1)


def _move_out(scratch: Path) -> None:
    """Into the folder around it. The JSON goes last, since readers know a dataset or model by that."""
    for source in sorted(scratch.iterdir(), key=lambda path: (path.suffix == ".json", path)):
        target = scratch.parent / source.name
        try:
            os.link(source, target)  # on POSIX, a rename would replace a file that another run has just made
        except FileExistsError:
            if not (target.exists() and target.samefile(source)):
                raise _taken(target) from None
        except OSError:  # a folder, or a USB stick's file system
            _rename(source, target)


def _new_name(parent: Path) -> Path:
    return parent / f".unfinished-{uuid.uuid4().hex[:8]}"


def _clear(scratch: Path) -> None:
    """A move that was interrupted is finished, and any other work is deleted."""
    whole, doomed = scratch.with_suffix(_WHOLE), _new_name(scratch.parent)
    if whole.exists():
        with suppress(InputError, OSError):
            _move_out(scratch)
        whole.unlink()
    with suppress(OSError):
        scratch.rename(doomed)  # where machines do not share locks, a living run must fail, and not finish with half
    for folder in (doomed, scratch):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _held(scratch: Path, wait_s: float) -> Iterator[None]:
    lock = scratch.with_suffix(_LOCK)
    try:
        holding = filelock.FileLock(lock).acquire(timeout=wait_s)
    except filelock.Timeout:  # on Windows, also in a folder that is read-only
        raise PermissionError(f"Cannot write in {scratch.parent}. Choose another folder.") from None
    try:
        with holding:
            yield
    finally:
        with suppress(OSError):
            lock.unlink()


def clear_abandoned(folder: Path) -> None:
    found = (path for ending in ("", _LOCK) for path in folder.glob(_SCRATCH + ending))
    for scratch in {path.with_suffix("") for path in found}:
        with suppress(OSError), _held(scratch, 0):  # it may be in use, or another user's
            _clear(scratch)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    # Not tempfile's: its folders are private to their owner, and a lab shares its results.
    parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned(parent)
    scratch = _new_name(parent)
    with _held(scratch, _LOCK_S):
        try:
            scratch.mkdir()
            yield scratch
        finally:
            _clear(scratch)


@contextmanager
def _new(folder: Path, *, shared: bool) -> Iterator[Path]:
    """A folder that is there stays, as it may be somebody's working directory or a mount point."""
    if not folder.is_dir():
        require_absent(folder)
    with _scratch(folder if folder.is_dir() else folder.parent) as scratch:
        yield scratch
        _sync_all(scratch)
        if scratch.parent != folder:
            with suppress(InputError):
                _rename(scratch, folder)
                return
            with _new(folder, shared=shared) as inside:  # it has been made meanwhile
                for path in list(scratch.iterdir()):
                    _rename(path, inside / path.name)
            return
        if not shared:
            require_unused(folder)
        for path in scratch.iterdir():
            require_absent(folder / path.name)
        scratch.with_suffix(_WHOLE).touch()
        _move_out(scratch)


def new_files(folder: Path) -> AbstractContextManager[Path]:
    """Yield a scratch folder. On success its contents join `folder`, unless one of the names is taken."""
    return _new(folder, shared=True)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield where to write the file that becomes `path` on success."""
    require_absent(path)
    with new_files(path.parent) as scratch:
        yield scratch / path.name


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` on success."""
    require_unused(folder)
    with _new(folder, shared=False) as scratch:
        yield scratch


@contextmanager
def replaced_files(folder: Path) -> Iterator[Path]:
    """For a job's own files: yield a scratch folder, whose contents on success replace their namesakes in `folder`."""
    with _scratch(folder) as scratch:
        yield scratch
        _sync_all(scratch)
        for path in list(scratch.iterdir()):
            path.replace(folder / path.name)
