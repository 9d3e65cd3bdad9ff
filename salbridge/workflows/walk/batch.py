"""A batch of episodes."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from salbridge.outputs import new_folder
from salbridge.pedestrians.sight import Source
from salbridge.progress import Progress, silent
from salbridge.simulator.street.scenario import Scenario
from salbridge.workflows.executors import Where
from salbridge.workflows.walk.jobs import Job, run_job
from salbridge.workflows.walk.outcome import Batch, write_outputs
from salbridge.workflows.walk.pool import open_pool
from salbridge.workflows.walk.search import Search

_SEARCH_ROUNDS = 4


def planned(first: Job, episodes: int, scenarios: Mapping[str, Scenario]) -> list[Job]:
    """The scenario and the contexts follow from an episode's seed alone, so that each can be run again by itself."""
    names, seeds = list(scenarios), range(first.seed, first.seed + episodes)
    turns = [names[(seed + seed // math.lcm(len(names), 4)) % len(names)] for seed in seeds]
    return [
        replace(first, seed=seed, name=name, scenario=scenarios[name]) for seed, name in zip(seeds, turns, strict=True)
    ]


def run_batch(
    jobs: Sequence[Job],
    source: Source,
    where: Where,
    vary: Sequence[str],
    out: Path | None,
    progress: Progress = silent,
) -> Batch:
    batch, search = Batch(source), Search(jobs[0].scenario, vary, jobs[0].seed) if vary else None
    size = math.ceil(len(jobs) / _SEARCH_ROUNDS) if search else len(jobs)
    with new_folder(out) if out else nullcontext() as folder, open_pool(where, source, len(jobs)) as pool:
        progress("Walking", 0, len(jobs))
        for first in range(0, len(jobs), size):
            now = list(jobs[first : first + size])
            now = list(map(search.vary, now)) if search else now
            for job, done in pool.run(run_job, now):
                batch.jobs[job.number], batch.results[job.number] = job, done.results
                batch.frames += done.frames
                for name, content in done.files.items():
                    assert folder
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
                progress("Walking", len(batch.results), len(jobs))
            if search:
                search.learn(batch.critical_first)
        if folder:
            write_outputs(folder, batch)
    return batch
