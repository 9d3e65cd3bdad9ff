"""CSV files: reading them as people save them, and writing them so that text stays text."""

import csv
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple, TextIO

from salbridge.bridge.messages import TrialStart
from salbridge.errors import InputError

Cells = dict[str, object]
"""A row to be written."""

_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_TEXT = re.compile(
    r"[\s'=+\-@#<].*"  # a formula, or a marker of a missing value
    r"|[\d.,:/%\s-]*(e[+-]?\d+\s*)?|1\.#.*"  # a number, date or time
    r"|(true|false|na|n/a|nan|null|none|inf|infinity)\s*",
    re.IGNORECASE | re.DOTALL,
)

log = logging.getLogger("salbridge")


@lru_cache(maxsize=1024)
def as_text(text: str) -> str:
    """Put an apostrophe before text that pandas or a spreadsheet would take for something else."""
    return f"'{text}" if text and _NOT_TEXT.fullmatch(text) else text


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


def condition_columns(conditions: Mapping[str, str]) -> Cells:
    """A lab's own conditions. The prefix keeps their names from other columns', and from being formulas."""
    return {f"condition_{name}": value for name, value in conditions.items()}


def condition_names(trials: Iterable[TrialStart]) -> list[str]:
    return sorted({name for trial in trials for name in condition_columns(trial.conditions)})


class TableWriter:
    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._write, self._blank = csv.writer(file).writerow, dict.fromkeys(columns)
        self._write(columns)

    def write(self, row: Mapping[str, object]) -> None:
        cells = {**self._blank, **row}
        assert len(cells) == len(self._blank), cells.keys() - self._blank.keys()
        self._write([as_text(cell) if isinstance(cell, str) else cell for cell in cells.values()])


@contextmanager
def new_table(path: Path, columns: Sequence[str]) -> Iterator[TableWriter]:
    with path.open("x", newline="", encoding="utf-8") as file:
        yield TableWriter(file, columns)


@lru_cache(maxsize=256)
def column_key(column: str) -> str:
    """Makes Duration (ms) and duration_ms the same column."""
    return "".join(filter(str.isalnum, column.casefold()))


@contextmanager
def opened_text(path: Path, kind: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. If it is {kind}, save it again as "CSV UTF-8".') from None
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}. Look for a stray quotation mark.") from None


@dataclass(frozen=True)
class _Table:
    path: Path
    kind: str
    separator: str
    header_line: int
    _shown: dict[str, bool] = field(default_factory=dict)

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number and cells of each line below the header that is not blank."""
        with opened_text(self.path, self.kind) as file:
            body = islice(file, self.header_line, None)
            reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True, strict=True)
            for cells in reader:
                if any(stripped := list(map(str.strip, cells))):
                    yield self.header_line + reader.line_num, stripped

    def is_decimal(self, mark: str) -> bool:
        """By the numbers that can be read only one way; without any, by what the separator allows."""
        return self._shows(mark) or (mark != self.separator and not self._shows("," if mark == "." else "."))

    def _shows(self, mark: str) -> bool:
        if mark not in self._shown:
            marked = (cell for _, cells in self.lines() for cell in cells if mark in cell)
            self._shown[mark] = any(_NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell) for cell in marked)
        return self._shown[mark]


class Row(NamedTuple):
    table: _Table
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.table.path}, line {self.line}: {column} is {self.text(column)!r}, {problem}")

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        cell = self.text(column).replace("−", "-")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise self.error(column, "which is not a plain number. Mend it, or remove the line.")
        if _GROUPED.fullmatch(cell) and not self.table.is_decimal(cell[-4]):
            raise self.error(column, "which may be a fraction or thousands. Save numbers without thousands separators.")
        return value

    def optional_number(self, column: str) -> float | None:
        return None if self.text(column).casefold() in ("", "na", "n/a", "nan", "null") else self.number(column)


def read_table(
    path: Path, required: Sequence[str], kind: str, unnamed: tuple[str, Sequence[str]] | None = None
) -> Iterator[Row]:
    """Read the rows below the first line that names the `required` columns, in any order and letter case.

    They come one at a time: SALICON's fixations are millions. For a table without a header, `unnamed` has how the line
    above it begins, and its columns, of which the last may be absent.
    """
    with opened_text(path, kind) as file:
        top = list(islice(file, 100))
    start, separator, names = (
        _find_start(path, top, required, kind, *unnamed) if unnamed else _find_header(path, top, required, kind)
    )
    table = _Table(path, kind, separator, start + 1)
    for (line, cells), following in pairwise(chain(table.lines(), [(0, [])])):
        if column_key(cells[0]) == names[0] and list(map(column_key, cells)) == names:  # two files were joined
            continue
        if len(cells) < len(names) and not following[0]:
            log.warning("%s: the last line is cut short, and is left out", path)
        elif len(cells) < len(names) or any(cells[len(names) :]):  # its values may have shifted
            raise InputError(f"{path}, line {line}: {len(cells)} values for {len(names)} columns. Mend or remove it.")
        else:
            yield Row(table, line, dict(zip(names, cells, strict=False)))


def _find_start(
    path: Path, lines: list[str], required: Sequence[str], kind: str, after: str, columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    start = (
        next((index for index, line in enumerate(lines) if column_key(line).startswith(column_key(after))), None)
        if after
        else -1
    )
    if start is None:
        raise InputError(f"{path} is not {kind}: no line begins with {after!r}.")
    names, least = list(map(column_key, columns)), max(map(list(columns).index, required)) + 1
    if not (first := next((line for line in lines[start + 1 :] if column_key(line)), None)):
        return start, ",", names
    for separator in ":;\t|,":
        if least <= (count := len(first.strip().rstrip(separator).split(separator))) <= len(names):
            return start, separator, names[:count]
    raise InputError(
        f"{path} is not {kind}: its lines do not have {least} to {len(names)} values. Give its own --format."
    )


def _find_header(path: Path, lines: list[str], required: Sequence[str], kind: str) -> tuple[int, str, list[str]]:
    missing = list(required)
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = list(map(column_key, cells))
            missing = min(missing, [name for name in required if column_key(name) not in names], key=len)
            if not missing:
                if twice := [name for name in required if names.count(column_key(name)) > 1]:
                    raise InputError(f"{path} has two columns named {twice[0]}. Rename or remove one.")
                while not names[-1]:
                    names.pop()
                return index, separator, names
    more = f" and {len(missing) - 4} more" if len(missing) > 4 else ""
    raise InputError(f"{path} is not {kind}: its header lacks the columns {', '.join(missing[:4])}{more}.")
