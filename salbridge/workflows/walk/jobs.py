"""One episode, and the files that it leaves. They come back as bytes, since a worker may be on another machine."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import from_angles, inverse, rotate
from salbridge.pedestrians.episode import Episode
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.results import Result, results
from salbridge.pedestrians.sight import Sight
from salbridge.pedestrians.views import Viewer
from salbridge.simulator.crowd import gather
from salbridge.simulator.film import Owner, send_shot
from salbridge.simulator.stage import WORLD_HZ, lone_task
from salbridge.simulator.street.scenario import Scenario
from salbridge.simulator.street.world import Street
from salbridge.videos import new_video
from salbridge.workflows.serve import background_bridge
from salbridge.workflows.walk.plot import plot

Onlooker = Callable[[], None]
"""Is called after each tick."""


@dataclass(frozen=True)
class Job:
    seed: int
    name: str
    scenario: Scenario
    minds: Minds
    context: m.Context = m.Context()  # noqa: RUF009
    """A factor that is None is mixed evenly."""
    pedestrians: int = 1
    plot: bool = False
    video: bool = False
    record: bool = False
    varied: dict[str, float] = field(default_factory=dict)
    case: int | None = None
    """A search runs one seed many times."""

    @property
    def number(self) -> int:
        return self.seed if self.case is None else self.case

    def start(self, sight: Sight) -> Episode:
        street = Street(self.scenario, self.seed)
        return Episode.of(
            sight, street, gather(street, self.pedestrians, self.context, from_the_start=True), self.minds
        )


@dataclass(frozen=True)
class Done:
    results: list[Result]
    frames: int
    files: dict[str, bytes]


@contextmanager
def _filmed(episode: Episode, path: Path) -> Iterator[Onlooker]:
    viewer, agent = Viewer(episode.sight), episode.agents[0]
    path.parent.mkdir()
    with new_video(path, viewer.size, WORLD_HZ) as add:
        yield lambda: add(viewer.picture(episode, agent)) if episode.world and not agent.outcome else None


@contextmanager
def _recorded(episode: Episode, job: Job, folder: Path) -> Iterator[Onlooker]:
    """As a trial of the first pedestrian. Every pedestrian's frames are in it, and are marked as such."""
    first, episode.sight.with_depth = episode.agents[0], True

    def send() -> None:
        time_ns, figure = episode.time_ns, first.figure
        if round(first.track[-1][0] * 1e9) == time_ns:
            client.send_head(time_ns, figure.eyes, figure.head, body=from_angles(figure.yaw))
            client.send_gaze(time_ns, rotate(inverse(figure.head), figure.gaze) if figure.gaze else None)
        if episode.world:
            client.send(episode.world)
        for agent in episode.saw:
            assert agent.seen
            send_shot(client, time_ns, agent.seen.camera, agent.seen.images, True, Owner.of(agent.figure))

    with (
        background_bridge(folder) as server,
        Client(server.address, realtime=False, source="simulated pedestrians", synthetic=True) as client,
    ):
        client.start_task(
            0, lone_task(job.name, job.seed, f"simulated-{job.seed}", first.figure.context), episode.street.site
        )
        yield send
        client.end_trial(episode.time_ns, "aborted" if episode.walking else "completed")


def run_job(sight: Sight, job: Job) -> Done:
    episode = job.start(sight)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ExitStack() as stack:
            wanted = [_filmed(episode, folder / "videos" / f"{job.number}.mp4")] * job.video
            wanted += [_recorded(episode, job, folder / "recordings" / str(job.number))] * job.record
            onlookers = [stack.enter_context(each) for each in wanted]
            for _ in episode.run():
                for onlooker in onlookers:
                    onlooker()
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.m*")}
    rows = results(episode, job.name)
    if job.plot:
        files[f"plots/{job.number}.svg"] = plot(episode, rows).encode()
    return Done(rows, episode.frames, files)
