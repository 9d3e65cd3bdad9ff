"""Searches a scenario's numbers for critical cases, by drawing evenly and then changing the worst a little."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from salbridge.errors import InputError
from salbridge.pedestrians.results import Result
from salbridge.simulator.street.scenario import Scenario
from salbridge.workflows.walk.jobs import Job

_ELITE, _TRIES = 0.15, 200
_STEP_POWERS = -2.7, -0.7  # from a 500th of a range to a fifth


def safety(rows: Sequence[Result]) -> tuple[float, int]:
    """Lower is more critical: the least time to collision, and then the vehicles that were not known."""
    unknown = sum((row.missed_vehicles or 0) + (row.unseen_vehicles or 0) for row in rows)
    return min(
        (row.measures.least_ttc_s for row in rows if row.measures.least_ttc_s is not None), default=math.inf
    ), -unknown


def _range(text: str) -> tuple[str, tuple[float, float]]:
    key, _, ends = text.partition("=")
    try:
        low, high = (float(end.replace("−", "-")) for end in ends.split(":"))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"--vary is KEY=LOW:HIGH, with decimal points, such as traffic.from_left.speed_kmh=30:70, not {text!r}."
        )
    return key.strip(), (low, high)


def _numbers(node: Any, path: str = "") -> dict[str, tuple[Any, Any]]:
    """The container and the index of each number, by its key. A range counts as one."""
    found = {}
    for index, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, int | float) or (isinstance(value, list) and value and isinstance(value[0], int | float)):
            found[f"{path}{index}"] = node, index
        elif isinstance(value, dict | list):
            found |= _numbers(value, f"{path}{index}.")
    return found


class Search:
    def __init__(self, scenario: Scenario, ranges: Sequence[str], seed: int) -> None:
        self._plain, self._ranges = msgspec.json.encode(scenario), dict(map(_range, ranges))
        known = _numbers(msgspec.json.decode(self._plain))
        if unknown := [key for key in self._ranges if key not in known]:
            raise InputError(f"This scenario has no number {unknown[0]!r}. Choose from: {', '.join(known)}.")
        if len(self._ranges) < len(ranges):
            raise InputError("--vary names one key twice. Leave out one.")
        self._low, self._high = np.array(list(self._ranges.values())).T
        self._rng = np.random.default_rng([seed, 6])
        self._elite: list[Job] = []
        self._tried: set[tuple[float, ...]] = set()
        self._problem = ""

    def vary(self, job: Job) -> Job:
        """A case that is drawn evenly, or one of the most critical so far with one number changed."""
        rng = self._rng
        for _ in range(_TRIES):
            seed, values = job.seed, rng.uniform(self._low, self._high, len(self._ranges))
            if self._elite:
                parent, which = self._elite[rng.integers(len(self._elite))], rng.integers(len(values))
                seed, values = parent.seed, np.array(list(parent.varied.values()), float)
                values[which] += (
                    rng.choice([-1, 1]) * 10 ** rng.uniform(*_STEP_POWERS) * (self._high - self._low)[which]
                )
            plain, varied = msgspec.json.decode(self._plain), {}
            for key, value in zip(self._ranges, np.clip(values, self._low, self._high).tolist(), strict=True):
                node, index = _numbers(plain)[key]
                varied[key] = round(value) if key == "passers_by" else round(value, 4)
                node[index] = [varied[key]] * 2 if isinstance(node[index], list) else varied[key]
            try:
                scenario = msgspec.convert(plain, Scenario)
            except msgspec.ValidationError as error:
                self._problem = str(error)
                continue
            if (case := (seed, *varied.values())) not in self._tried:
                self._tried.add(case)
                return replace(job, seed=seed, case=job.seed, scenario=scenario, varied=varied)
        raise InputError(f"The ranges of --vary give no valid scenario that is new. {self._problem}")

    def learn(self, critical_first: Sequence[Job]) -> None:
        """Keep the worst case of each of the worst seeds, so that one situation does not crowd out the others."""
        worst = {job.seed: job for job in reversed(critical_first)}
        self._elite = [job for job in critical_first if worst[job.seed] is job][: math.ceil(_ELITE * len(worst))]
