"""Where tasks run: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue

from salbridge.children import follow_parent
from salbridge.errors import InputError, SalbridgeError
from salbridge.extras import require

Settle = Callable[[int, int], None]
"""Runs first in each process, with its number and the count of all."""

_CONNECT_S = 15

log = logging.getLogger("salbridge")


@dataclass(frozen=True)
class Where:
    workers: int | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.cluster and self.workers:
            raise InputError("Give either --workers or --cluster: a cluster has its own workers.")


def _settle(numbers: "SimpleQueue[int]", count: int, settle: Settle) -> None:
    follow_parent()
    settle(numbers.get(), count)


@contextmanager
def local_processes(count: int, settle: Settle, advice: str = "") -> Iterator[Executor]:
    spawner, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    numbers: SimpleQueue[int] = spawner.SimpleQueue()
    for number in range(count):
        numbers.put(number)
    with ProcessPoolExecutor(count, spawner, _settle, (numbers, count, settle)) as pool:
        try:
            yield pool
        except BrokenProcessPool:
            raise SalbridgeError(f"A worker died, perhaps for lack of memory: try fewer --workers. {advice}") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def dask_cluster(address: str, advice: str = "") -> Iterator[Executor]:
    require("A cluster", "cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SalbridgeError(
            f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`, and give the address it prints."
        ) from None
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for them; Ctrl-C stops.")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise SalbridgeError(f"Workers died on one task, perhaps for lack of memory or time. {advice}") from None
