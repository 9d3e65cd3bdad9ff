"""Reads what is intact of an MCAP file that may be cut or damaged, which the mcap package cannot."""

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from isal.isal_zlib import crc32
from mcap.opcode import Opcode

MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # opcode, length
_CHUNK = struct.Struct("<BQQQQIIQ")  # opcode, length, start, end, size, CRC, length of compression's name, size
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_DATA_END = struct.Struct("<BQI")  # opcode, length, CRC of all before it
_FOOTER = struct.Struct("<BQQQI")  # opcode, length, where the summary and its offsets start, CRC of the summary
_SECTOR = 512
_CHUNK_START = re.compile(rb"\x06.{24}(.{8}).{4}\x00{4}\1", re.DOTALL)
_BETWEEN_CHUNKS = set(Opcode) - {Opcode.CHUNK, Opcode.MESSAGE}


class Record(NamedTuple):
    offset: int
    data: memoryview
    received_ns: int
    time_ns: int
    """The message's own, or 0 if that is negative or it has none."""


class Scan:
    """Iterate for the messages. Afterwards, `damaged` and `finished` tell what state the file is in."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        """It begins with the first whole chunk from `offset` on."""
        self.path, self._offset = path, offset
        self.damaged = 0
        self.finished = False

    def __iter__(self) -> Iterator[Record]:
        if not self.path.stat().st_size:
            return
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            self.finished = len(data) > len(MAGIC) and data[-len(MAGIC) :] == MAGIC
            at = max(len(MAGIC), self._offset)
            while found := _next_chunk(data, at):
                start, content = found
                self.damaged += at != self._offset and not _only_bookkeeping(data, at, start)
                yield from _messages(content, start + _CHUNK.size)
                at = start + _CHUNK.size + len(content)
            if self.finished:
                self.damaged += not _only_bookkeeping(data, at, len(data) - len(MAGIC))
            elif (cut := _find(data, at)) and _size_and_crc(data, cut)[0] > len(data) - cut - _CHUNK.size:
                # It has no checksum to go by. What a power cut leaves unwritten reads as zeros.
                yield from _messages(data[cut + _CHUNK.size :].partition(bytes(_SECTOR))[0], cut + _CHUNK.size)


def checksums_hold(path: Path) -> bool:
    """Of a finished file as a whole, and so also of the index, which only other programs read."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        footer = len(data) - len(MAGIC) - _FOOTER.size
        _, _, summary, _, summary_crc = _FOOTER.unpack(data[footer : footer + _FOOTER.size].ljust(_FOOTER.size))
        if not _DATA_END.size < summary <= footer:
            return False
        opcode, length, data_crc = _DATA_END.unpack(data[summary - _DATA_END.size : summary])
        with memoryview(data) as view:
            return (
                (opcode, length) == (Opcode.DATA_END, 4)
                and (not data_crc or data_crc == crc32(view[: summary - _DATA_END.size]))
                and summary_crc == crc32(view[summary : footer + _FOOTER.size - 4])
            )


def _size_and_crc(data: mmap.mmap, start: int) -> tuple[int, int]:
    _, _, _, _, size, crc, _, _ = _CHUNK.unpack(data[start : start + _CHUNK.size])
    return size, crc


def _next_chunk(data: mmap.mmap, at: int) -> tuple[int, bytes] | None:
    while start := _find(data, at):
        size, crc = _size_and_crc(data, start)
        if 0 < size <= len(data) - start - _CHUNK.size:
            content = data[start + _CHUNK.size : start + _CHUNK.size + size]
            if crc32(content) == crc:
                return start, content
        at = start + 1
    return None


def _find(data: mmap.mmap, at: int) -> int | None:
    match = _CHUNK_START.search(data, at)  # a match that outlived this call would keep the file mapped
    return match.start() if match else None


def _only_bookkeeping(data: mmap.mmap, at: int, end: int) -> bool:
    while at + _RECORD.size <= end:
        opcode, length = _RECORD.unpack(data[at : at + _RECORD.size])
        if opcode not in _BETWEEN_CHUNKS or _was_a_chunk(data[at : at + _CHUNK.size]):
            return False
        at += _RECORD.size + length
    return at == end


def _was_a_chunk(start: bytes) -> bool:
    """One flipped bit turns a chunk's opcode into another record's, but the sizes in its header still agree."""
    _, length, _, _, size, _, _, stored_size = _CHUNK.unpack(start.ljust(_CHUNK.size, b"\xff"))
    return bool(size == stored_size == length + _RECORD.size - _CHUNK.size)


def _messages(content: bytes, offset: int) -> Iterator[Record]:
    view, at = memoryview(content), 0
    while at + _RECORD.size <= len(content):
        opcode, length = _RECORD.unpack_from(content, at)
        body, at = at + _RECORD.size, at + _RECORD.size + length
        if opcode == Opcode.MESSAGE and body + _MESSAGE.size <= at <= len(content):
            start = body + _MESSAGE.size
            yield Record(offset + start, view[start:at], *_MESSAGE.unpack_from(content, body)[2:])
