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
    """A straight line from one clock to another."""

    from_ns: int
    to_ns: int
    rate: float

    def __call__(self, time_ns: int) -> int:
        return self.to_ns + round((time_ns - self.from_ns) * self.rate)

    def inverse(self) -> "ClockMap":
        return ClockMap(self.to_ns, self.from_ns, 1 / self.rate)


def fit_clock(trips: Sequence[RoundTrip]) -> ClockMap:
    """From a source's clock to the bridge's.

    A stamp was made after its probe left and before its echo came, and a queue only ever widens that bracket.
    So the line runs where it keeps farthest from both sides, which the quickest legs alone decide.
    """
    first = trips[0]
    sent, source, received = (np.array([trip[n] - first[n % 2] for trip in trips], float) for n in range(3))

    def bracket(rate: float) -> tuple[float, float]:
        return (sent - rate * source).max(), (received - rate * source).min()

    rate, sent_span, source_span = 1.0, float(np.ptp(sent)), float(np.ptp(source))
    if sent_span > _DRIFT_SPAN_NS:
        rough = sent_span / source_span if source_span else 1.0
        low, high = rough / 2, rough * 2
        for _ in range(60):  # the room between the sides is concave in the rate
            rate = (low + high) / 2
            too_low = source[(sent - rate * source).argmax()] > source[(received - rate * source).argmin()]
            low, high = (rate, high) if too_low else (low, rate)
    return ClockMap(first.source_ns, first.sent_ns + round(sum(bracket(rate)) / 2), rate)


def join_clocks(runs: Sequence[tuple[Sequence[RoundTrip], Sequence[RoundTrip]]]) -> ClockMap:
    """From one source's clock to another's, by both sources' trips in each run of the bridge that they shared.

    Each run's clock has its own origin, so a run gives only points of the line.
    """
    points = []
    for theirs, ours in runs:
        to_theirs, to_ours = fit_clock(theirs).inverse(), fit_clock(ours).inverse()
        start = max(min(trip.sent_ns for trip in trips) for trips in (theirs, ours))
        end = min(max(trip.sent_ns for trip in trips) for trips in (theirs, ours))
        moments = [trip.sent_ns for trip in ours if start <= trip.sent_ns <= end] or [(start + end) // 2]
        points += [(to_theirs(moment), to_ours(moment)) for moment in moments]
    from_ns, to_ns = points[0]
    x, y = np.array([(a - from_ns, b - to_ns) for a, b in points], float).T
    rate, offset = np.polyfit(x, y, 1) if np.ptp(x) > _DRIFT_SPAN_NS else (1.0, np.mean(y - x))
    return ClockMap(from_ns, to_ns + round(offset), float(rate))
