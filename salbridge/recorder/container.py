"""One recording file (docs/recordings.md): what it holds, and how it is written."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import cv2
import msgspec
import numpy as np
import zstandard
from mcap.writer import CompressionType, Writer

import salbridge
from salbridge.bridge import messages as m
from salbridge.bridge.wire import Bytes, Packet, pack

FORMAT = 2
PROFILE = "salbridge"
SUFFIX = ".mcap"
_CHUNK_SPAN_NS = 100_000_000  # of the sender's time, so that damage costs as little when it sends faster than that

Packing = Literal["none", "zstd", "delta-planes-zstd"]


class Preamble(msgspec.Struct, frozen=True, kw_only=True):
    """All that is needed to make sense of a file without the others."""

    format: int
    hello: msgspec.Raw
    trial: m.TrialStart | None
    first_seq: int
    bridge: str
    opened_ns: int
    settings: dict[str, Any]


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """The data of one MCAP message: a preamble, or a message as it arrived."""

    preamble: msgspec.Raw = msgspec.Raw()
    header: msgspec.Raw = msgspec.Raw()
    parts: tuple[memoryview, ...] = ()
    packing: tuple[Packing, ...] = ()
    """How each part is stored."""

    def unpacked(self) -> list[Bytes]:
        return list(map(self.part, range(len(self.parts))))

    def part(self, index: int) -> Bytes:
        return _unpack(self.parts[index], self.packing[index])


def _packing(part: m.Part | None) -> Packing:
    if part is None or part.encoding != "raw":
        return "none"
    return "delta-planes-zstd" if part.name == "depth" else "zstd"


def _pack(data: Bytes, how: Packing, compressor: zstandard.ZstdCompressor) -> memoryview:
    if how == "delta-planes-zstd":  # floats hardly compress as they are; this way, depth takes a quarter of the room
        words = np.frombuffer(data, "<u4")
        steps, planes = np.empty_like(words), np.empty((4, 1, len(words)), np.uint8)
        steps[0] = words[0]
        np.subtract(words[1:], words[:-1], out=steps[1:])
        cv2.split(steps.view(np.uint8).reshape(1, -1, 4), list(planes))
        data = planes.ravel().data
    return memoryview(data if how == "none" else compressor.compress(data))


def _unpack(stored: Bytes, how: Packing) -> Bytes:
    data = stored if how == "none" else zstandard.decompress(stored)
    if how == "delta-planes-zstd":
        words = cv2.merge(list(np.frombuffer(data, np.uint8).reshape(4, 1, -1))).reshape(-1).view("<u4")
        return np.cumsum(words, dtype="<u4", out=words).view(np.uint8).data
    return data


def name_for(preamble: Preamble, stream: str) -> str:
    """A file name that is safe on every system, whatever the participant is called."""
    stamp = datetime.fromtimestamp(preamble.opened_ns / 1e9, UTC).strftime("%Y%m%dT%H%M%SZ")
    words = [preamble.trial.participant[:32] if preamble.trial else "no-trial", stream[:8]]
    safe = [re.sub(r"[^A-Za-z0-9-]+", "-", word) for word in words]
    return "_".join([stamp, *safe, str(preamble.first_seq)]) + SUFFIX


def preamble_for(hello: m.Hello, start: m.TrialStart, opened_ns: int, settings: dict[str, Any]) -> Preamble:
    """Of a trial that came through no bridge."""
    raw = msgspec.Raw(pack(hello).header)
    return Preamble(
        format=FORMAT, hello=raw, trial=start, first_seq=1, bridge="import", opened_ns=opened_ns, settings=settings
    )


def write_trial(path: Path, preamble: Preamble, messages: Iterable[tuple[m.Numbered, Sequence[Bytes]]]) -> None:
    """The preamble's trial, and then these messages, numbered anew."""
    assert preamble.trial
    file, seq = RecordingFile(path, preamble), 1
    try:
        for message, parts in itertools.chain([(preamble.trial, ())], messages):
            numbered = msgspec.structs.replace(message, seq=seq)
            file.write(pack(numbered, parts), preamble.opened_ns + max(message.time_ns, 0))
            seq = numbered.last_seq + 1
        file.finish()
    except BaseException:
        file.abandon()
        raise


class RecordingFile:
    """A new file. If `path` is taken, a number is added to the name."""

    def __init__(self, path: Path, preamble: Preamble) -> None:
        for attempt in itertools.count(1):
            self.path = path if attempt == 1 else path.with_stem(f"{path.stem}-{attempt}")
            with suppress(FileExistsError):
                self._file = self.path.open("xb")
                break
        self.preamble = preamble
        self.first_time_ns: int | None = None
        self.size = 0
        # Images are compressed one by one instead of by the chunk, so that reading gaze need not unpack them.
        self._writer = Writer(self._file, chunk_size=2**40, compression=CompressionType.NONE, enable_data_crcs=True)
        self._writer.start(PROFILE, f"salbridge {salbridge.__version__}")
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._channels: dict[str, int] = {}
        self._chunks = 0
        self._chunk_open = self._synced = False
        self._chunk_start_ns: int | None = None

    def write(self, packet: Packet, received_ns: int) -> None:
        message = packet.message
        if isinstance(message, m.Head | m.Gaze | m.World | m.Frame):
            if self.first_time_ns is None:
                self.first_time_ns = message.time_ns
            if self._chunk_start_ns is not None and message.time_ns - self._chunk_start_ns > _CHUNK_SPAN_NS:
                self._end_chunk()
            if self._chunk_start_ns is None:
                self._chunk_start_ns = message.time_ns
        if not self._chunk_open:
            self._chunk_open, self._chunks = True, self._chunks + 1
            if self._chunks.bit_count() == 1:  # chunks 1, 2, 4, 8...: damage to one must not orphan the others
                self._add("preamble", Entry(msgspec.Raw(msgspec.msgpack.encode(self.preamble))), received_ns, None)
        packing = tuple(map(_packing, message.parts if isinstance(message, m.Frame) else [None] * len(packet.parts)))
        parts = tuple(_pack(part, how, self._compressor) for part, how in zip(packet.parts, packing, strict=True))
        entry = Entry(header=msgspec.Raw(packet.header), parts=parts, packing=packing)
        self._add(str(message.__struct_config__.tag), entry, received_ns, message)

    def _add(self, topic: str, entry: Entry, received_ns: int, message: m.Message | None) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(f"/{topic}", "msgpack", schema_id=0)
        time_ns, seq = (message.time_ns, message.seq) if isinstance(message, m.Numbered) else (0, 0)
        data = msgspec.msgpack.encode(entry)
        self._writer.add_message(self._channels[topic], received_ns, data, max(time_ns, 0), seq % 2**32)
        self.size += len(data)

    def _end_chunk(self) -> None:
        self._writer.flush()
        self._chunk_open, self._chunk_start_ns = False, None

    def sync(self) -> None:
        """Return once everything written would survive a power cut."""
        self._end_chunk()
        os.fsync(self._file.fileno())
        self.path.stat()  # writing to a deleted file succeeds, and keeps nothing
        if not self._synced and os.name == "posix":  # there, a new file's name is not safe until its folder is synced
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                with suppress(OSError):  # network shares may not support it
                    os.fsync(folder)
            finally:
                os.close(folder)
        self._synced = True

    def finish(self) -> None:
        self._writer.finish()
        self.sync()
        self._file.close()

    def abandon(self) -> None:
        """Give up after a disk error. What was synced stays readable."""
        with suppress(OSError):
            self._file.close()
        if not self._synced:
            with suppress(OSError):
                self.path.unlink()
