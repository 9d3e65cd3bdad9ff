"""Runs the two-car experiment, and fits the pedestrians to people's figures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from salbridge.outputs import new_file
from salbridge.pedestrians.behaviour import Behaviour
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.sight import Sight, Source
from salbridge.pedestrians.two_cars import Figures, first_guess, next_guess, takers
from salbridge.progress import Progress, silent
from salbridge.workflows.walk.pool import Pool

Shares = dict[float, float]

_GROUP, _ROUNDS, _CLOSE_ENOUGH = 10, 4, 0.025


@dataclass(frozen=True)
class _Pass:
    minds: Minds
    gap_s: float
    speed_kmh: float
    people: range


def _takers(sight: Sight, job: _Pass) -> int:
    return takers(sight, job.minds, job.gap_s, job.speed_kmh, job.people)


def shares_taken(pool: Pool, minds: Minds, figures: Figures, people: range, progress: Progress = silent) -> Shares:
    """Each person meets each gap once. The speeds are shared out among them."""
    speeds, jobs = figures.speeds_kmh, []
    for index, speed_kmh in enumerate(speeds):
        own = people[len(people) * index // len(speeds) : len(people) * (index + 1) // len(speeds)]
        groups = [own[first : first + _GROUP] for first in range(0, len(own), _GROUP)]
        jobs += [_Pass(minds, gap_s, speed_kmh, group) for gap_s in figures.accepted for group in groups]
    taken = Counter[float]()
    progress("Passing two cars", 0, len(jobs))
    for done, (job, count) in enumerate(pool.run(_takers, jobs), 1):
        taken[job.gap_s] += count
        progress("Passing two cars", done, len(jobs))
    return {gap_s: taken[gap_s] / len(people) for gap_s in sorted(figures.accepted)}


def worst_error(shares: Shares, figures: Figures) -> float:
    return max(abs(share - figures.accepted[gap_s]) for gap_s, share in shares.items())


def fit_rounds(
    pool: Pool, minds: Minds, figures: Figures, people: range, progress: Progress = silent
) -> Iterator[tuple[Behaviour, Shares]]:
    """Each is the whole experiment again."""
    behaviour = first_guess(minds.behaviour, figures)
    for number in range(1, _ROUNDS + 1):

        def report(step: str, done: float, total: float, number: int = number) -> None:
            progress(f"Round {number} of at most {_ROUNDS}", done, total)

        shares = shares_taken(pool, replace(minds, behaviour=behaviour), figures, people, report)
        yield behaviour, shares
        if worst_error(shares, figures) < _CLOSE_ENOUGH:
            return
        behaviour = next_guess(behaviour, shares, figures.accepted)


def write_behaviour(path: Path, behaviour: Behaviour, figures: Figures, source: Source) -> None:
    origin = " ".join(f"Fitted to {figures.source}, with attention from {source.describe()}.".split())
    with new_file(path) as file:
        file.write_bytes(f"# {origin}\n".encode() + msgspec.yaml.encode(behaviour))
