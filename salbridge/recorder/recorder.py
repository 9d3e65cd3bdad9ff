"""Writes what arrives at the bridge to disk, on a thread of its own."""

import logging
import threading
import time
import uuid
from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from salbridge.bridge import messages as m
from salbridge.bridge.handlers import Arrival, Source
from salbridge.errors import InputError
from salbridge.recorder.container import FORMAT, Preamble, RecordingFile, name_for

FILE_SPAN_NS = 60 * 10**9
FILE_BYTES = 2**30
BACKLOG_BYTES = 512 * 2**20
_GATHER_S = 0.025  # one fsync then serves many messages
_WORK_S = 0.035
_RETRY_S = 1.0

log = logging.getLogger("salbridge")


class Recorder:
    """Each source gets its own files: a new one for each trial, and about every minute."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / f".writable-{uuid.uuid4().hex}"  # tempfile retries on and on where Windows denies access
            probe.touch()
            probe.unlink()
        except OSError as error:
            raise InputError(f"Cannot record into {folder}: {error.strerror}. Choose another with --record.") from None
        self._folder, self._settings = folder, settings
        self._queue: deque[tuple[float, Arrival]] = deque()
        self._waiting = threading.Event()
        self._closing = threading.Event()
        self._bytes_in = self._bytes_out = 0  # each has one writer, so they need no lock
        self._files: dict[Source, RecordingFile] = {}
        self._failing = False
        self._thread = threading.Thread(target=self._run, name="salbridge recorder", daemon=True)
        self._thread.start()

    def submit(self, arrival: Arrival) -> bool:
        if self._bytes_in - self._bytes_out > BACKLOG_BYTES:
            return False
        self._bytes_in += arrival.packet.size
        self._queue.append((time.monotonic(), arrival))
        if not self._waiting.is_set():
            self._waiting.set()
        return True

    def close(self) -> None:
        self._closing.set()
        self._waiting.set()
        self._thread.join()

    def _run(self) -> None:
        while True:
            self._waiting.clear()
            if not self._queue:
                if self._closing.is_set():
                    break
                self._waiting.wait()
                continue
            self._closing.wait(self._queue[0][0] + _GATHER_S - time.monotonic())
            if not self._save_batch() and self._closing.wait(_RETRY_S):
                break
        try:
            for source in list(self._files):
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
        if self._failing and saved:
            self._failing = False
            log.warning("Recording goes on in %s", self._folder)
        self._bytes_out += sum(arrival.packet.size for _, arrival in batch)
        for source, seq in saved.items():
            source.on_saved(seq)
        return True

    def _fresh_frame_next(self) -> bool:
        """Compressing a frame that has just arrived would take a core from its prediction."""
        queued_at, arrival = self._queue[0]
        return isinstance(arrival.packet.message, m.Frame) and time.monotonic() < queued_at + _GATHER_S

    def _fail(self, error: OSError) -> None:
        if not self._failing:
            log.error("NOT RECORDING: cannot write to %s: %s. Trying again each second.", self._folder, error.strerror)
        self._failing = True
        while self._files:
            self._files.popitem()[1].abandon()

    def _write(self, arrival: Arrival) -> None:
        source, message = arrival.source, arrival.packet.message
        if source in self._files and _is_over(self._files[source], arrival):
            self._finish(source)
        if isinstance(message, m.TrialStart):  # so that a separate tracker's file also holds one participant
            for other, file in list(self._files.items()):
                if other.hello.seat == source.hello.seat and file.preamble.trial is None:
                    self._finish(other)
        if source not in self._files and isinstance(message, m.Numbered):
            self._open(arrival, message.seq)
        if source in self._files:
            self._files[source].write(arrival.packet, arrival.received_ns)
            if isinstance(message, m.TrialEnd):
                self._finish(source)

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
        self._folder.mkdir(exist_ok=True)
        self._files[source] = RecordingFile(self._folder / name_for(preamble, source.hello.stream), preamble)

    def _finish(self, source: Source) -> None:
        self._files[source].finish()
        del self._files[source]


def _is_over(file: RecordingFile, arrival: Arrival) -> bool:
    message = arrival.packet.message
    if isinstance(message, m.Bye) or arrival.trial != file.preamble.trial:
        return True
    if isinstance(message, m.TrialEnd):
        return False
    span_ns = arrival.received_ns - file.preamble.opened_ns
    if isinstance(message, m.Head | m.Gaze | m.Frame) and file.first_time_ns is not None:
        span_ns = max(span_ns, message.time_ns - file.first_time_ns)
    return span_ns > FILE_SPAN_NS or file.size > FILE_BYTES
