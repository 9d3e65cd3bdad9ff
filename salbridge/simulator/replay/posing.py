"""Has a simulator act out recorded trials."""

from collections.abc import Sequence

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.playback import Playback
from salbridge.simulator.pacing import Pacer
from salbridge.simulator.replay.anew import Viewpoint
from salbridge.simulator.replay.moments import Moments

POSE_HZ = 90


def pose_trials(
    trials: Sequence[Playback],
    address: str,
    seat: str,
    speed: float,
    from_s: float,
    view: str | None,
    progress: Progress = silent,
) -> int:
    """Return the number of trials that were posed."""
    if not speed:
        raise InputError("--pose needs a --speed above 0, since a simulator shows only the newest moment.")
    posed, step_ns = set(), max(1, int(min(speed, 1e6) * 1e9 / POSE_HZ))
    with Client(address, seat=seat, source="replay") as client:
        if not client.wait_for_bridge().others:
            raise InputError(f"No simulator is on seat {seat!r}. Start it first, or name its seat with --seat.")
        for index, playback in enumerate(trials):
            if not (trial := playback.trial) or trial.kind != "trial":
                continue
            pacer, (start_ns, end_ns), viewpoint = Pacer(speed), playback.span_ns, Viewpoint(playback, view)
            messages = (message for message, _ in playback.messages(playback.after(from_s)))
            for moment in filter(None, map(viewpoint.moved, Moments(step_ns).over(messages))):
                pacer.wait_for(moment.time_ns)
                client.tell(m.Posing(trial=trial.trial, scenario=trial.scenario, seed=trial.seed, **moment._asdict()))
                progress("Posing", index + (moment.time_ns - start_ns) / max(end_ns - start_ns, 1), len(trials))
                posed.add(index)
    if not posed:
        lacking = f"an instance {view}" if view else "head poses or frames"
        raise InputError(f"There is nothing to pose: the recording has no trial with {lacking}.")
    return len(posed)
