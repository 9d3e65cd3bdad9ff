"""From a plan to one participant's steps, and from a step to a simulator's task."""

import uuid
import zlib

import msgspec
import numpy as np
from msgspec.structs import replace

from salbridge.bridge.messages import Kind, Step
from salbridge.bridge.tasks import Aim, Task
from salbridge.study.plan import Plan


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Kind
    scenario: str = "calibration"
    block: str = ""
    seed: int = 0


CHECK = Entry("calibration")


def block_orders(count: int) -> list[tuple[int, ...]]:
    """A Williams design: each block is in each place, and follows each other block, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    rows = [tuple((block + shift) % count for block in first) for shift in range(count)]
    return list(dict.fromkeys(rows + [row[::-1] for row in rows if count % 2]))


def schedule(plan: Plan, order: tuple[int, ...], participant: str) -> tuple[Entry, ...]:
    """Traffic goes by a block's place, not by its condition, so counterbalancing evens it out."""
    checks = [CHECK] if plan.check else []
    entries = checks + ([Entry("practice", plan.practice.scenario, seed=plan.seed)] if plan.practice else [])
    rng = np.random.default_rng([plan.seed, zlib.crc32(participant.encode())])
    for place, block in enumerate(plan.blocks[index] for index in order):
        names = block.scenarios or plan.scenarios
        for index in rng.permutation(len(names)).tolist():
            entries.append(
                Entry("trial", names[index], block.name, zlib.crc32(f"{plan.seed} {place} {index}".encode()))
            )
        entries += checks
    return tuple(entries)


def task_for(plan: Plan, entry: Entry, participant: str, step: Step, *, briefed: bool) -> Task:
    """`briefed`: the participant has just had the instruction of the entry's block."""
    task = Task(
        id=uuid.uuid4().hex,
        participant=participant,
        scenario=entry.scenario,
        kind=entry.kind,
        seed=entry.seed,
        conditions=plan.conditions,
        step=step,
    )
    if entry.kind == "calibration" and (check := plan.check):
        aims = [Aim(left, up, check.target_s) for left, up in check.targets_deg]
        aims += [Aim(0, 0, check.shake_s, shake=True, text=check.shake_text)] * bool(check.shake_s)
        return replace(task, instruction=check.instruction, targets=tuple(aims))
    if entry.kind == "practice" and (practice := plan.practice):
        return replace(task, instruction=practice.instruction, limit_s=60 * practice.minutes)
    block = next(block for block in plan.blocks if block.name == entry.block)
    return replace(
        task,
        time_pressure=block.time_pressure,
        risky=block.risky,
        overlay=plan.shows_overlay(block),
        conditions=plan.conditions | block.conditions,
        instruction="" if briefed else block.instruction,
        cue_s=plan.cue_s,
        cue_text=block.cue,
        countdown_s=block.countdown_s,
        limit_s=plan.limit_s,
    )
