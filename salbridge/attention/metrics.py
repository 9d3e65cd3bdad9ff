"""How well a map predicts gaze (Bylinskii et al., "What do different evaluation metrics tell us", 2019)."""

import numpy as np

from salbridge.attention.maps import Map
from salbridge.bridge.geometry import Floats


def _standardised(values: Map) -> Floats:
    centred = values - values.mean(dtype=float)
    result: Floats = centred / max(float(centred.std(dtype=float)), 1e-30)
    return result


def nss(prediction: Map, fixations_px: Floats) -> float:
    """Normalised scanpath saliency: standard deviations above the map's mean, at the fixated pixels."""
    x, y = fixations_px.astype(int).T
    return float(_standardised(prediction)[y, x].mean())


def cc(prediction: Map, density: Map) -> float:
    """Pearson's correlation between two maps."""
    return float(np.mean(_standardised(prediction) * _standardised(density)))
