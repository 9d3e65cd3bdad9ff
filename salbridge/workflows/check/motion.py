"""Checks that the picture moves as the frames' poses say it should."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from salbridge.bridge.geometry import Floats, angle_between, unit
from salbridge.workflows.check.evidence import Finding, Shot

_LEAST_MATCHES, _LEAST_VOTES = 20, 100
_LEAST_TURN = np.radians(3)
_AGREEING = np.radians(0.5)
_PITCH, _YAW = 0, 1


@dataclass(frozen=True)
class Step:
    """From one frame to the next."""

    before: Floats
    after: Floats
    """Unit rays to the same points, each in its own camera's frame."""
    start: Shot
    end: Shot
    seen: Floats
    """The camera's turn as the pictures show it, as a rotation vector."""

    @property
    def stated(self) -> Floats:
        return _vector(self.start.camera.axes @ self.end.camera.axes.T)


def _vector(rotation: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(rotation)[0][:, 0], float)


def _aligning(before: Floats, after: Floats) -> Floats:
    """The rotations that best take stacks of rays `after` to `before` (Kabsch, 1976)."""
    left, _, right = np.linalg.svd(before.swapaxes(-1, -2) @ after)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right, float)


def _turn(before: Floats, after: Floats) -> Floats | None:
    """The rotation that most points agree on. They are the distant ones, which walking does not shift."""
    pairs = np.random.default_rng(0).integers(len(before), size=(100, 2))
    moved = after @ _aligning(before[pairs], after[pairs]).swapaxes(1, 2)
    votes = np.einsum("tpk,pk->tp", moved, before) > np.cos(_AGREEING)
    agreeing = votes[votes.sum(1).argmax()]
    return _vector(_aligning(before[agreeing], after[agreeing])) if agreeing.sum() >= _LEAST_MATCHES / 2 else None


def follow(shots: list[Shot]) -> list[Step]:
    detector, matcher = cv2.ORB.create(700, fastThreshold=10), cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    found = [(shot, *detector.detectAndCompute(shot.grey, None)) for shot in shots if min(shot.grey.shape) > 64]
    steps = []
    for (start, old, old_looks), (end, new, new_looks) in pairwise(found):
        if min(len(old), len(new)) < _LEAST_MATCHES:
            continue
        matches = [match for match in matcher.match(old_looks, new_looks) if match.distance < 50]
        if len(matches) < _LEAST_MATCHES:
            continue
        before = unit(start.camera.lens.rays(np.add([old[match.queryIdx].pt for match in matches], 0.5)))
        after = unit(end.camera.lens.rays(np.add([new[match.trainIdx].pt for match in matches], 0.5)))
        if (seen := _turn(before, after)) is not None:
            steps.append(Step(before, after, start, end, seen))
    return steps


def _gain(steps: list[Step], axis: int) -> float | None:
    """How far the picture turns for each degree that the pose does. None without enough turns that agree."""
    turns = [(step.seen[axis], step.stated[axis]) for step in steps]
    gains = np.array([seen / stated for seen, stated in turns if abs(stated) > _LEAST_TURN])
    if len(gains) < 4 or (np.sign(gains) == np.sign(np.median(gains))).mean() < 0.75:
        return None
    return float(np.median(gains))


def check_turning(steps: list[Step], upright: bool | None) -> Iterator[Finding]:
    """`upright` is what the sky and the ground say of the colour image."""
    yaw, pitch = _gain(steps, _YAW), _gain(steps, _PITCH)
    nods_wrongly, turns_wrongly = pitch is not None and pitch < 0, yaw is not None and yaw < 0
    if upright is False or (upright is None and nods_wrongly and not turns_wrongly):
        yield Finding("upside-down", "fault", "The colour image is upside down. Send its top row first.")
    elif upright or (pitch is not None and not nods_wrongly):
        yield Finding("upright", "ok", "The colour image is the right way up.")
    elif not nods_wrongly:
        yield Finding("upright", "unchecked", "Which way is up is unchecked. Nod slowly, with houses in view.")
    if turns_wrongly and nods_wrongly and upright is not False:
        text = "The picture turns and nods against the pose: the rotation's Z axis is mirrored."
        yield Finding("mirrored-axis", "fault", f"{text} From Unity's axes, send (-x, -y, z, w).")
    elif turns_wrongly:
        text = "The picture turns left when the pose turns right: the image or the rotation is mirrored."
        yield Finding("mirrored-axis", "fault", text)
    elif nods_wrongly and upright:
        text = "The picture nods against the pose: the rotation has a mirrored axis, or faces +Z. -Z is forward."
        yield Finding("mirrored-axis", "fault", text)
    elif yaw is None:
        yield Finding("turning", "unchecked", "Turning is unchecked. Turn the head slowly, with houses in view.")
    elif not 0.85 < yaw < 1.18:
        text = (
            f"The picture turns {yaw:.2f} times as far as the pose: the field of view is not what it was rendered with."
        )
        yield Finding("field-of-view", "fault", text)
    else:
        yield Finding("turning", "ok", "The picture turns as the pose does.")


def check_walking(steps: list[Step]) -> Finding:
    """With the turn taken out, near things drift away from where the camera is heading."""
    mirrors = {"": (1, 1, 1), "Z": (1, 1, -1), "X": (-1, 1, 1), "X and Z": (-1, 1, -1)}
    fits = [np.zeros((len(mirrors), 0), bool)]
    for step in steps:
        way = np.subtract(step.end.camera.position, step.start.camera.position)
        if np.linalg.norm(way) < 0.1:
            continue
        before, after = step.before @ step.start.camera.axes, step.after @ step.end.camera.axes
        drift = angle_between(before, after)
        before, after = (rays[(drift > _AGREEING) & (drift < np.radians(15))] for rays in (before, after))
        headings = unit(way * np.array([*mirrors.values()]))[:, None]
        away = before * (before * headings).sum(-1, keepdims=True) - headings
        fits.append(angle_between(unit(after - before), unit(away + 1e-12)) < np.radians(20))
    fit = dict(zip(mirrors, np.hstack(fits), strict=True))
    best = max(fit, key=lambda name: fit[name].sum())
    if fit[best].sum() < _LEAST_VOTES:
        return Finding("walking", "unchecked", "Positions are unchecked. Walk a few steps forward, then to the side.")
    if (fit[best] & ~fit[""]).sum() < max(_LEAST_VOTES, 3 * (fit[""] & ~fit[best]).sum()):
        return Finding("walking", "ok", "The picture moves as the position does.")
    return Finding("mirrored-axis", "fault", f"The picture moves against the position, which is mirrored along {best}.")
