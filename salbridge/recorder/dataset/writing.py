"""Writes a dataset's folder, one frame at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from salbridge import ledger
from salbridge.outputs import new_folder
from salbridge.pictures import Picture, write_picture
from salbridge.recorder.dataset import layout
from salbridge.recorder.dataset.card import Contents, write_card
from salbridge.recorder.tables import new_table

_FRAMES_IN_FLIGHT = 6


@dataclass(frozen=True)
class Item:
    """One frame, ready to be stored."""

    pictures: Mapping[str, Picture]
    row: Mapping[str, object]
    fixations: Iterable[Mapping[str, object]] = ()
    encoded: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)
    """Pictures that are already files, as suffix and content. They are stored untouched."""


def write_dataset(out: Path, items: Iterator[Item], info: layout.Info, more_columns: Sequence[str] = ()) -> layout.Info:
    """Store the items, then the card. `items` may add notes to `info` as it goes."""
    ledger.enter(out)
    with new_folder(out) as folder:
        _store(folder, items, more_columns)
        contents = Contents(folder)
        info.frames, info.frames_with_gaze = contents.frames.count, contents.with_gaze.count
        info.synthetic = contents.marks["synthetic"] > 0
        (folder / layout.INFO).write_bytes(msgspec.json.format(msgspec.json.encode(info)) + b"\n")
        write_card(contents, info)
    return info


def _write_files(folder: Path, names: Mapping[str, str], item: Item) -> None:
    for kind, name in names.items():
        (folder / kind).mkdir(exist_ok=True)
        if kind in item.encoded:
            (folder / name).write_bytes(item.encoded[kind][1])
        else:
            write_picture(folder / name, item.pictures[kind])


def _store(folder: Path, items: Iterator[Item], more_columns: Sequence[str]) -> None:
    jobs: deque[Future[None]] = deque()
    with (
        ThreadPoolExecutor(2) as encoders,  # they free the interpreter lock, and keep up with the one that feeds them
        new_table(folder / layout.METADATA, (*layout.METADATA_COLUMNS, *more_columns)) as metadata,
        new_table(folder / layout.FIXATIONS, layout.FIXATION_COLUMNS) as fixations,
    ):
        for index, item in enumerate(items):
            names = {kind: layout.file_name(kind, index) for kind in item.pictures}
            names |= {kind: layout.file_name(kind, index, suffix) for kind, (suffix, _) in item.encoded.items()}
            jobs.append(encoders.submit(_write_files, folder, names, item))
            metadata.write({**item.row, **{layout.FILE_COLUMNS[kind]: name for kind, name in names.items()}})
            for fixation in item.fixations:
                fixations.write({"file_name": names["images"], **fixation})
            while len(jobs) > _FRAMES_IN_FLIGHT:
                jobs.popleft().result()
        for job in jobs:
            job.result()
