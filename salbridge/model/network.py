"""Context-SalNET (Vozniak et al., WACV 2023) as a PyTorch module."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from salbridge.errors import InputError
from salbridge.model.settings import Architecture

ENCODER_LEVELS: dict[str, Any] = {"features_only": True, "out_indices": (-3, -2, -1)}  # strides 8, 16 and 32
SUBPIXELS = 2  # the head predicts 2 x 2 pixels for each cell of the decoder's finest level


def ew_mse(prediction: Tensor, truth: Tensor) -> Tensor:
    """Exponentially weighted MSE: a high prediction costs less, so sparse labels do not teach zeros."""
    return (torch.exp(-prediction) * (prediction - truth) ** 2).mean()


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _separable(channels: int, kernel: int) -> nn.Sequential:
    spatial = nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels, bias=False)
    return nn.Sequential(spatial, *_pointwise(channels, channels))


class ContextSalNet(nn.Module):
    """Encoder, context in the bottleneck, decoder with skips, and a Monte Carlo dropout head.

    Dropout acts only in the head, on whole channels. A mask can therefore be folded into the
    head's weights, and everything before it runs once for all samples.
    """

    position: Tensor
    colour_mean: Tensor
    colour_std: Tensor

    def __init__(self, shape: Architecture, encoder: nn.Module | None = None) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = encoder or timm.create_model(shape.encoder, **ENCODER_LEVELS)
        levels: Any = self.encoder.feature_info
        if (strides := levels.reduction()) != [8, 16, 32]:
            raise InputError(f"The encoder {shape.encoder} ends in the strides {strides}. Choose one with 8, 16, 32.")
        fine, middle, coarse = levels.channels()
        width = shape.decoder_channels

        # Row 0 is "unknown", and stays zero.
        self.factors = nn.ModuleList(nn.Embedding(3, shape.context_channels, padding_idx=0) for _ in range(2))
        self.context = nn.Sequential(nn.Linear(2 * shape.context_channels, shape.context_channels), nn.ReLU())
        self.reduce = _pointwise(coarse, width)
        self.bottleneck = nn.Sequential(_pointwise(2 * width + shape.context_channels + 4, width), _separable(width, 5))
        self.skips = nn.ModuleList([_pointwise(middle, width), _pointwise(fine, width)])
        self.decoder = nn.ModuleList([_separable(width, 5), _separable(width, 5)])
        self.gains = nn.Linear(shape.context_channels, 3 * width)
        nn.init.zeros_(self.gains.bias)
        self.hidden = nn.Linear(width, shape.head_channels)
        self.output = nn.Linear(shape.head_channels, SUBPIXELS**2)
        nn.init.constant_(self.output.bias, -3.0)  # most of a label is zero

        y, x = torch.meshgrid(
            torch.linspace(-1, 1, shape.height // 32), torch.linspace(-1, 1, shape.width // 32), indexing="ij"
        )
        self.register_buffer("position", torch.stack([x, y, x * x, y * y])[None] * 2, persistent=False)
        self.register_buffer("colour_mean", torch.tensor([123.675, 116.28, 103.53]).view(3, 1, 1), persistent=False)
        self.register_buffer("colour_std", torch.tensor([58.395, 57.12, 57.375]).view(3, 1, 1), persistent=False)

    def trunk(self, image: Tensor, context: Tensor) -> Tensor:
        pixels = (image.permute(0, 3, 1, 2).float() - self.colour_mean) / self.colour_std
        fine, middle, coarse = self.encoder(pixels)
        scene = self.reduce(coarse)
        embedded = torch.cat([factor(context[:, i]) for i, factor in enumerate(self.factors)], dim=1)
        task = self.context(embedded)
        overall = torch.cat([scene.mean((2, 3)), task], dim=1)[:, :, None, None]
        everywhere = torch.ones_like(scene[:, :1])
        features: Tensor = self.bottleneck(torch.cat([scene, overall * everywhere, self.position * everywhere], 1))
        # Small objects reach the decoder through the skips, past the bottleneck, so context weights those too.
        *skip_gains, last_gain = (2 * torch.sigmoid(self.gains(task)))[:, :, None, None].chunk(3, dim=1)
        for level, skip, gain, block in zip((middle, fine), self.skips, skip_gains, self.decoder, strict=True):
            features = block(F.interpolate(features, scale_factor=2.0, mode="bilinear") + skip(level) * gain)
        result: Tensor = features * last_gain
        return result

    def forward(self, image: Tensor, context: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and variance over the dropout samples, each (batch, height / 4, width / 4).

        `image` is uint8 (batch, height, width, 3), `context` is (batch, 2) from `context_codes`,
        and `masks` is (batch or 1, samples, mask channels) from `dropout_masks`.
        """
        features = self.trunk(image, context).flatten(2)[:, None]
        first, second = torch.split(masks[:, :, None], [self.shape.decoder_channels, self.shape.head_channels], dim=3)
        hidden = torch.relu((self.hidden.weight * first) @ features + self.hidden.bias[:, None])
        samples = torch.sigmoid((self.output.weight * second) @ hidden + self.output.bias[:, None])
        mean = samples.mean(1)
        variance = (samples - mean[:, None]).square().mean(1)
        return self._as_map(mean), self._as_map(variance)

    def _as_map(self, cells: Tensor) -> Tensor:
        grid = cells.reshape(-1, SUBPIXELS**2, self.shape.height // 8, self.shape.width // 8)
        return F.pixel_shuffle(grid, SUBPIXELS)[:, 0]
