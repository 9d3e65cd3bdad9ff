"""Turns a log's rows into head and gaze samples."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from salbridge.bridge import messages as m
from salbridge.bridge.geometry import compose, from_angles, inverse, quat, ray, rotate, unit, vec3
from salbridge.errors import InputError
from salbridge.recorder.logs.description import NANOSECONDS, Description, Eye, Gaze, Head
from salbridge.recorder.tables import Row, column_key, read_table

_DAY_NS = 24 * 3600 * 10**9
_BETWEEN_EYES_M = 0.063
_FLAGS = {"true": 1, "yes": 1, "valid": 1, "false": 0, "no": 0, "invalid": 0}

log = logging.getLogger("salbridge")


class EmptyLogError(InputError):
    pass


def _unit(row: Row, columns: Sequence[str], values: list[float]) -> list[float]:
    if abs(math.hypot(*values) - 1) > 0.1:
        raise row.error(columns[-1], f"so {', '.join(columns)} are not of length 1. Import the unedited log.")
    return values


def _validity(row: Row, eye: Eye, gaze: Gaze) -> int:
    """As a mask. An empty flag can mean no eye only where the eye's other cells agree."""
    if not eye.valid:
        return -1
    if not gaze.bits:
        if (cell := row.text(eye.valid).casefold()) in _FLAGS:
            return _FLAGS[cell]
        if not cell and not any(map(row.optional_number, eye.aim)):
            return 0
    return int(row.number(eye.valid))


def _eye(row: Row, eye: Eye, gaze: Gaze, head: m.Head | None) -> m.Eye:
    valid = _validity(row, eye, gaze)
    has = {name: valid & gaze.bits.get(name, -1) for name in ("origin", "direction", "pupil_mm", "openness")}

    def numbers(columns: Sequence[str] | None, wanted: int) -> list[float]:
        found = [row.optional_number(column) for column in columns] if columns and wanted else []
        return [] if None in found else [value for value in found if value is not None]

    aim, place, direction = numbers(eye.aim, has["direction"]), numbers(eye.origin, has["origin"]), None
    if eye.valid and gaze.bits and has["direction"]:  # the mask vouches for it, so a blank is damage, and no blink
        aim = list(map(row.number, eye.aim))
    if eye.angles_deg and aim:
        direction = ray(-math.radians(aim[0]), math.radians(aim[1]))
    elif any(aim[:3]):  # a tracker without an eye writes zeros, or the identity
        aim = _unit(row, eye.aim, aim)
        direction = vec3(rotate(gaze.rotation(aim), (0, 0, -1))) if eye.quaternion else gaze.vector(aim)
    origin = gaze.vector(place, gaze.unit_m) if place else None
    if gaze.frame == "world" and head:
        direction = direction and vec3(rotate(inverse(head.orientation), direction))
        origin = origin and vec3(rotate(inverse(head.orientation), np.subtract(origin, head.position)))
    openness = row.optional_number(eye.openness) if eye.openness and has["openness"] else None
    return m.Eye(
        origin, direction, openness, row.optional_number(eye.pupil_mm) if eye.pupil_mm and has["pupil_mm"] else None
    )


def _gaze(rows: dict[str, Row], gaze: Gaze, head: m.Head | None, time_ns: int) -> m.Gaze:
    """`rows` has one for each eye, or one for both."""
    eyes: dict[str, m.Eye] = {}
    for side, row in rows.items():
        wanted = (
            {side: getattr(gaze, side) or gaze.both}
            if side != "both" or gaze.both
            else {"left": gaze.left, "right": gaze.right}
        )
        eyes |= {name: _eye(row, eye, gaze, head) for name, eye in wanted.items() if eye}
    directions = [eye.direction for eye in eyes.values() if eye.direction]
    origins = [eye.origin for eye in eyes.values() if eye.direction and eye.origin]
    direction = vec3(unit(np.sum(directions, axis=0))) if directions else None
    origin = vec3(np.mean(origins, axis=0)) if origins else None
    return m.Gaze(time_ns=time_ns, direction=direction, origin=origin, left=eyes.get("left"), right=eyes.get("right"))


