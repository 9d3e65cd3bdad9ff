"""One crossing, for the demo's report."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.results import results
from salbridge.pedestrians.sight import Sight, Source
from salbridge.pedestrians.views import Viewer
from salbridge.pictures import picture_uri
from salbridge.simulator.street.scenario import load_scenario
from salbridge.workflows.walk.jobs import Job
from salbridge.workflows.walk.plot import plot

_MOMENTS = {"Two seconds before": -6, "One second before": -3, "Stepping off the kerb": 0, "Two seconds later": 6}


class Showcase(NamedTuple):
    plot: str
    views: list[tuple[str, str]]
    """A caption and a picture's URI."""


def closed_loop_crossing(model: Path, scenario: str, seed: int) -> Showcase:
    with closing(Sight(Source("model", model))) as sight:
        episode, viewer = Job(seed, scenario, load_scenario(scenario), Minds.chosen()).start(sight), Viewer(sight)
        agent, pictures, at_kerb = episode.agents[0], [], 0
        for _ in (None for _ in episode.run() if episode.saw):
            pictures.append(picture_uri(viewer.picture(episode, agent), 800))
            at_kerb = at_kerb if agent.step_offs else len(pictures) - 1
    shown = {caption: at_kerb + frames for caption, frames in _MOMENTS.items()}
    views = [(caption, pictures[index]) for caption, index in shown.items() if 0 <= index < len(pictures)]
    return Showcase(plot(episode, results(episode, scenario)), views if agent.step_offs else [])
