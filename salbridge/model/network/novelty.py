"""How unlike the training pictures a picture is."""

import torch
from torch import Tensor, nn

_SHRINKAGE = 0.02  # of each feature's variance, added so that fewer frames than features will do


class Novelty(nn.Module):
    """The squared Mahalanobis distance of the encoder's mean features, in units of a typical held-out frame's.

    Dropout alone is surest where it should be least sure: a strange picture wakes few features, so dropping
    them changes little. Until it is fitted, and for any picture up to typical, the novelty is 1.
    """

    centre: Tensor
    whitening: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("whitening", torch.zeros(channels, channels))

    def fit(self, training: Tensor, held_out: Tensor) -> None:
        """From the summaries of the frames that were trained on, and of some that were not."""
        training, centre = training.double(), training.double().mean(0)
        covariance = torch.cov(training.T)
        floor = 1e-3 * covariance.diag().mean() + 1e-12
        whitening = torch.linalg.inv(
            torch.linalg.cholesky(covariance + (_SHRINKAGE * covariance.diag() + floor).diag())
        )
        distances = ((held_out - centre) @ whitening.T).square().sum(1)
        self.centre.copy_(centre)
        self.whitening.copy_(whitening.T / distances.median().clamp(min=1).sqrt())

    def forward(self, summary: Tensor) -> Tensor:
        return ((summary.float() - self.centre) @ self.whitening).square().sum(1).clamp(min=1)
