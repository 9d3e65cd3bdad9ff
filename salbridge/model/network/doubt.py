"""The factor by which the standard deviation of a picture's dropout samples is too small."""

import torch
from torch import Tensor, nn

_SHRINKAGE = 0.02  # of each feature's variance, added so that fewer frames than features will do


class Doubt(nn.Module):
    """Dropout alone is surest where it should be least sure: a strange picture wakes few features and gets a faint
    map, so dropping features changes little.

    The doubt is the picture's strangeness times the map's faintness. Each is 1 up to a typical held-out frame's, and
    before the fit. Strangeness is the squared Mahalanobis distance of the encoder's mean features.
    """

    centre: Tensor
    whitening: Tensor
    typical_peak: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("whitening", torch.zeros(channels, channels))
        self.register_buffer("typical_peak", torch.zeros(()))

    def fit(self, seen: Tensor, held_out: Tensor, held_out_peaks: Tensor) -> None:
        """From the summaries of frames that were trained on, and of some that were not."""
        centre, covariance = seen.double().mean(0), torch.cov(seen.double().T)
        added = _SHRINKAGE * covariance.diag() + 1e-3 * covariance.diag().mean() + 1e-12
        whitening = torch.linalg.inv(torch.linalg.cholesky(covariance + added.diag())).T
        typical = ((held_out - centre) @ whitening).square().sum(1).median()
        self.centre.copy_(centre)
        self.whitening.copy_(whitening / typical.clamp(min=1).sqrt())
        self.typical_peak.copy_(held_out_peaks.median())

    def forward(self, summary: Tensor, peak: Tensor) -> Tensor:
        strangeness = ((summary.float() - self.centre) @ self.whitening).square().sum(1)
        return strangeness.clamp(min=1) * (self.typical_peak / peak.clamp(min=1e-6)).clamp(min=1)
