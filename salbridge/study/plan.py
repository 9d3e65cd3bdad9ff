"""A study's plan, which is a YAML file (docs/study.md)."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec

from salbridge.bridge.messages import MAX_NAME
from salbridge.documents import Section, read_yaml

Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME, pattern=r"\S")]
Text = Annotated[str, msgspec.Meta(max_length=2000)]
Seconds = Annotated[float, msgspec.Meta(ge=1, le=5999)]
Degrees = Annotated[float, msgspec.Meta(ge=-35, le=35)]
Names = Annotated[tuple[Name, ...], msgspec.Meta(min_length=1, max_length=500)]

PAPER = files(__package__) / "paper.yaml"
_GRID = ((0, 0), (15, 12), (-15, -12), (0, 12), (15, -12), (-15, 0), (0, -12), (-15, 12), (15, 0))


class CheckPlan(Section, frozen=True, kw_only=True):
    instruction: Text = ""
    targets_deg: Annotated[tuple[tuple[Degrees, Degrees], ...], msgspec.Meta(min_length=1)] = _GRID
    target_s: Seconds = 1.6
    shake_s: Annotated[float, msgspec.Meta(ge=0, le=60)] = 8.0
    shake_text: Text = ""
    worst_accuracy_deg: Annotated[float, msgspec.Meta(gt=0, le=180)] = 2.0


class Practice(Section, frozen=True, kw_only=True):
    minutes: Annotated[float, msgspec.Meta(gt=0, le=60)]
    scenario: Name
    instruction: Text = ""


class Block(Section, frozen=True, kw_only=True):
    name: Name
    time_pressure: bool | None = None
    risky: bool | None = None
    instruction: Text = ""
    cue: Text = ""
    countdown_s: Seconds | None = None
    scenarios: Names | None = None
    overlay: bool | None = None
    conditions: dict[Name, Text] = msgspec.field(default_factory=dict)


class Texts(Section, frozen=True, kw_only=True):
    paused: Text = ""
    sickness: Text = ""
    finished: Text = ""


class Plan(Section, frozen=True, kw_only=True):
    name: Name
    consent: Text
    scenarios: Names
    blocks: Annotated[tuple[Block, ...], msgspec.Meta(min_length=1, max_length=32)]
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    check: CheckPlan | None = CheckPlan()
    practice: Practice | None = None
    cue_s: Annotated[float, msgspec.Meta(ge=0, le=60)] = 5.0
    limit_s: Seconds = 300.0
    counterbalance: bool = True
    overlay: bool = False
    conditions: dict[Name, Text] = msgspec.field(default_factory=dict)
    texts: Texts = Texts()

    def __post_init__(self) -> None:
        if len({block.name for block in self.blocks}) < len(self.blocks):
            raise ValueError("each block needs a name of its own")

    @property
    def needed_scenarios(self) -> set[str]:
        practised = [self.practice.scenario] if self.practice else []
        return {*practised, *(name for block in self.blocks for name in block.scenarios or self.scenarios)}

    def shows_overlay(self, block: Block) -> bool:
        return self.overlay if block.overlay is None else block.overlay


def load_plan(path: Path | None = None) -> Plan:
    return read_yaml(path or PAPER, Plan, f"The plan {path or 'paper'}")
