"""What a study asks of a simulator (docs/protocol.md)."""

import msgspec

from salbridge.bridge.messages import Command, Context, Kind, Step
from salbridge.errors import InputError

RUN, PROCEED, STOP = "run", "proceed", "stop"
INSTRUCTION, CUE, CANNOT = "instruction", "cue", "cannot"  # the events by which a simulator answers
TRIAL_FIELDS = ("participant", "scenario", "time_pressure", "risky", "kind", "overlay", "seed", "conditions", "step")


class Aim(msgspec.Struct, frozen=True):
    """A calibration target, by its direction from the head."""

    left_deg: float
    up_deg: float
    seconds: float
    shake: bool = False
    """It stays where it appeared in the world, while the participant shakes the head."""
    text: str = ""


class Task(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    participant: str
    scenario: str
    time_pressure: bool | None = None
    risky: bool | None = None
    kind: Kind = "trial"
    overlay: bool = False
    seed: int = 0
    conditions: dict[str, str] = {}
    step: Step | None = None
    instruction: str = ""
    """Shown until the participant or the operator goes on."""
    cue_s: float = 0.0
    cue_text: str = ""
    countdown_s: float | None = None
    limit_s: float | None = None
    """After this long a practice is completed, and a trial aborted."""
    targets: tuple[Aim, ...] = ()
    target_distance_m: float = 2.0

    @classmethod
    def of(cls, command: Command) -> "Task":
        try:
            return msgspec.convert(command.arguments, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"bad {command.name:.40} command: {error}") from None

    @property
    def command(self) -> Command:
        return Command(name=RUN, arguments=msgspec.to_builtins(self))

    @property
    def context(self) -> Context:
        return Context(self.time_pressure, self.risky)
