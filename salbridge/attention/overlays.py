"""Pictures of maps, gaze points, labels and depth, for people to look at."""

import cv2
import numpy as np

from salbridge.attention.maps import Map, resize_map
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Floats
from salbridge.pictures import Picture

_CLASS_COLOURS = {
    Label.ROAD: (128, 64, 128),
    Label.SIDEWALK: (244, 35, 232),
    Label.BUILDING: (70, 70, 70),
    Label.POLE: (153, 153, 153),
    Label.TRAFFIC_LIGHT: (250, 170, 30),
    Label.TRAFFIC_SIGN: (220, 220, 0),
    Label.VEGETATION: (107, 142, 35),
    Label.TERRAIN: (152, 251, 152),
    Label.SKY: (70, 130, 180),
    Label.PERSON: (220, 20, 60),
    Label.CAR: (0, 0, 142),
    Label.TRUCK: (0, 0, 70),
    Label.BICYCLE: (119, 11, 32),
}


def _coloured(levels: np.ndarray, colour_map: int) -> Picture:
    return cv2.cvtColor(cv2.applyColorMap(cv2.convertScaleAbs(levels, alpha=255), colour_map), cv2.COLOR_BGR2RGB)


def heat_overlay(
    rgb: Picture, values: Map, top: float | None = None, colour_map: int = cv2.COLORMAP_INFERNO
) -> Picture:
    """Lay a map over the dimmed frame. `top` gets the brightest colour; by default the map's own peak does."""
    levels = resize_map(values, rgb.shape[1], rgb.shape[0]) / max(top or float(values.max()), 1e-30)
    levels = levels.clip(0, 1)
    opacity = np.minimum(2 * levels, np.float32(0.85))
    dimmed = cv2.convertScaleAbs(rgb, alpha=0.65)
    return cv2.blendLinear(_coloured(0.25 + 0.75 * levels, colour_map), dimmed, opacity, 1 - opacity)


def mark_points(rgb: Picture, pixels: Floats) -> Picture:
    """Draw a ring around each point."""
    marked, radius = rgb.copy(), max(5, rgb.shape[1] // 40)
    for x, y in pixels.astype(int).tolist():
        cv2.circle(marked, (x, y), radius, (0, 0, 0), max(3, radius // 3), cv2.LINE_AA)
        cv2.circle(marked, (x, y), radius, (60, 255, 120), max(1, radius // 6), cv2.LINE_AA)
    return marked


def mark_trace(rgb: Picture, pixels: Floats, ringed: bool) -> Picture:
    """Draw a line through the points, and perhaps a ring around the last."""
    marked = mark_points(rgb, pixels[-1:] if ringed else pixels[:0])
    for colour, width in (((0, 0, 0), 3), ((60, 255, 120), 1)):
        cv2.polylines(marked, [pixels.astype(np.int32)], False, colour, width, cv2.LINE_AA)
    return marked


def colour_instances(ids: Picture) -> Picture:
    mixed = ids[..., None].astype(np.int64) * (97, 157, 211) % 200 + 55
    return np.where(ids[..., None] > 0, mixed, 0).astype(np.uint8)


def colour_classes(classes: Picture) -> Picture:
    """Cityscapes' colours for its common classes, and arbitrary ones for the rest."""
    palette = colour_instances(np.arange(256))
    palette[list(_CLASS_COLOURS)] = list(_CLASS_COLOURS.values())
    picture: Picture = palette[classes]
    return picture


def colour_depth(depth_m: Picture) -> Picture:
    """Bright at 1 m and dark at 200 m, on a logarithmic scale. Black where there is no depth."""
    nearness = 1 - np.log(depth_m.clip(1, 200)) / np.log(200)
    return np.where(depth_m[..., None] > 0, _coloured(nearness, cv2.COLORMAP_VIRIDIS), 0).astype(np.uint8)


def captioned(rgb: Picture, text: str) -> Picture:
    """Write a line of ASCII text into the bottom left corner."""
    scale = max(0.4, rgb.shape[1] / 1200)
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    picture, bottom = rgb.copy(), rgb.shape[0]
    cv2.rectangle(picture, (0, bottom - height - below - 6), (width + 8, bottom), (0, 0, 0), cv2.FILLED)
    return cv2.putText(
        picture, text, (4, bottom - below - 2), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,) * 3, 1, cv2.LINE_AA
    )
