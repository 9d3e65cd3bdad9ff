"""Messages as bytes: a msgpack header, then binary parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from salbridge.bridge import messages as m
from salbridge.errors import InputError

Bytes = bytes | memoryview

_KINDS = (
    *(m.TrialStart, m.TrialEnd, m.Head, m.Gaze, m.World, m.Frame, m.Gap, m.Hello, m.Echo, m.Bye),
    *(m.Pointer, m.Target, m.Event),
    *(m.Welcome, m.Ack, m.Resync, m.Probe, m.Refusal, m.Prediction, m.Command, m.Steering, m.Posing),
)
_DECODERS = {kind.__struct_config__.tag: msgspec.msgpack.Decoder(kind) for kind in _KINDS}


class Envelope(msgspec.Struct, frozen=True):
    """What can be read even of a message that is unknown or refused."""

    type: str
    seq: int = 0
    protocol: int | None = None


class _Stamp(msgspec.Struct):
    time_ns: int = 0


_ENVELOPE = msgspec.msgpack.Decoder(Envelope)


@dataclass(frozen=True, slots=True)
class Packet:
    """A message with the bytes that carry it. The header keeps fields that the struct does not know."""

    message: m.Message
    header: Bytes
    parts: Sequence[Bytes] = ()

    @property
    def size(self) -> int:
        """Roughly the memory that holding this packet takes."""
        return 500 + len(self.header) + sum(map(len, self.parts))


def pack(message: m.Message, parts: Sequence[Bytes] = ()) -> Packet:
    return Packet(message, msgspec.msgpack.encode(message), parts)


def read_envelope(header: Bytes) -> Envelope:
    try:
        return _ENVELOPE.decode(header)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the header is not a msgpack map with a text 'type': {error}") from None


def decode(header: Bytes, envelope: Envelope | None = None) -> m.Message:
    envelope = envelope or read_envelope(header)
    try:
        if decoder := _DECODERS.get(envelope.type):
            message: m.Message = decoder.decode(header)
            return message
        return m.Unknown(seq=envelope.seq, time_ns=msgspec.msgpack.decode(header, type=_Stamp).time_ns)
    except (ValueError, RecursionError) as error:
        raise InputError(f"bad {envelope.type:.40} message: {error!s:.300}") from None


def retain_frame_memory() -> None:
    """Keep the allocator from handing each frame's memory back to the system.

    Faulting it in again takes longer than sending the frame. glibc keeps blocks up to the size of
    the largest that it has seen freed, with a limit of 32 MiB. Elsewhere this does nothing.
    """
    bytes(31 * 2**20)