def _head(rows: list[Row], head: Head, scale: float, time_ns: int) -> m.Head:
    row, places = rows[0], [list(map(each.number, head.position or ())) or [0.0] * 3 for each in rows]
    position, body = head.vector([sum(axis) / len(rows) for axis in zip(*places, strict=True)], scale), None
    if head.quaternion:
        orientation = head.rotation(_unit(row, head.quaternion, list(map(row.number, head.quaternion))))
    else:
        pitch, yaw, roll = head.turns([math.radians(row.number(column)) for column in head.euler_deg or ()])
        orientation = from_angles(yaw, pitch, roll)
    if head.turned_deg and row.text(head.turned_deg[0]):
        right, up = (math.radians(row.number(column)) for column in head.turned_deg)
        body, orientation = orientation, quat(compose(from_angles(-right, up), orientation))
    return m.Head(time_ns=time_ns, position=position, orientation=orientation, body=body)


def _time_ns(row: Row, format: Description) -> int:
    """Exact, since a clock's count has more digits than a float."""
    column = format.time.column
    if re.search(r"e\+?\d\d$", row.text(column), re.IGNORECASE):
        raise row.error(column, "not a whole number. A spreadsheet rounds these times: import the unedited log.")
    row.number(column)
    return int(Decimal(row.text(column).replace(",", ".").replace("−", "-")) * NANOSECONDS[format.time.unit])


def _moments(rows: list[Row], column: str | None) -> Iterator[dict[str, Row]]:
    pair: dict[str, Row] = {}
    for row in rows:
        if not (side := {0.0: "left", 1.0: "right"}.get(row.number(column)) if column else "both"):
            raise row.error(column or "", "and not 0 for the left eye or 1 for the right.")
        if pair and (side != "right" or "right" in pair):
            yield pair
            pair = {}
        pair[side] = row
    yield pair


def _metres(path: Path, head: Head, moments: list[dict[str, Row]]) -> float:
    """In a unit of position."""
    if not (scale := head.scale):
        return head.unit_m
    if (table := path.with_name(scale.table)).is_file():
        for row in read_table(table, [scale.key, scale.column], "a table of scales"):
            if row.text(scale.key).casefold() in re.split(r"[\W_]+", path.stem.casefold()):
                if row.number(scale.column) <= 0:
                    raise row.error(scale.column, "and must be above 0.")
                return head.unit_m / row.number(scale.column)
    pairs = [[list(map(row.number, head.position or ())) for row in each.values()] for each in moments[:500]]
    if not (apart := np.median([math.dist(*pair) for pair in pairs if len(pair) == 2] or [0])):
        raise InputError(f"{path} needs its scene's scale. Put {scale.table} beside it.")
    log.warning(
        "%s: no %s beside it names its scene, so its scale is taken from eyes that are 63 mm apart", path, scale.table
    )
    return float(_BETWEEN_EYES_M / apart)


def _without_cut_end(path: Path, rows: list[Row], format: Description) -> list[Row]:
    """A line that is cut in its last value still has every column."""
    if len(rows) > 1:
        name, cell = next(reversed(rows[-1].cells.items()))
        *usual, own = (len(re.split("[.,]", row.cells[name] + ".")[1]) for row in rows[-50:])  # decimals
        short = (cell in ("", "-") and rows[-2].cells[name]) or (len(usual) > 5 and own < min(usual) == max(usual))
        cut = short and name in map(column_key, format.required)
        if cut or (name == column_key(format.time.column) and _time_ns(rows[-1], format) < _time_ns(rows[-2], format)):
            log.warning("%s: the last line is cut short, and is left out", path)
            return rows[:-1]
    return rows


def read_log(path: Path, format: Description) -> list[m.Head | m.Gaze]:
    """Time counts from the first sample, since a log's own may overflow 64 bits."""
    unnamed = (format.unnamed.after, format.unnamed.columns) if format.unnamed else None
    if not (rows := list(read_table(path, format.required, f"a {format.name}", unnamed))):
        raise EmptyLogError(f"{path} has a header but no samples: the tracker wrote nothing. Leave this file out.")
    moments = list(_moments(_without_cut_end(path, rows, format), format.eye_column))
    firsts = [next(iter(moment.values())) for moment in moments]
    times_ns = [_time_ns(row, format) for row in firsts]
    if max(times_ns) - (start_ns := min(times_ns)) > _DAY_NS:
        outlier = max(firsts, key=lambda row: abs(_time_ns(row, format) - times_ns[len(times_ns) // 2]))
        raise outlier.error(format.time.column, "more than a day from the other times. Mend it or the time's unit.")
    samples, scale = list[m.Head | m.Gaze](), _metres(path, format.head, moments) if format.head else 1.0
    for moment, time_ns in zip(moments, times_ns, strict=True):
        head = _head(list(moment.values()), format.head, scale, time_ns - start_ns) if format.head else None
        samples += [head] if head else []
        samples += [_gaze(moment, format.gaze, head, time_ns - start_ns)] if format.gaze else []
    return samples
