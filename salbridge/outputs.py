"""Outputs that appear only when they are complete, and never replace what the user has."""

import itertools
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from salbridge.errors import InputError


def require_unused(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} already exists, and nothing is ever overwritten. Choose another --out, or remove it.")


def unused_folder(name: str) -> Path:
    candidates = (Path(name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def replace_file(path: Path, content: bytes) -> None:
    """For a job's own files: after a crash, `path` is whole, as it was or as it should be."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    # Not tempfile's: its folders are private to their owner, and a lab shares its results.
    folder = parent / f".unfinished-{uuid.uuid4().hex[:8]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def new_files(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder. On success its contents join `folder`, unless one of the names is taken."""
    with _scratch(folder) as scratch:
        yield scratch
        made = sorted(scratch.iterdir())
        for path in made:
            require_unused(folder / path.name)
        for path in made:
            path.rename(folder / path.name)


@contextmanager
def replaced_files(folder: Path) -> Iterator[Path]:
    """For a job's own files: yield a scratch folder, whose contents on success replace their namesakes in `folder`."""
    with _scratch(folder) as scratch:
        yield scratch
        for path in list(scratch.iterdir()):
            path.replace(folder / path.name)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` on success."""
    require_unused(folder)
    if folder.exists():  # empty, and perhaps somebody's working directory or a mount point
        with new_files(folder) as scratch:
            yield scratch
    else:
        with _scratch(folder.parent) as scratch:
            yield scratch
            require_unused(folder)
            shutil.move(scratch, folder)  # it copies if a virus scanner holds a file, and a rename fails
