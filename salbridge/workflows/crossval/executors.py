"""Where tasks run: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.queues import SimpleQueue

from salbridge.errors import SalbridgeError
from salbridge.extras import require
from salbridge.model.network.devices import gpu_count, share_machine
from salbridge.model.settings import Device

_MOST_BY_DEFAULT = 4  # each takes a gigabyte or more of memory; more cores become their threads
_CONNECT_S = 15
_AGAIN = "The same command goes on with what is left."

log = logging.getLogger("salbridge")


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _settle(numbers: "SimpleQueue[int]", count: int, device: Device) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    threading.Thread(target=_end_with_parent, daemon=True).start()
    share_machine(numbers.get(), count, device)


@contextmanager
def local_processes(count: int | None, most: int, device: Device) -> Iterator[Executor]:
    """By default one for each GPU, or without any one for each core, up to `most`."""
    count = count or min(gpu_count(device) or os.cpu_count() or 1, most, _MOST_BY_DEFAULT)
    spawner, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    numbers: SimpleQueue[int] = spawner.SimpleQueue()
    for number in range(count):
        numbers.put(number)
    with ProcessPoolExecutor(count, spawner, _settle, (numbers, count, device)) as pool:
        try:
            yield pool
        except BrokenProcessPool:
            raise SalbridgeError(f"A worker died, perhaps for lack of memory: try fewer --workers. {_AGAIN}") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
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
            raise SalbridgeError(f"Workers died on one task, perhaps for lack of memory or time. {_AGAIN}") from None
