"""What an episode amounts to, for each pedestrian in it."""

from collections.abc import Sequence
from statistics import fmean

import msgspec
import numpy as np

from salbridge.attention.crossing import Measures, Walk, measure, vehicle_tracks
from salbridge.bridge.messages import Context
from salbridge.pedestrians.episode import Episode


class Result(msgspec.Struct, frozen=True):
    seed: int
    scenario: str
    pedestrian: int
    context: Context
    outcome: str
    """crossed, hit or timed_out."""
    duration_s: float
    measures: Measures
    missed_vehicles: int | None
    unseen_vehicles: int | None
    digest: str


def results(episode: Episode, scenario: str) -> list[Result]:
    found, tracks = [], list(vehicle_tracks(episode.worlds, 0).values())
    for number, agent in enumerate(episode.agents, 1):
        track, tells = np.array(agent.track), agent.steerer.known is not None
        end_s = track[-1, 0].item()
        vehicles = [(time_s[kept], bodies[kept]) for time_s, bodies in tracks if (kept := time_s <= end_s).any()]
        found.append(
            Result(
                seed=episode.street.seed,
                scenario=scenario,
                pedestrian=number,
                context=agent.figure.context,
                outcome=agent.outcome or "timed_out",
                duration_s=end_s,
                measures=measure(Walk(track[:, 0], track[:, 1:3]), episode.street.site.areas, vehicles),
                missed_vehicles=sum(len(each.missed) for each in agent.step_offs) if tells else None,
                unseen_vehicles=sum(len(each.unseen) for each in agent.step_offs) if tells else None,
                digest=episode.digest,
            )
        )
    return found


def summary(rows: Sequence[Result]) -> dict[str, float | None]:
    """Counts, and the means of the measures over those who have them."""

    def total(values: list[int | None]) -> int | None:
        return None if None in values else sum(value or 0 for value in values)

    def mean(name: str) -> float | None:
        values = [value for row in rows if (value := getattr(row.measures, name)) is not None]
        return fmean(values) if values else None

    return {
        "pedestrians": len(rows),
        "crossed": sum(row.outcome == "crossed" for row in rows),
        "collisions": total([row.measures.collisions for row in rows]),
        "near_misses": total([row.measures.near_misses for row in rows]),
        "missed_vehicles": total([row.missed_vehicles for row in rows]),
        "unseen_vehicles": total([row.unseen_vehicles for row in rows]),
    } | {name: mean(name) for name in ("waiting_s", "accepted_gap_s", "crossing_speed_m_s")}
