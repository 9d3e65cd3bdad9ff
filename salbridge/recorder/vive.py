"""Imports the logs that SRanipal writes from Unity for the Vive Pro Eye."""

import hashlib
import time
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.geometry import from_angles, unit, vec3
from salbridge.bridge.wire import pack
from salbridge.errors import InputError
from salbridge.outputs import new_files, require_unused
from salbridge.recorder.container import FORMAT, SUFFIX, Preamble, RecordingFile, name_for
from salbridge.recorder.tables import Row, read_table

_TIME = "time(100ns)"
_POSITION, _ANGLES = ([f"helmet_{kind}_{axis}" for axis in "xyz"] for kind in ("pos", "rot"))
_REQUIRED = [
    _TIME,
    *(f"eye_valid_{side}" for side in "LR"),
    *(f"gaze_direct_{side}.{axis}" for side in "LR" for axis in "xyz"),
    *_POSITION,
    *_ANGLES,
]
_HAS_ORIGIN, _HAS_DIRECTION, _HAS_PUPIL, _HAS_OPENNESS = 1, 2, 4, 8


def _eye(row: Row, side: str) -> m.Eye:
    """SRanipal's axes are +X left and +Z forward: half a turn about Y from ours."""
    valid = int(row.number(f"eye_valid_{side}"))

    def vector(column: str, scale: float) -> m.Vec3:
        x, y, z = (row.number(column.format(axis)) * scale for axis in "xyz")
        return -x, y, -z

    has_origin = valid & _HAS_ORIGIN and row.text(f"gaze_origin_{side}.x(mm)")
    direction = vector(f"gaze_direct_{side}.{{}}", 1) if valid & _HAS_DIRECTION else None
    if direction and any(direction) and abs(np.linalg.norm(direction) - 1) > 0.1:
        raise row.error(f"gaze_direct_{side}.z", "so the direction is not of length 1. Import the unedited log.")
    return m.Eye(
        origin=vector(f"gaze_origin_{side}.{{}}(mm)", 0.001) if has_origin else None,
        direction=direction if direction and any(direction) else None,
        openness=row.optional_number(f"openness_{side}") if valid & _HAS_OPENNESS else None,
        pupil_mm=row.optional_number(f"pupil_diameter_{side}(mm)") if valid & _HAS_PUPIL else None,
    )


def _gaze(row: Row, time_ns: int) -> m.Gaze:
    left, right = _eye(row, "L"), _eye(row, "R")
    directions = [eye.direction for eye in (left, right) if eye.direction]
    origins = [eye.origin for eye in (left, right) if eye.direction and eye.origin]
    direction = vec3(unit(np.sum(directions, axis=0))) if directions else None
    origin = vec3(np.mean(origins, axis=0)) if origins else None
    return m.Gaze(time_ns=time_ns, direction=direction, origin=origin, left=left, right=right)


def _head(row: Row, time_ns: int) -> m.Head:
    """Unity is left-handed. Mirroring Z reverses the turns about X and Y, and keeps their order."""
    x, y, z = map(row.number, _POSITION)
    pitch, yaw, roll = np.radians([row.number(column) for column in _ANGLES])
    return m.Head(time_ns=time_ns, position=(x, y, -z), orientation=from_angles(-yaw, -pitch, roll))


def _ticks(row: Row) -> int:
    if not row.text(_TIME).isdecimal():
        raise row.error(_TIME, "not a whole number. A spreadsheet rounds these times: import the unedited log.")
    return int(row.text(_TIME))


def read_vive_log(path: Path) -> list[m.Head | m.Gaze]:
    """A head and a gaze sample for each line. Time counts from the first, since the log's own overflows 64 bits."""
    rows = list(read_table(path, _REQUIRED, "a Vive Pro Eye log"))
    if not rows:
        raise InputError(f"{path} has a header but no samples: the tracker wrote nothing. Leave this file out.")
    ticks = [_ticks(row) for row in rows]
    start = min(ticks)
    if max(ticks) - start > 24 * 3600 * 10**7:
        outlier = max(rows, key=lambda row: abs(_ticks(row) - ticks[len(ticks) // 2]))
        raise outlier.error(_TIME, "more than a day from the other times. Mend it, or remove the line.")
    return [read(row, (tick - start) * 100) for row, tick in zip(rows, ticks, strict=True) for read in (_head, _gaze)]


def logs_in(source: Path, out: Path) -> list[Path]:
    """The log `source`, or the logs in that folder."""
    if not source.is_dir():
        return [source]
    logs = sorted(path for path in source.iterdir() if path.suffix.lower() == ".csv" and not path.name.startswith("."))
    if not logs:
        raise InputError(f"{source} holds neither logs (.csv) nor images/ with fixations.csv.")
    if len(logs) > 1 and out.suffix.lower() == SUFFIX:
        raise InputError(f"{len(logs)} logs do not fit one file. Give a folder as --out.")
    return logs


def import_vive_log(path: Path, out: Path, participant: str | None, context: m.Context, delay_ms: float) -> Path:
    """Write the log as one trial, to the file `out` if that ends in .mcap, or else into the folder `out`."""
    samples = read_vive_log(path)
    identity = hashlib.sha256(msgspec.msgpack.encode(samples)).hexdigest()[:32]  # a log imported twice counts once
    start = m.TrialStart(
        seq=1,
        time_ns=0,
        trial=identity,
        participant=participant or path.stem,
        scenario="unnamed",
        **msgspec.structs.asdict(context),
    )
    end = m.TrialEnd(time_ns=max(sample.time_ns for sample in samples), outcome="completed")
    stream = hashlib.sha256(msgspec.msgpack.encode([start, delay_ms])).hexdigest()[:32]
    hello = m.Hello(protocol=m.PROTOCOL, stream=stream, source="Vive Pro Eye log", gaze_delay_ms=delay_ms)
    now_ns = time.time_ns()
    preamble = Preamble(
        format=FORMAT,
        hello=msgspec.Raw(pack(hello).header),
        trial=start,
        first_seq=1,
        bridge="import",
        opened_ns=now_ns,
        settings={"imported_from": path.name},
    )
    target = out if out.suffix.lower() == SUFFIX else out / name_for(preamble, stream)
    require_unused(target)
    with new_files(target.parent) as scratch:
        file = RecordingFile(scratch / target.name, preamble)
        for seq, message in enumerate([start, *samples, end], 1):
            file.write(pack(replace(message, seq=seq)), now_ns + message.time_ns)
        file.finish()
    return target
