"""Has a simulator act out recorded trials."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from salbridge.attention.tracks import PoseTrack, bracket
from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.bridge.geometry import quat, slerp, unit, vec3
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.reading import Recording, read_segment
from salbridge.recorder.seats import tracking_for
from salbridge.simulator.pacing import Pacer

POSE_HZ = 90


def _between(before: m.World, after: m.World, share: float) -> tuple[m.Thing, ...]:
    """A thing that is gone from the later state stays where it was."""
    if not before.things:
        return ()
    later = {thing.instance: thing for thing in after.things}
    ends = [before.things, [later.get(thing.instance, thing) for thing in before.things]]
    first, last = np.array([[thing.position for thing in things] for things in ends])
    places = first + share * (last - first)
    first, last = unit([[thing.orientation for thing in things] for things in ends])
    turns = slerp(first, last, np.full(len(first), share))
    return tuple(
        replace(thing, position=vec3(place), orientation=quat(turn))
        for thing, place, turn in zip(before.things, places, turns, strict=True)
    )


def _moments(trial: m.TrialStart, head: PoseTrack, worlds: list[m.World], step_ns: int) -> Iterator[m.Posing]:
    worlds = sorted(worlds, key=lambda world: world.time_ns) or [m.World(time_ns=0, things=())]
    worlds_ns = np.array([world.time_ns for world in worlds], np.int64)
    end_ns = int(head.time_ns[-1])
    for time_ns in [*range(max(trial.time_ns, head.time_ns[0]), end_ns, step_ns), end_ns]:
        (position, orientation), (before, after, share) = head.at(time_ns), bracket(worlds_ns, time_ns)
        yield m.Posing(
            time_ns=time_ns,
            trial=trial.trial,
            scenario=trial.scenario,
            seed=trial.seed,
            position=vec3(position),
            orientation=quat(orientation),
            things=_between(worlds[int(before)], worlds[int(after)], float(share)),
        )


def pose_trials(recording: Recording, address: str, seat: str, speed: float, progress: Progress = silent) -> int:
    """Return the number of trials that were posed."""
    if not speed:
        raise InputError("--pose needs a --speed above 0, since a simulator shows only the newest moment.")
    groups = [files for files in recording.groups if (trial := files[0].preamble.trial) and trial.kind == "trial"]
    posed, step_ns = 0, max(1, int(min(speed, 1e6) * 1e9 / POSE_HZ))
    with Client(address, seat=seat, source="replay") as client:
        if not client.wait_for_bridge().others:
            raise InputError(f"No simulator is on seat {seat!r}. Start it first, or name its seat with --seat.")
        for index, segment in enumerate(map(read_segment, groups)):
            poses = tracking_for(segment, recording).head or segment.participant_frames()
            if not (poses and segment.trial):
                continue
            pacer, (start_ns, end_ns) = Pacer(speed), segment.span_ns
            for moment in _moments(segment.trial, PoseTrack.along(poses), segment.of(m.World), step_ns):
                pacer.wait_for(moment.time_ns)
                client.tell(moment)
                progress("Posing", index + (moment.time_ns - start_ns) / max(end_ns - start_ns, 1), len(groups))
            posed += 1
    if not posed:
        raise InputError("There is nothing to pose: the recording has no trial with head poses or frames.")
    return posed
