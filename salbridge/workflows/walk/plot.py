"""An episode from above, as SVG."""

import math

from salbridge.attention.crossing import size_of
from salbridge.bridge.classes import VEHICLES
from salbridge.bridge.geometry import yaw_of
from salbridge.bridge.messages import Thing
from salbridge.pedestrians.episode import TICK_HZ, Agent, Episode, StepOff
from salbridge.pedestrians.results import Result
from salbridge.recorder.dataset.card import describe
from salbridge.simulator.street.layout import NEAR_WALL_Z, PAVEMENT_M
from salbridge.workflows.pages import render

_HALF_M = 48.0


def _title(rows: list[Result]) -> str:
    first = rows[0]
    facts = [describe(first.context), first.outcome.replace("_", " "), first.measures.describe()]
    if len(rows) > 1:
        crossed, hit = (sum(row.outcome == outcome for row in rows) for outcome in ("crossed", "hit"))
        facts = [f"{len(rows)} pedestrians, {crossed} crossed, {hit} hit"]
    return "; ".join(filter(None, [f"Simulated: {first.scenario}, seed {first.seed}", *facts]))


def _vehicle(thing: Thing, kind: str) -> dict[str, object]:
    """One that matters and is out of the picture is drawn at its edge, with its distance."""
    (x, _, z), (width, _, length) = thing.position, size_of(thing)
    shown_x = x if kind in ("parked", "other") else min(max(x, 3 - _HALF_M), _HALF_M - 3)
    place = {"x": shown_x, "z": z, "turn": -math.degrees(yaw_of(thing.orientation))}
    return place | {"kind": kind, "w": width / 2, "n": length / 2, "far_m": abs(x) * (shown_x != x)}


def _danger(moment: tuple[Agent, StepOff]) -> tuple[bool, int, int]:
    agent, step = moment
    return bool(agent.hit_by) and step is agent.step_offs[-1], len(step.missed), len(step.unseen)


def plot(episode: Episode, rows: list[Result]) -> str:
    """Every path, and the traffic at the most critical moment at which somebody stepped off a kerb."""
    site, world, kinds, stepping = episode.street.site, episode.worlds[-1], {}, None
    if moments := [(agent, step) for agent in episode.agents for step in agent.step_offs]:
        agent, step = max(moments, key=_danger)
        world = min(episode.worlds, key=lambda each: abs(each.time_ns - step.time_ns))
        stepping = agent.track[round(step.time_ns * TICK_HZ / 1e9)]
        if agent.steerer.known is not None:
            kinds = {each: kind for kind in ("known", "missed", "unseen") for each in getattr(step, kind)}
    vehicles = [_vehicle(thing, "parked") for thing in site.things]
    vehicles += [_vehicle(t, kinds.get(t.instance, "other")) for t in world.things if t.label in VEHICLES]
    looks = episode.agents[0].track[:: TICK_HZ // 2] if len(rows) == 1 else []
    return render(
        "plot.svg",
        title=_title(rows),
        half=_HALF_M,
        top=episode.street.layout.road.far_z - PAVEMENT_M - 1,
        bottom=NEAR_WALL_Z + 1,
        site=site,
        vehicles=vehicles,
        agents=episode.agents,
        looks=[(x, z, -math.sin(yaw), -math.cos(yaw)) for _, x, z, yaw in looks],
        stepping=stepping,
    )
