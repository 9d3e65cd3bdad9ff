"""Writes what arrives at the bridge to disk, on a thread of its own."""

import logging
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from salbridge.bridge import messages as m
from salbridge.bridge.handlers import Arrival, Source
from salbridge.recorder.container import FORMAT, Preamble, RecordingFile, name_for
from salbridge.recorder.disk import Disk

FILE_SPAN_NS = 60 * 10**9
AFTERMATH_NS = 10**9  # a late tracker reports the end of a trial after it
FILE_BYTES = 2**30
BACKLOG_BYTES = 512 * 2**20
_GATHER_S = 0.025  # one fsync then serves many messages
_WORK_S = 0.035
_RETRY_S = 1.0
_STALL_S = 5.0

log = logging.getLogger("salbridge")


class Recorder:
    """Each source gets its own files: a new one for each trial, and about every minute."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.disk, self._settings = folder, Disk(folder), settings
        self._queue: deque[tuple[float, Arrival]] = deque()
        self._waiting = threading.Event()
        self._closing = threading.Event()
        self._bytes_in = self._bytes_out = 0  # each has one writer, so they need no lock
        self._files: dict[Source, RecordingFile] = {}
        self._ended: dict[str, Arrival] = {}  # each seat's last trial
        self._asked: deque[threading.Event] = deque()
        self._refused = False
        self._worked_at = self._measured_at = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="salbridge recorder", daemon=True)
        self._thread.start()

    @property
    def failing(self) -> bool:
        """The disk gives errors, or hangs."""
        return self._refused or time.monotonic() - self._worked_at > _STALL_S

    def submit(self, arrival: Arrival) -> bool:
        if self._bytes_in - self._bytes_out > BACKLOG_BYTES:
            return False
        self._bytes_in += arrival.packet.size
        self._queue.append((time.monotonic(), arrival))
        if not self._waiting.is_set():
            self._waiting.set()
        return True

    def finish_files_outside_trials(self) -> None:
        """Return once those that are open may be deleted."""
        self._asked.append(done := threading.Event())
        self._waiting.set()
        done.wait()

    def close(self) -> None:
        self._closing.set()
        self._waiting.set()
        self._thread.join()

    def _run(self) -> None:
        while True:
            self._waiting.clear()
            self._worked_at = time.monotonic()
            if self._worked_at - self._measured_at > _RETRY_S:
                self._measured_at = self._worked_at
                self.disk.measure()
            while self._asked:
                self._finish_all([source for source, file in self._files.items() if not file.preamble.trial])
                self._asked.popleft().set()
            if not self._queue:
                if self._closing.is_set():
                    break
                self._waiting.wait(_RETRY_S)
                continue
            self._closing.wait(self._queue[0][0] + _GATHER_S - time.monotonic())
            if not self._save_batch() and self._closing.wait(_RETRY_S):
                break
        self._finish_all(list(self._files))

    def _finish_all(self, sources: list[Source]) -> None:
        try:
            for source in sources:
                self._finish(source)
        except OSError as error:
            self._fail(error)

    def _save_batch(self) -> bool:
        batch, saved, deadline = [], {}, time.monotonic() + _WORK_S
        try:
            while self._queue and time.monotonic() < deadline and not self._fresh_frame_next():
                batch.append(self._queue.popleft())
                arrival = batch[-1][1]
                self._write(arrival)
                if isinstance(arrival.packet.message, m.Numbered):
                    saved[arrival.source] = arrival.packet.message.last_seq
            for source in saved.keys() & self._files.keys():
                self._files[source].sync()
        except OSError as error:
            self._queue.extendleft(reversed(batch))
            self._fail(error)
            return False
        if self._refused and saved:
            self._refused = False
            log.warning("Recording goes on in %s", self.folder)
        self._bytes_out += sum(arrival.packet.size for _, arrival in batch)
        for source, seq in saved.items():
            source.on_saved(seq)
        return True

    def _fresh_frame_next(self) -> bool:
        """Compressing a frame that has just arrived would take a core from its prediction."""
        queued_at, arrival = self._queue[0]
        return isinstance(arrival.packet.message, m.Frame) and time.monotonic() < queued_at + _GATHER_S

    def _fail(self, error: OSError) -> None:
        if not self._refused:
            log.error("NOT RECORDING: cannot write to %s: %s. Trying again each second.", self.folder, error.strerror)
        self._refused = True
        while self._files:
            self._files.popitem()[1].abandon()

    def _write(self, arrival: Arrival) -> None:
        source, message = arrival.source, arrival.packet.message
        if source in self._files and (_is_over(self._files[source], arrival) or self._outlasts_trial(arrival)):
            self._finish(source)
        if isinstance(message, m.TrialStart):  # so that a separate tracker's file also holds one participant
            for other, file in list(self._files.items()):
                if other.hello.seat == source.hello.seat and file.preamble.trial is None:
                    self._finish(other)
        if source not in self._files and isinstance(message, m.Numbered):
            self._open(arrival, message.seq)
        if source in self._files:
            self._files[source].write(arrival.packet, arrival.received_ns)
            if isinstance(message, m.TrialEnd | m.Bye):
                self._finish(source)
            if isinstance(message, m.TrialEnd):
                self._ended[source.hello.seat] = arrival
                self.disk.measure(remind=True)

    def _outlasts_trial(self, arrival: Arrival) -> bool:
        """A separate tracker's file must end with its trial, as the next person may put on the headset."""
        end, preamble = self._ended.get(arrival.source.hello.seat), self._files[arrival.source].preamble
        if not end or end.source is arrival.source or preamble.trial:
            return False
        return preamble.opened_ns < end.received_ns + AFTERMATH_NS <= arrival.received_ns

    def _open(self, arrival: Arrival, first_seq: int) -> None:
        source = arrival.source
        preamble = Preamble(
            format=FORMAT,
            hello=msgspec.Raw(source.header),
            trial=arrival.trial,
            first_seq=first_seq,
            bridge=source.bridge,
            opened_ns=arrival.received_ns,
            settings=self._settings,
        )
        self.disk.require()
        self._files[source] = RecordingFile(self.folder / name_for(preamble, source.hello.stream), preamble)

    def _finish(self, source: Source) -> None:
        self._files[source].finish()
        del self._files[source]


def _is_over(file: RecordingFile, arrival: Arrival) -> bool:
    message = arrival.packet.message
    if arrival.trial != file.preamble.trial:
        return True
    if isinstance(message, m.TrialEnd | m.Bye):
        return False
    span_ns = arrival.received_ns - file.preamble.opened_ns
    if isinstance(message, m.Head | m.Gaze | m.Frame) and file.first_time_ns is not None:
        span_ns = max(span_ns, message.time_ns - file.first_time_ns)
    return span_ns > FILE_SPAN_NS or file.size > FILE_BYTES
