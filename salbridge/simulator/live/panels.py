"""Pictures that hang in front of the participant: text, calibration targets and the overlay. All are RGBA."""

import html

import cv2
import numpy as np
import pyvips

from salbridge.attention.maps import Map
from salbridge.pictures import Picture

_TEXT_WIDTH, _MARGIN = 1100, 36


def text_picture(text: str) -> Picture:
    """Pango shapes it, and finds a font for each script."""
    markup = html.escape(text.strip(), quote=False)
    ink = pyvips.Image.text(markup, font="sans 40", dpi=72, width=_TEXT_WIDTH, align="centre", wrap="word-char").numpy()
    share = np.pad(ink, _MARGIN)[..., None] / 255
    return np.asarray((20, 24, 30, 225) + share * (235, 231, 225, 30), np.uint8)


def target_picture() -> Picture:
    """A bull's eye with a cross, which holds the eyes stillest (Thaler and others, 2013)."""
    picture = np.zeros((256, 256, 4), np.uint8)
    cv2.circle(picture, (128, 128), 126, (255, 255, 255, 255), cv2.FILLED, cv2.LINE_AA)
    cv2.circle(picture, (128, 128), 100, (0, 0, 0, 255), cv2.FILLED, cv2.LINE_AA)
    picture[110:147, 20:237] = picture[20:237, 110:147] = 255
    return cv2.circle(picture, (128, 128), 18, (0, 0, 0, 255), cv2.FILLED, cv2.LINE_AA)


def heat_picture(mean: Map) -> Picture:
    levels = cv2.convertScaleAbs(mean, alpha=255 / max(float(mean.max()), 1e-30))
    colours = cv2.applyColorMap(96 + cv2.convertScaleAbs(levels, alpha=159 / 255), cv2.COLORMAP_INFERNO)
    return np.dstack([colours[..., ::-1], np.minimum(cv2.convertScaleAbs(levels, alpha=2), 180)])
