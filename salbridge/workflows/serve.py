"""Puts the bridge together with its recorder, predictor and console."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from salbridge.bridge.handlers import Watcher
from salbridge.bridge.keys import read_key
from salbridge.bridge.server import Server
from salbridge.model.settings import Device
from salbridge.recorder.recorder import Recorder
from salbridge.study.plan import Plan

ANY_LOCAL_PORT = "tcp://127.0.0.1:*"


@contextmanager
def open_bridge(
    address: str, record: Path | None, model: Path | None, device: Device = "auto", key: Path | None = None
) -> Iterator[Server]:
    """Yield a server that is ready to `run`."""
    with closing(Server(address, read_key(key, "bridge") if key else None)) as server:
        if model:
            from salbridge.model.predictor import Predictor

            server.predictor = Predictor(model, device)
        if record:
            server.recorder = Recorder(record, {"model": model.resolve().name if model else None})
        yield server


@contextmanager
def open_console(server: Server, plan: Plan, port: int | None) -> Iterator[str]:
    """Yield the page's address."""
    from salbridge.study.console.server import Console
    from salbridge.study.desk import Desk

    recorder = server.recorder if isinstance(server.recorder, Recorder) else None
    with closing(Console(Desk(server, recorder, plan), port)) as console:
        yield console.url


def steering(
    policy: str | None, behaviour: Path | None, site: Path | None
) -> Callable[[Server], AbstractContextManager[None]]:
    """Read the user's files now, and return what starts to steer on a server."""
    from salbridge.pedestrians.live import LiveSteering
    from salbridge.pedestrians.policy import Minds
    from salbridge.pedestrians.sites import load_site

    minds, own_map = Minds.chosen(policy, behaviour), load_site(site) if site else None

    @contextmanager
    def start(server: Server) -> Iterator[None]:
        with closing(LiveSteering(server.send_to_seat, minds, own_map)) as watcher:
            server.watchers.append(watcher)
            yield

    return start


@contextmanager
def background_bridge(
    record: Path | None,
    model: Path | None = None,
    address: str = ANY_LOCAL_PORT,
    watcher: Watcher | None = None,
    key: Path | None = None,
) -> Iterator[Server]:
    """Yield a server that runs on a thread of this process."""
    with open_bridge(address, record, model, key=key) as server:
        server.watchers += [] if watcher is None else [watcher]
        thread = threading.Thread(target=server.run, name="salbridge server", daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()
