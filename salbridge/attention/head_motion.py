"""The head's recent turning, as an input to the model. Datasets and live prediction share this."""

from collections.abc import Sequence

import numpy as np

from salbridge.attention.tracks import MS, PoseTrack
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Floats, inverse, rotate

LAGS_MS = (50, 150, 300, 600)
TURNS = 2 * len(LAGS_MS)
LOOK_BACK_NS = (LAGS_MS[-1] + 150) * MS  # as far as a sample can matter


def head_turns(samples: Sequence[m.Head], time_ns: int) -> Floats | None:
    """Degrees that the head has turned left and up over each lag, in its own frame. None if it was not tracked.

    Samples from after `time_ns` are ignored, since a live predictor does not have them.
    """
    past = [each for each in samples if time_ns - LOOK_BACK_NS <= each.time_ns <= time_ns]
    if not past:
        return None
    track = PoseTrack.along(past).without_stale()
    newest_ns = int(track.time_ns[-1])
    moments = newest_ns - np.array([0, *LAGS_MS]) * MS
    if time_ns - newest_ns > LAGS_MS[0] * MS or not track.covers(moments):
        return None
    _, orientations = track.at(moments)
    x, y, z = rotate(inverse(orientations[0]), rotate(orientations[1:], (0, 0, -1))).T
    return np.ravel(np.degrees([np.arctan2(x, -z), np.arctan2(-y, np.hypot(x, z))]).T)


def turn_features(turns: Floats | None) -> Floats:
    """What a model gets: each turn on a scale that keeps small ones apart, then 1. All 0 means unknown."""
    if turns is None:
        return np.zeros(TURNS + 1)
    return np.append(np.arcsinh(turns / np.repeat(LAGS_MS, 2) * 100) / 2, 1.0)
