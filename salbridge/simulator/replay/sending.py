"""Sends a recording through the bridge again, with its own stamps and trial ids."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.client import Client
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.playback import Playback, trials_in
from salbridge.recorder.reading import Notice, Recording
from salbridge.simulator.graphics.renderer import offscreen_renderer
from salbridge.simulator.pacing import Pacer
from salbridge.simulator.replay.anew import Anew, Studio
from salbridge.simulator.replay.stand_in import StandInStreet


@dataclass(frozen=True)
class Replay:
    speed: float = 1.0
    trial: str | None = None
    from_s: float = 0.0
    anew: Anew | None = None
    what_if: m.Context = m.Context()  # noqa: RUF009
    """A factor that is None stays as it was."""


@dataclass
class Replayed:
    trials: int = 0
    samples: int = 0
    frames: int = 0
    unseen: int = 0
    """Frames of a street that the person never saw."""
    predictions: int = 0
    notices: list[Notice] = field(default_factory=list)


def replay(recording: Recording, address: str, how: Replay, progress: Progress = silent) -> Replayed:
    """Replay the trials in order, and then, if all is wanted, what was sent outside them."""
    if not recording.groups:
        raise InputError(f"There is nothing to replay: {recording.notices[0].message}.")
    if how.trial or how.from_s or how.anew:
        chosen = trials_in(recording, how.trial)
    else:
        chosen = sorted((Playback(files, recording) for files in recording.groups), key=lambda each: not each.trial)
    chosen = [p for p in chosen if not how.anew or (p.trial and p.trial.kind == "trial")]
    if how.from_s and not (chosen := [p for p in chosen if p.span_ns[1] - p.span_ns[0] >= how.from_s * 1e9]):
        raise InputError(f"No trial lasts {how.from_s:g} s. --from counts from the start of each.")
    done, joined, count = Replayed(notices=list(recording.notices)), set(), len(chosen)
    while chosen:
        playback = chosen.pop(0)  # and so a separate tracker's samples are not kept
        if playback.trial or playback.hello.stream not in joined:  # such a tracker went with its trials
            joined |= {playback.tracker.stream} - {playback.hello.stream} if playback.tracker else set()
            _send(
                playback,
                address,
                how,
                done,
                lambda share: progress("Replaying", count - len(chosen) - 1 + share, count),
            )
    progress("Replaying", 1, 1)
    return done


def _frameless_head(playback: Playback) -> m.Head | None:
    """The first head sample of a trial that has no frames."""
    first = None
    for message, _ in playback.messages():
        if isinstance(message, m.Frame):
            return None
        first = first or (message if isinstance(message, m.Head) else None)
    return first


def _start(trial: m.TrialStart, how: Replay) -> m.TrialStart:
    asked, altered = trial.context.overridden(how.what_if), trial.altered or bool(how.anew or how.from_s)
    return replace(trial, replayed=True, altered=altered, what_if=None if asked == trial.context else asked)


def _send(playback: Playback, address: str, how: Replay, done: Replayed, report: Callable[[float], None]) -> None:
    hello, trial, pacer, (start_ns, end_ns) = playback.hello, playback.trial, Pacer(how.speed), playback.span_ns
    client = Client(
        address,
        realtime=False,
        seat=hello.seat,
        source=hello.source,
        gaze_delay_ms=playback.gaze_delay_ms,
        synthetic=playback.synthetic,
        desktop=hello.desktop,
    )
    street, studio, from_ns = None, None, playback.after(how.from_s)
    with ExitStack() as stack:
        stack.enter_context(client)
        predicting = client.wait_for_bridge().predicting
        if trial:
            if how.anew:
                studio = Studio(playback, from_ns, how.anew, client, stack.enter_context(offscreen_renderer()))
            elif trial.kind == "trial" and (first := _frameless_head(playback)):
                street = StandInStreet(trial, first, stack.enter_context(offscreen_renderer()))
                trial = replace(trial, unseen_scene=True, site=street.site)
            client.send(_start(trial, how))
            done.trials += trial.kind == "trial"
        for index, (message, parts) in enumerate(playback.messages(from_ns)):
            if not isinstance(message, m.Gap):
                pacer.wait_for(message.time_ns)
            if studio:
                studio.take(None if isinstance(message, m.TrialEnd) else message)
            if street and isinstance(message, m.Head):
                client.send(message)
                done.unseen += street.show(client, message)
            elif isinstance(message, m.Frame):
                if not studio:
                    client.send(replace(message, lockstep=False), parts())
                    done.frames += 1
            elif not (street and isinstance(message, m.World)):  # that is of another scene
                client.send(message)
            done.samples += isinstance(message, m.Head | m.Gaze)
            if index % 16 == 0 or isinstance(message, m.Frame):
                done.predictions += client.attention() is not None
                report(min(max(message.time_ns - start_ns, 0) / max(end_ns - start_ns, 1), 1))
        if studio:
            studio.take(None)
            done.frames += studio.frames
        client.flush()
        done.predictions += predicting and client.attention(0.05) is not None
    done.notices += playback.notices()
