"""How well a map predicts gaze (Bylinskii et al., "What do different evaluation metrics tell us", 2019).

Fixations are pixels of the map, cut to whole numbers. One that repeats counts each time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.geometry import Floats

METRICS = {
    "auc": "AUC",
    "auc_judd": "AUC-Judd",
    "auc_borji": "AUC-Borji",
    "sauc": "sAUC",
    "nss": "NSS",
    "cc": "CC",
    "sim": "SIM",
    "kl": "KL",
    "ig": "IG",
    "osim": "oSIM",
}
_EPSILON = 2.2204e-16  # the MIT benchmark's, which sets what a zero at a fixation costs

Values = NDArray[np.floating]


def flat_pixels(fixations_px: Floats, width: int) -> NDArray[np.intp]:
    x, y = fixations_px.astype(np.intp).T
    return np.asarray(y * width + x)


@dataclass(frozen=True)
class Truth:
    """Where people looked in one frame."""

    density: Values
    """The blurred fixations, at any scale."""
    instances: NDArray[np.integer] | None = None

    @cached_property
    def support(self) -> NDArray[np.intp]:
        """One pedestrian's gaze covers a hundredth of a frame, and the sums need visit no more."""
        return np.flatnonzero(self.density > 0)

    @cached_property
    def shares(self) -> Floats:
        values = self.density.ravel()[self.support].astype(float)
        return np.asarray(values / values.sum())


class Scorer:
    """Scores one map against one frame's fixations. The metrics share their passes over the map."""

    def __init__(self, prediction: Values, fixations_px: Floats) -> None:
        self._values = prediction.ravel()
        self._fixated = flat_pixels(fixations_px, prediction.shape[1])
        self._hits = self._values[self._fixated]

    @cached_property
    def _sorted(self) -> Values:
        return np.sort(self._values)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(self._values.min()), float(self._values.max())

    @cached_property
    def _mean(self) -> float:
        return float(self._values.mean(dtype=float))

    @cached_property
    def _deviation(self) -> float:
        """Infinite for a flat map, which then scores 0 rather than its rounding errors."""
        if self._range[0] == self._range[1]:
            return np.inf
        centred = np.subtract(self._values, self._mean, dtype=float)
        return float(np.sqrt(np.einsum("i,i", centred, centred) / len(centred)))

    def _as_shares(self, values: Values) -> Floats:
        """Of the whole map's sum. A map with negative values is first raised to 0."""
        if self._range[0] == self._range[1]:
            return np.full(len(values), 1 / len(self._values))
        floor = min(self._range[0], 0.0)
        return np.asarray((values.astype(float) - floor) / ((self._mean - floor) * len(self._values)))

    def _area(self, thresholds: Values) -> float:
        """Under the ROC curve through the rising `thresholds`, with all pixels as negatives."""
        hit, false = (
            np.r_[1, 1 - np.searchsorted(values, thresholds) / len(values), 0]
            for values in (np.sort(self._hits), self._sorted)
        )
        return -float(np.trapezoid(hit, false))

    def auc(self) -> float:
        """The chance that a fixation outscores a random pixel. Ties count half."""
        below, up_to = self._sorted.searchsorted(self._hits), self._sorted.searchsorted(self._hits, "right")
        return float((below + up_to).mean() / 2 / len(self._values))

    def auc_judd(self) -> float:
        """The curve through the fixated values only. With few fixations it is inflated."""
        return self._area(np.unique(self._hits))

    def auc_borji(self) -> float:
        """The curve through tenths of the map's range: the value that Borji's random negatives average to."""
        return self._area(np.linspace(*self._range, 11).astype(self._values.dtype))

    def sauc(self, everyones_pixels: NDArray[np.intp], counts: NDArray[np.intp]) -> float:
        """The AUC against other frames' fixations. The arguments count those of all frames, with this one's."""
        others = int(counts.sum()) - len(self._fixated)
        if not others:
            return np.nan
        hits = np.sort(self._hits)

        def wins(values: Values) -> Floats:
            return np.asarray(len(hits) - (hits.searchsorted(values) + hits.searchsorted(values, "right")) / 2)

        return float(((wins(self._values[everyones_pixels]) * counts).sum() - wins(hits).sum()) / others / len(hits))

    def nss(self) -> float:
        """Normalised scanpath saliency: standard deviations above the map's mean, at the fixations."""
        return (float(self._hits.mean(dtype=float)) - self._mean) / self._deviation

    def ig(self) -> float:
        """Information gain: bits per fixation over a uniform map."""
        return float(np.log2(_EPSILON + self._as_shares(self._hits)).mean() + np.log2(len(self._values)))

    def cc(self, truth: Truth) -> float:
        """Pearson's correlation."""
        count = len(self._values)
        covariance = ((truth.shares * self._values[truth.support]).sum() - self._mean) / count
        deviation = np.sqrt(max(np.square(truth.shares).sum() / count - 1 / count**2, 1e-300))
        return float(covariance / deviation / self._deviation)

    def sim(self, truth: Truth) -> float:
        """The overlap of the two distributions."""
        return float(np.minimum(self._as_shares(self._values[truth.support]), truth.shares).sum())

    def kl(self, truth: Truth) -> float:
        """The Kullback-Leibler divergence, in nats. Lower is better."""
        predicted = self._as_shares(self._values[truth.support])
        return float((truth.shares * np.log(_EPSILON + truth.shares / (predicted + _EPSILON))).sum())

    def osim(self, truth: Truth) -> float:
        """Object-level similarity: SIM after summing per instance. All that has no id counts as one more object."""
        if truth.instances is None:
            return np.nan
        ids = truth.instances.ravel()
        looked = np.bincount(ids[truth.support], truth.shares)
        predicted = np.bincount(ids, self._as_shares(self._values))
        return float(np.minimum(predicted[: len(looked)], looked).sum())

    def all(self, truth: Truth, everyones_pixels: NDArray[np.intp], counts: NDArray[np.intp]) -> list[float]:
        """In the order of METRICS. NaN marks one that the frame cannot give."""
        areas = [self.auc(), self.auc_judd(), self.auc_borji(), self.sauc(everyones_pixels, counts)]
        return [*areas, self.nss(), self.cc(truth), self.sim(truth), self.kl(truth), self.ig(), self.osim(truth)]
