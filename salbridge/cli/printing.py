"""Messages and progress bars. Results go to stdout, and everything else to stderr."""

import logging
import queue
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import QueueHandler, QueueListener
from typing import TYPE_CHECKING

from salbridge.bridge.messages import Context
from salbridge.progress import Progress

if TYPE_CHECKING:
    from salbridge.recorder.inspection import Inspection
    from salbridge.recorder.reading import Notice

log = logging.getLogger("salbridge")


def tell(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def say(text: str) -> None:
    print(_printable(text), flush=True)


def _printable(text: str) -> str:
    """Names come from clients and files, and must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def show_warnings() -> None:
    handler = _Teller()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    log.handlers, log.propagate = [handler], False


@contextmanager
def running_log() -> Iterator[None]:
    """Print the bridge's events on a thread of their own: a click into a Windows console blocks all printing."""
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handler, printer = QueueHandler(lines), QueueListener(lines, _Teller())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    printer.start()
    try:
        yield
    finally:
        printer.stop()


def warn(notices: Iterable["Notice"]) -> None:
    for notice in notices:
        tell(f"Warning ({notice.code}): {notice.message}")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step, which starts when the step first reports."""
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
    )
    bars = rich.Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False)
    tasks: dict[str, rich.TaskID] = {}

    def report(step: str, done: float, total: float) -> None:
        if step not in tasks:
            bars.start()
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. The same command goes on from here.")
        raise


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is set left, and the others right. A row of one cell is a heading."""
    rows = [[_printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*(row for row in rows if len(row) > 1), strict=True)]
    for first, *rest in rows:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())


def print_inspection(found: "Inspection") -> None:
    from salbridge.recorder.dataset.card import describe

    valid = f"{found.gaze_valid / found.gaze_samples:.1%} valid" if found.gaze_samples else "none valid"
    print(f"Trials  {found.trials}, {found.duration_s:.1f} s, in {found.files} files")
    print(f"Frames  {found.frames}")
    print(f"Head    {found.head_samples} samples")
    print(f"Gaze    {found.gaze_samples} samples, {valid}{', synthetic' if found.synthetic else ''}")
    print(f"Lost    {found.lost} messages")
    if found.by_trial:
        print()
    for trial in found.by_trial:
        facts = [
            trial.trial[:8],
            trial.participant,
            trial.scenario,
            describe(Context(trial.time_pressure, trial.risky)),
        ]
        facts += [f"{trial.duration_s:.1f} s", f"{trial.frames} frames", trial.outcome]
        facts += [mark for mark in ("synthetic", "replayed", "overlay") if getattr(trial, mark)]
        say("  ".join(facts))
        if measures := trial.measures.describe():
            print(f"{'':10}{measures}")
    if found.checks:
        print()
    for check in found.checks:
        facts = [check.trial[:8], check.participant, "calibration check", check.result.describe()]
        say("  ".join(facts + ["synthetic"] * check.synthetic))
    if found.warnings:
        print()
    for notice in found.warnings:
        say(f"Warning ({notice.code}): {notice.message}")
