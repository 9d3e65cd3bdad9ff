"""The bridge's clock, and the joining of two sources' clocks through their recorded probes."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_DRIFT_SPAN_NS = 5e9  # over less than this, jitter hides the drift


class BridgeClock:
    """Starts at the wall clock's time, and then never steps."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        self._offset_ns = time.time_ns() - time.perf_counter_ns()

    def now_ns(self) -> int:
        return time.perf_counter_ns() + self._offset_ns


class RoundTrip(NamedTuple):
    """A probe left the bridge, was stamped by a source, and came back."""

    sent_ns: int
    source_ns: int
    received_ns: int


@dataclass(frozen=True)
class ClockMap:
    """A straight line between a source's clock and the bridge's."""

    source_ns: int
    bridge_ns: int
    rate: float

    def to_bridge(self, source_ns: int) -> int:
        return self.bridge_ns + round((source_ns - self.source_ns) * self.rate)

    def to_source(self, bridge_ns: int) -> int:
        return self.source_ns + round((bridge_ns - self.bridge_ns) / self.rate)


def fit_clock(trips: Sequence[RoundTrip]) -> ClockMap:
    """Fit the quicker half of the trips: a slow one waited in a queue, on one leg or the other."""
    quick = sorted(trips, key=lambda trip: trip.received_ns - trip.sent_ns)[: (len(trips) + 1) // 2]
    source = np.array([trip.source_ns - quick[0].source_ns for trip in quick], float)
    bridge = np.array([(trip.sent_ns + trip.received_ns) // 2 - quick[0].sent_ns for trip in quick], float)
    weights = 1 / np.array([max(trip.received_ns - trip.sent_ns, 1) for trip in quick], float)
    if np.ptp(source) > _DRIFT_SPAN_NS:
        rate, offset = np.polyfit(source, bridge, 1, w=weights)
    else:
        rate, offset = 1.0, np.average(bridge - source, weights=weights**2)
    return ClockMap(quick[0].source_ns, quick[0].sent_ns + round(offset), float(rate))
