"""Hands work to processes that each see with a renderer and a model of their own."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import closing, contextmanager
from typing import TypeVar

import cv2

from salbridge.pedestrians.sight import Sight, Source
from salbridge.workflows.executors import Where, dask_cluster, local_processes

Job = TypeVar("Job")
Done = TypeVar("Done")

_MOST_AT_ONCE = 8  # jobs in one task, over which its start is spread
_MOST_BY_DEFAULT = 32


def _settle(number: int, count: int) -> None:
    cv2.setNumThreads(1)
    if 2 * count >= (os.cpu_count() or 1):  # Mesa's own threads would cost a fifth more, and find no free core
        os.environ.setdefault("LP_NUM_THREADS", "0")


def _task(source: Source, work: Callable[[Sight, Job], Done], jobs: Sequence[Job]) -> list[Done]:
    with closing(Sight(source)) as sight:
        return [work(sight, job) for job in jobs]


class Pool:
    def __init__(self, executor: Executor, source: Source, workers: int) -> None:
        self._executor, self._source, self._workers = executor, source, workers

    def run(self, work: Callable[[Sight, Job], Done], jobs: Sequence[Job]) -> Iterator[tuple[Job, Done]]:
        """As they finish. The last tasks are the smallest, so that all workers end together."""
        tasks, left = {}, list(jobs)
        while left:
            size = min(math.ceil(len(left) / (2 * self._workers)), _MOST_AT_ONCE)
            tasks[self._executor.submit(_task, self._source, work, left[:size])] = left[:size]
            del left[:size]
        for future in as_completed(tasks):
            yield from zip(tasks.pop(future), future.result(), strict=True)


@contextmanager
def open_pool(where: Where, source: Source, jobs: int) -> Iterator[Pool]:
    count = where.workers or min(os.cpu_count() or 1, jobs, _MOST_BY_DEFAULT)
    with dask_cluster(where.cluster) if where.cluster else local_processes(count, _settle) as executor:
        yield Pool(executor, source, _MOST_BY_DEFAULT if where.cluster else count)
