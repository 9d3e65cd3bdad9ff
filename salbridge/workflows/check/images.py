"""Checks of a frame's images: against each other, and against what a street looks like."""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import angle_between
from salbridge.pictures import Picture
from salbridge.workflows.check.evidence import Finding, Shot

_REACH_PX = 24
_MOVED = np.radians(2)
_FLIPS = {"none": np.s_[:, :], "upside down": np.s_[::-1, :], "mirrored": np.s_[:, ::-1]}
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def outlines(name: str, image: Picture) -> Picture:
    """Where a label changes, or depth jumps."""
    if name == "depth":
        image = np.log(np.nan_to_num(np.abs(image), posinf=0) + 1e-6)
        return np.asarray(np.abs(cv2.Laplacian(image, cv2.CV_32F)) > 0.1)
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _NEIGHBOURS) > 0)


def _edges(rgb: Picture) -> Picture:
    return np.asarray(np.sqrt(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, _NEIGHBOURS).max(-1), dtype=np.float32))


def _fit(edges: Picture, name: str, image: Picture) -> tuple[str, bool] | None:
    """The flip under which the outlines lie best on the colour's edges, and whether they then need no shift."""
    lines = outlines(name, image)[_REACH_PX:-_REACH_PX, _REACH_PX:-_REACH_PX].astype(np.float32)
    if lines.sum() < 200:
        return None
    scores = {flip: cv2.matchTemplate(edges, lines[how].copy(), cv2.TM_CCOEFF_NORMED) for flip, how in _FLIPS.items()}
    unshifted = {
        flip: score[_REACH_PX - 1 : _REACH_PX + 2, _REACH_PX - 1 : _REACH_PX + 2].max()
        for flip, score in scores.items()
    }
    best = max(unshifted, key=lambda flip: unshifted[flip])
    return best, bool(unshifted[best] >= 0.97 * max(score.max() for score in scores.values()))


def _moving(shots: list[Shot]) -> list[Shot]:
    """Up to 20 frames in the midst of a turn, where lagging shows."""
    ahead = np.array([shot.camera.axes[2] for shot in shots]).reshape(-1, 3)
    turned = angle_between(ahead[1:], ahead[:-1]) > _MOVED
    chosen = [shot for shot, moving in zip(shots[1:-1], turned[1:] & turned[:-1], strict=True) if moving]
    return chosen[:: len(chosen) // 20 + 1]


def flips_against_colour(shots: list[Shot]) -> dict[str, str | None]:
    """For each further image that can be judged: its flip, or None if it is out of step."""
    flips: dict[str, str | None] = {}
    moving = [(_edges(shot.images["rgb"]), shot.images) for shot in _moving(shots)]
    for name in ("classes", "instances", "depth"):
        fits = [fit for edges, images in moving if name in images and (fit := _fit(edges, name, images[name]))]
        if len(fits) >= 4:
            flip, count = Counter(flip if in_step else None for flip, in_step in fits).most_common(1)[0]
            flips[name] = flip if count > 0.55 * len(fits) else None
    return flips


def _upright(shots: list[Shot], name: str) -> bool | None:
    """The ground is nearer than the sky, and lower."""
    above = []
    for shot in shots:
        if (image := shot.images.get(name)) is None or name == "instances":
            continue
        if name == "classes":
            low = np.isin(image, (Label.ROAD, Label.SIDEWALK, Label.TERRAIN)).astype(float) - (image == Label.SKY)
        else:
            far = np.nan_to_num(np.where(image > 0, image, np.inf), posinf=1e30)
            low = (far < np.median(far)).astype(float)
        third = len(image) // 3 + 1
        above.append(low[-third:].mean() - low[:third].mean())
    middle = float(np.median(above)) if above else 0.0
    return None if abs(middle) < 0.25 else middle > 0


def colour_is_upright(shots: list[Shot], flips: dict[str, str | None]) -> bool | None:
    for name, flip in flips.items():
        if flip and (upright := _upright(shots, name)) is not None:
            return upright == (flip != "upside down")
    return None


def check_alignment(shots: list[Shot], flips: dict[str, str | None], upright: bool | None) -> Iterator[Finding]:
    for name in ("classes", "instances", "depth"):
        title, flip = f"The {name.removesuffix('es' if name == 'classes' else 's')} image", flips.get(name)
        if not any(name in shot.images for shot in shots):
            yield Finding(name, "unchecked", f"{title} is not sent. It is optional.")
        elif name not in flips:
            yield Finding(name, "unchecked", f"{title} is unchecked. Turn the head slowly, with objects in view.")
        elif flip is None:
            text = (
                f"{title} is out of step with the colour. Render all of a frame's images from one pose, at one moment."
            )
            yield Finding("depth-out-of-step" if name == "depth" else "labels-out-of-step", "fault", text)
        elif flip == "mirrored":
            yield Finding("mirrored-axis", "fault", f"{title} and the colour are mirror images of each other.")
        elif (flip == "upside down") != (upright is False):
            yield Finding("upside-down", "fault", f"{title} is upside down. Send its top row first.")
        else:
            yield Finding(name, "ok", f"{title} lies on the colour.")


def _sky(shot: Shot, flips: dict[str, str | None]) -> Picture:
    """Its pixels: by their class, by their lack of depth, or else those that the person looks up at."""
    rgb = shot.images["rgb"]
    for name in ("classes", "depth"):
        if name in shot.images and (flip := flips.get(name)):
            image = shot.images[name][_FLIPS[flip]]
            if (sky := image == Label.SKY if name == "classes" else ~((image > 0) & np.isfinite(image))).any():
                return np.asarray(rgb[sky])
    height, width = rgb.shape[:2]
    middle = rgb[height * 2 // 5 : height * 3 // 5, width * 2 // 5 : width * 3 // 5].reshape(-1, 3)
    return middle if -shot.camera.axes[2][1] > np.sin(np.radians(45)) else middle[:0]


def check_channels(shots: list[Shot], flips: dict[str, str | None]) -> Finding:
    skies = np.concatenate([_sky(shot, flips)[::16] for shot in shots]).astype(int)
    bluer = float(np.median(skies[:, 2] - skies[:, 0])) if len(skies) > 100 else 0
    if bluer > 12:
        return Finding("channels", "ok", "The sky is blue, so the colour channels are in order.")
    if bluer < -12:
        text = "The sky is orange: unless it shows a sunset, red and blue are swapped. Send RGB, not BGR."
        return Finding("channels-swapped", "fault", text)
    return Finding("channels", "unchecked", "No blue sky was seen. See in the picture that red things are red.")
