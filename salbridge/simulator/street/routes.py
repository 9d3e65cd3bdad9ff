"""The lines that vehicles and passers-by follow."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise

from salbridge.simulator.street.layout import Point


class Route:
    """A place on it is given in metres, and `end_m` is that of its last point. Beyond its ends it goes straight on."""

    def __init__(self, points: list[Point], end_m: float = 0.0) -> None:
        marks = list(accumulate((math.dist(a, b) for a, b in pairwise(points)), initial=0.0))
        self._points, self.marks_m = points, [mark + end_m - marks[-1] for mark in marks]

    @classmethod
    def round_corner(cls, start: Point, corner: Point, end: Point, radius_m: float, end_m: float = 0.0) -> "Route":
        """Through a right angle."""
        (ax, az), (bx, bz) = (
            [(p - c) / math.dist(to, corner) for p, c in zip(to, corner, strict=True)] for to in (start, end)
        )
        turns = (step * math.pi / 48 for step in range(25))
        shares = ((radius_m * (1 - math.sin(turn)), radius_m * (1 - math.cos(turn))) for turn in turns)
        return cls(
            [start, *((corner[0] + a * ax + b * bx, corner[1] + a * az + b * bz) for a, b in shares), end], end_m
        )

    def at(self, metres: float) -> Point:
        marks = self.marks_m
        index = min(max(bisect_right(marks, metres), 1), len(marks) - 1)
        (x0, z0), (x1, z1) = self._points[index - 1], self._points[index]
        share = (metres - marks[index - 1]) / (marks[index] - marks[index - 1])
        return x0 + share * (x1 - x0), z0 + share * (z1 - z0)

    def pose(self, middle_m: float, half_base_m: float) -> tuple[float, float, float]:
        """The x, z and yaw of a body whose two axles are on the line."""
        (x0, z0), (x1, z1) = self.at(middle_m - half_base_m), self.at(middle_m + half_base_m)
        return (x0 + x1) / 2, (z0 + z1) / 2, math.atan2(x0 - x1, z0 - z1)
