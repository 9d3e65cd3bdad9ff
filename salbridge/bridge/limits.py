"""How much a client may send (docs/protocol.md)."""

import time

from salbridge.errors import InputError

WINDOW_BYTES = 64 * 2**20  # unacknowledged bytes on the way, which bounds what the bridge must hold
HEADER_BYTES = 4 * 2**20
PART_BYTES = 256 * 2**20
PARTS = 64
CLIENTS = 256
UNNUMBERED_PER_S = 5_000
_UNNUMBERED_AT_ONCE = 10 * UNNUMBERED_PER_S  # after a stall, the bridge reads all that has waited


def check_sizes(header_bytes: int, part_bytes: list[int]) -> None:
    if header_bytes > HEADER_BYTES:
        raise InputError(f"the header has {header_bytes} bytes, and the limit is {HEADER_BYTES >> 20} MiB")
    if len(part_bytes) > PARTS:
        raise InputError(f"the message has {len(part_bytes)} binary parts, and the limit is {PARTS}")
    if part_bytes and max(part_bytes) > PART_BYTES:
        raise InputError(f"a part has {max(part_bytes)} bytes, and the limit is {PART_BYTES >> 20} MiB")


class Flood(InputError):
    """The client is not listened to until it pauses."""


class Allowance:
    """One connection's use of the bridge for what is not recorded."""

    def __init__(self) -> None:
        self._unnumbered, self._filled_at = float(_UNNUMBERED_AT_ONCE), time.monotonic()
        self._untaken_bytes = 0

    def unnumbered(self) -> None:
        now = time.monotonic()
        self._unnumbered = min(self._unnumbered + (now - self._filled_at) * UNNUMBERED_PER_S, _UNNUMBERED_AT_ONCE) - 1
        self._filled_at = now
        if self._unnumbered < 0:
            raise Flood(f"it floods the bridge: the limit is {UNNUMBERED_PER_S} messages a second without a seq")

    def untaken(self, size: int) -> None:
        """A client that keeps to the protocol says hello again before a second window of these."""
        if self._untaken_bytes > 2 * WINDOW_BYTES:
            raise Flood(
                f"it floods the bridge: have at most {WINDOW_BYTES >> 20} MiB unacknowledged, "
                "and answer a resync with a hello"
            )
        self._untaken_bytes += size

    def welcomed(self) -> None:
        self._untaken_bytes = 0
