"""What the page shows, as plain data."""

import time
from collections.abc import Iterator

from salbridge.attention.calibration import Check
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import to_angles
from salbridge.study.conductor import EXTRA_CHECK, Conductor
from salbridge.study.desk import Desk
from salbridge.study.monitor import Seat

Plain = dict[str, object]

_DOING = {
    "asked": "Waiting for the simulator.",
    "instruction": "The participant is reading.",
    "cue": "Showing the goal.",
    "running": "Running.",
    "judging": "Working out the check.",
}


def _steps(conductor: Conductor) -> Iterator[Plain]:
    session, task = conductor.session, conductor.task
    current, pending = task.step.index if task and task.step else None, conductor.pending()
    results = {each.step.index: each.result for each in conductor.attempts.values() if each.result}
    number = 0
    for index, entry in enumerate(session.entries):
        if current == EXTRA_CHECK and [index] == pending[:1]:
            yield {"index": EXTRA_CHECK, "name": "Calibration check", "kind": "calibration", "status": "now"}
        number += entry.kind == "trial"
        name = {"trial": f"{number}. {entry.scenario}", "practice": "Practice", "calibration": "Calibration check"}
        status = "to do" if index in pending else "done" if conductor.completed(index) else "skipped"
        yield {
            "index": index,
            "kind": entry.kind,
            "name": name[entry.kind],
            "block": entry.block,
            "status": "now" if index == current else status,
            "result": results[index].describe() if index in results else "",
        }


def _session(conductor: Conductor) -> Plain:
    session, steps = conductor.session, list(_steps(conductor))
    checks = [each.result for each in conductor.attempts.values() if isinstance(each.result, Check)]
    trials = [step["status"] for step in steps if step["kind"] == "trial"]
    return {
        "participant": session.participant,
        "state": session.state,
        "doing": conductor.paused or _DOING[conductor.progress if conductor.task else "asked"],
        "paused": bool(conductor.paused),
        "loading": conductor.loading,
        "pausing": conductor.pausing,
        "check_failed": conductor.check_failed,
        "reading": conductor.task is not None and conductor.progress == "instruction",
        "count": f"{trials.count('done')} of {len(trials)} trials done",
        "check": checks[-1].describe() if checks else None,
        "steps": steps,
    }


def _seat(seat: Seat, conductor: Conductor | None, now_s: float) -> Plain:
    trial, feeds, frame = seat.trial, seat.present(now_s), seat.frame and seat.frame.packet.message
    eyes = frame if isinstance(frame, m.Frame) else None  # a separate tracker's head is not in the street's space
    return {
        "sources": [feed.hello.source for feed in feeds],
        "synthetic": any(each.source.hello.synthetic for each in (seat.frame, *list(seat.gazes)[-1:]) if each),
        "rates": seat.rates(now_s),
        "lost": seat.counts["lost"],
        "latency_ms": seat.latency_ms,
        "alarms": seat.alarms(now_s, studying=conductor is not None and not conductor.paused),
        "armed": seat.armed,
        "trial": trial and {name: getattr(trial, name) for name in ("participant", "scenario", "kind", "overlay")},
        "eyes": eyes and {"place": eyes.position[::2], "yaw": float(to_angles(eyes.orientation)[0]), "fov": eyes.fov},
        "things": seat.things if trial else (),
    }


def state_of(desk: Desk) -> Plain:
    now_s, recorder = time.monotonic(), desk.recorder
    with desk.monitor.lock:
        seats = {name: _seat(seat, desk.conductors.get(name), now_s) for name, seat in desk.monitor.seats.items()}
    for name, seat in seats.items():
        seat["session"] = _session(desk.conductors[name]) if name in desk.conductors else None
    alarms = ["NOT RECORDING: the disk cannot be written to."] * bool(recorder and recorder.failing)
    if recorder and recorder.disk.low and any(seat["sources"] or seat["armed"] for seat in seats.values()):
        alarms.append("The disk is nearly full.")
    opened = {conductor.session.id for conductor in desk.conductors.values()}
    return {
        "plan": {"name": desk.plan.name, "consent": desk.plan.consent},
        "recording": str(recorder.folder) if recorder else None,
        "predicting": desk.server.predictor is not None,
        "free_gb": recorder.disk.free_gb if recorder else None,
        "alarms": alarms,
        "seats": seats,
        "sessions": [
            {"id": each.id, "participant": each.participant, "day": each.consent_noted[:10], "state": each.state}
            for each in reversed(desk.sessions)
            if each.id not in opened
        ],
    }
