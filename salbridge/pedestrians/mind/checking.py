"""Which way a pedestrian has to look, and when they have looked enough."""

import math
from collections.abc import Sequence

_FRESH_S = 1.5  # beyond the time that it takes to check the other side
_MOST_UNCERTAINTY = 16.0  # at which a check takes twice as long


class Checks:
    def __init__(self) -> None:
        self.side: int | None = None
        self.watching: int | None = None
        """The side that they face in the present frame."""
        self._looked_s = 0.0
        self._done_s: dict[int, float] = {}
        self._took_s = 0.0
        self._began_s = 0.0

    def fresh(self, sides: Sequence[int], time_s: float) -> bool:
        oldest_s = time_s - _FRESH_S - max(self._took_s, time_s - self._began_s) * (len(sides) > 1)
        return all(self._done_s.get(side, -math.inf) >= oldest_s for side in sides)

    def watched(self, time_s: float, seconds: float, uncertainty: float, enough_s: float) -> bool:
        """Count time spent facing `side`, and return whether it is checked. An uncertain view counts for less."""
        assert self.side is not None
        self.watching = self.side
        self._looked_s += seconds / (1 + math.log(min(max(uncertainty, 1), _MOST_UNCERTAINTY), _MOST_UNCERTAINTY))
        if done := self._looked_s >= enough_s:
            self._done_s[self.side] = time_s
        return done

    def turn(self, side: int | None, time_s: float) -> None:
        if side != self.side:
            self.side, self._looked_s, self._took_s, self._began_s = side, 0.0, time_s - self._began_s, time_s

    def stalest(self, sides: Sequence[int]) -> int | None:
        return min(sides, key=lambda side: self._done_s.get(side, -math.inf), default=None)
