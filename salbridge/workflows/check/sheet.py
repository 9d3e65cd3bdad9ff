"""A picture of what a check saw."""

import cv2
import numpy as np

from salbridge.attention.overlays import captioned, colour_classes, colour_depth, colour_instances, mark_points
from salbridge.bridge import messages as m
from salbridge.pictures import Picture
from salbridge.workflows.check.evidence import Feed, Shot
from salbridge.workflows.check.images import outlines

_ROWS, _WIDTH = 4, 400


def _gaze_pixels(shot: Shot, simulator: Feed, tracker: Feed) -> np.ndarray:
    """A separate tracker has a clock of its own, so its gaze is left out."""
    due_ns = shot.time_ns + round(tracker.hello.gaze_delay_ms * 1e6)
    near: list[m.Gaze] = [gaze for gaze in simulator.gazes if gaze.direction and abs(gaze.time_ns - due_ns) < 2e7]
    pixels = shot.camera.lens.project(np.array([gaze.direction for gaze in near[:1]], float).reshape(-1, 3))
    return np.asarray(pixels[shot.camera.lens.contains(pixels)])


def _row(shot: Shot, simulator: Feed, tracker: Feed) -> Picture:
    rgb, gaze = shot.images["rgb"], _gaze_pixels(shot, simulator, tracker)
    kind = " and synthetic gaze" if tracker.hello.synthetic else " and gaze"
    tiles = {"colour" + kind * len(gaze): mark_points(rgb, gaze)}
    traced = cv2.convertScaleAbs(rgb, alpha=0.7)
    for name, paint in (("classes", colour_classes), ("instances", colour_instances), ("depth", colour_depth)):
        if (image := shot.images.get(name)) is None:
            tiles[f"no {name}"] = np.zeros_like(rgb)
        else:
            tiles[name] = paint(np.nan_to_num(image, posinf=0))
            traced[outlines(name, image)] = (0, 255, 255) if name == "depth" else (255, 255, 0)
    tiles["outlines: labels yellow, depth cyan"] = traced
    size = _WIDTH, min(max(_WIDTH * len(rgb) // rgb.shape[1], 30), 2 * _WIDTH)
    return np.hstack(
        [captioned(cv2.resize(tile, size, interpolation=cv2.INTER_AREA), text) for text, tile in tiles.items()]
    )


def contact_sheet(simulator: Feed, tracker: Feed) -> Picture:
    chosen = np.unique(np.linspace(0, len(simulator.shots) - 1, _ROWS + 2)[1:-1].astype(int))
    return np.vstack([_row(simulator.shots[index], simulator, tracker) for index in chosen])
