"""Which trials enter a dataset, and what the calibration checks say about each."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from salbridge.attention.calibration import Check
from salbridge.bridge.messages import TrialStart
from salbridge.errors import InputError
from salbridge.recorder.assessment import judge_check
from salbridge.recorder.reading import File, Notice, Recording, Segment, read_segment
from salbridge.recorder.seats import Tracking, tracking_for

_AGREEING_MS = 10.0  # the eyes' own lag behind the head is about this, so a smaller difference proves nothing


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    sigma_deg: float = 1.0
    fixed_pixels: bool = False
    """Leave older points at their old pixels, as the paper does."""
    gaze_delay_ms: float | None = None
    """Overrides the delay that each tracker stated, and the measured one."""
    camera: str | None = None
    include_overlay: bool = False
    all_attempts: bool = False
    keep_faulty: bool = False
    worst_accuracy_deg: float | None = None

    def __post_init__(self) -> None:
        if not 0.05 <= self.sigma_deg <= 20:
            raise InputError(f"--sigma-deg must be 0.05 to 20 degrees, not {self.sigma_deg}")
        if self.gaze_delay_ms is not None and not 0 <= self.gaze_delay_ms <= 1000:
            raise InputError(f"--gaze-delay-ms must be 0 to 1000, not {self.gaze_delay_ms}")
        if self.worst_accuracy_deg is not None and not self.worst_accuracy_deg > 0:
            raise InputError(f"--worst-accuracy-deg must be above 0, not {self.worst_accuracy_deg}")


@dataclass(frozen=True)
class Calibration:
    """From the checks during which the headset sat as it did in the trial."""

    before: Check = Check()  # noqa: RUF009
    after: Check = Check()  # noqa: RUF009
    delay_ms: float | None = None

    def within(self, limit_deg: float) -> bool:
        known = [check.accuracy_deg for check in (self.before, self.after) if check != Check()]
        return bool(known) and all(accuracy is not None and accuracy <= limit_deg for accuracy in known)


@dataclass(frozen=True)
class Chosen:
    segment: Segment
    tracking: Tracking
    calibration: Calibration
    delay_ms: float


class Selection:
    """Iterate for the trials, which are read one at a time."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self._recording, self._settings = recording, settings
        self._copies: dict[str, list[list[File]]] = defaultdict(list)
        starts: dict[str, TrialStart] = {}
        for files in recording.groups:
            if start := files[0].preamble.trial:
                self._copies[start.trial].append(files)
                starts.setdefault(start.trial, start)
        self._starts = list(starts.values())
        self.trials = [start for start in self._starts if start.kind == "trial"]
        self.repeated = sum(len(self._copies[start.trial]) - 1 for start in self.trials)
        self.left_out: Counter[str] = Counter()
        self._checks: dict[str, Check | None] = {}

    def _read(self, start: TrialStart) -> Segment:
        """A replayed trial counts once. The fullest unaltered copy is taken, and among equals the oldest."""
        camera = self._settings.camera
        copies = map(read_segment, self._copies[start.trial])

        def worth(copy: Segment) -> tuple[bool, bool, int, int]:
            frames = len(copy.participant_frames(camera))
            return frames > 0, not (copy.trial and copy.trial.altered), frames, len(copy.messages)

        return max(copies, key=worth)

    def _check(self, start: TrialStart) -> Check | None:
        if start.trial not in self._checks:
            segment = self._read(start)
            whole = segment.outcome == "completed"
            self._checks[start.trial] = judge_check(segment, tracking_for(segment, self._recording)) if whole else None
        return self._checks[start.trial]

    def _calibration(self, trial: TrialStart) -> Calibration:
        sitting = [s for s in self._starts if s.step and trial.step and s.step.sitting == trial.step.sitting] or [trial]
        at = sitting.index(trial)
        before, after = (
            [check for start in part if start.kind == "calibration" and (check := self._check(start))]
            for part in (sitting[:at], sitting[at:])
        )
        delays = [check.delay_ms for check in before + after if check.delay_ms is not None]
        return Calibration([Check(), *before][-1], [*after, Check()][0], statistics.median(delays) if delays else None)

    def _is_final(self, trial: TrialStart, segment: Segment) -> bool:
        """Whether it is the last completed attempt at its step of a study."""
        if not (step := trial.step):
            return True
        same = [t for t in self.trials if t.step and (t.step.session, t.step.index) == (step.session, step.index)]
        later = same[same.index(trial) + 1 :]
        return segment.outcome == "completed" and all(self._read(other).outcome != "completed" for other in later)

    def __iter__(self) -> Iterator[Chosen | None]:
        """None stands for a trial that is left out."""
        settings = self._settings
        for trial in self.trials:
            segment, calibration, limit_deg = self._read(trial), self._calibration(trial), settings.worst_accuracy_deg
            if trial.overlay and not settings.include_overlay:
                reason = "the participant saw the overlay (--include-overlay keeps them)"
            elif not settings.all_attempts and not self._is_final(trial, segment):
                reason = "a study broke them off or repeated them (--all-attempts keeps them)"
            elif limit_deg is not None and not calibration.within(limit_deg):
                reason = f"their accuracy is unknown, or worse than {limit_deg:g}°"
            else:
                tracking = tracking_for(segment, self._recording)
                yield Chosen(segment, tracking, calibration, self._delay_ms(tracking, calibration))
                continue
            self.left_out[reason] += 1
            yield None

    def notices(self) -> list[Notice]:
        """Of what was left out, once it has been iterated."""
        return [Notice("left-out", f"{count} trials are left out, as {why}") for why, count in self.left_out.items()]

    def _delay_ms(self, tracking: Tracking, calibration: Calibration) -> float:
        stated, measured = tracking.gaze_delay_ms, calibration.delay_ms
        if self._settings.gaze_delay_ms is not None:
            return self._settings.gaze_delay_ms
        return measured if measured is not None and abs(measured - stated) > _AGREEING_MS else stated
