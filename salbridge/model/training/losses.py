"""What training minimises. Maps are (batch, height, width)."""

import torch
from torch import Tensor

from salbridge.model.settings import Loss

_TINY = 1e-12


def ew_mse(prediction: Tensor, truth: Tensor) -> Tensor:
    """Exponentially weighted MSE: a high prediction costs less, so sparse labels do not teach zeros."""
    return (torch.exp(-prediction) * (prediction - truth) ** 2).mean()


def _shares(maps: Tensor) -> Tensor:
    return maps / (maps.sum((1, 2), keepdim=True) + _TINY)


def _standardised(maps: Tensor) -> Tensor:
    variance, mean = torch.var_mean(maps, (1, 2), keepdim=True)
    return (maps - mean) * (variance + _TINY).rsqrt()


def weighted_loss(weights: Loss, prediction: Tensor, truth: Tensor, fixations: Tensor) -> Tensor:
    """KL, CC and NSS shape the map but ignore its scale. The squared errors hold it to that of the ground truth."""
    wanted, standardised = _shares(truth), _standardised(prediction)
    kl = (wanted * ((wanted + _TINY).log() - (_shares(prediction) + _TINY).log())).sum((1, 2)).mean()
    return (
        weights.ew_mse * ew_mse(prediction, truth)
        + weights.mse * (prediction - truth).square().mean()
        + weights.kl * kl
        - weights.cc * (standardised * _standardised(truth)).mean()
        - weights.nss * (standardised * _shares(fixations)).sum((1, 2)).mean()
    )
