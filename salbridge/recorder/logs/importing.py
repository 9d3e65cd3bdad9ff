"""Finds logs, tells their kind, and writes each as a trial."""

import hashlib
import re
import time
from itertools import islice
from pathlib import Path, PureWindowsPath

import msgspec

from salbridge.bridge import messages as m
from salbridge.errors import InputError
from salbridge.outputs import new_file
from salbridge.recorder.container import SUFFIX, name_for, preamble_for, write_trial
from salbridge.recorder.logs.description import BUILT_IN, Description, Unnamed, load_description
from salbridge.recorder.logs.samples import read_log
from salbridge.recorder.tables import column_key, opened_text


def logs_in(source: Path, out: Path, format: Description | None) -> list[Path]:
    """The log `source`, or the logs in that folder."""
    if not source.is_dir():
        return [source]
    formats = [format] if format else map(load_description, BUILT_IN)
    tables = {each.head.scale.table.casefold() for each in formats if each.head and each.head.scale}
    kinds = r"[^.].*\.(csv|tsv|txt)" if format else r"[^.].*\.(csv|tsv)|cardata.*\.txt"
    logs = sorted(p for p in source.iterdir() if re.fullmatch(kinds, name := p.name.casefold()) and name not in tables)
    if not logs:
        raise InputError(f"{source} holds neither logs (.csv, carData.txt) nor images/ with fixations.csv.")
    if len(logs) > 1 and out.suffix.lower() == SUFFIX:
        raise InputError(f"{len(logs)} logs do not fit one file. Give a folder as --out.")
    return logs


def _top(path: Path) -> list[str]:
    with opened_text(path, "a log") as file:
        return list(islice(file, 100))


def _recognise(path: Path) -> Description:
    """The built-in format of whose columns it has the most."""
    top, formats = column_key("".join(_top(path))), list(map(load_description, BUILT_IN))

    def likeness(format: Description) -> float:
        marks = [format.unnamed.after] if format.unnamed else format.required
        return sum(column_key(mark) in top for mark in marks) / len(marks)

    if likeness(best := max(formats, key=likeness)) < 0.5:
        raise InputError(
            f"{path} is not a {', '.join(each.name for each in formats[:-1])} or {formats[-1].name}. Describe its "
            "columns in a YAML file, starting from `salbridge template vive`, and give that as --format."
        )
    return best


def _stated(path: Path, label: str | None) -> str:
    """What a line above the table gives, as in "Driver: p01"."""
    lines = (line.partition(":") for line in _top(path) if label)
    return next((text.strip(' ,;"\t\n') for name, _, text in lines if column_key(name) == column_key(label or "")), "")


def import_log(
    path: Path,
    out: Path,
    format: Description | None,
    participant: str | None,
    context: m.Context,
    delay_ms: float | None,
) -> Path:
    """Write the log as one trial, to the file `out` if that ends in .mcap, or else into the folder `out`."""
    format = format or _recognise(path)
    samples, above = read_log(path, format), format.unnamed or Unnamed(columns=())
    start = m.TrialStart(
        seq=1,
        time_ns=0,
        trial=hashlib.sha256(msgspec.msgpack.encode(samples)).hexdigest()[:32],  # a log imported twice counts once
        participant=participant or _stated(path, above.participant) or path.stem,
        scenario=PureWindowsPath(_stated(path, above.scenario)).stem or "unnamed",
        **msgspec.structs.asdict(context),
    )
    end = m.TrialEnd(time_ns=max(sample.time_ns for sample in samples), outcome="completed")
    delay_ms = (format.gaze.delay_ms if format.gaze else 0.0) if delay_ms is None else delay_ms
    stream = hashlib.sha256(msgspec.msgpack.encode([start, delay_ms])).hexdigest()[:32]
    hello = m.Hello(protocol=m.PROTOCOL, stream=stream, source=format.name, gaze_delay_ms=delay_ms)
    preamble = preamble_for(hello, start, time.time_ns(), {"imported_from": path.name})
    target = out if out.suffix.lower() == SUFFIX else out / name_for(preamble, stream)
    with new_file(target) as file:
        write_trial(file, preamble, ((message, ()) for message in [*samples, end]))
    return target
