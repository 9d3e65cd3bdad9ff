"""The network: a frame and its context in, the mean and variance of attention out."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from salbridge.attention.head_motion import TURNS
from salbridge.model.network.doubt import Doubt
from salbridge.model.network.light import LightLayers
from salbridge.model.network.mirrored import MirroredLayers
from salbridge.model.settings import Architecture

_MOST_VARIANCE = 0.25  # of anything between 0 and 1
_LEAN_GRID = (7, 9)
_LEAN_GAIN = 4.0  # a turning head shifts the logits by several units, which Adam's small steps must reach


def _over_samples(values: Tensor) -> Tensor:
    """The mean along the second axis. ONNX Runtime is several times quicker at a product than at that."""
    shares = torch.full((1, values.shape[1]), 1 / values.shape[1], device=values.device)
    return torch.unflatten(shares @ values.flatten(2), 2, values.shape[2:])


class ContextSalNet(nn.Module):
    """Encoder, context in the bottleneck, decoder with skips, and Monte Carlo dropout.

    Its inputs: `image` is uint8 (batch, height, width, 3), `context` is (batch, 2) from `context_codes`, `motion` is
    (batch, 9) from `turn_features`, and `masks` is (batch or 1, samples, mask_channels) from `dropout_masks`.
    """

    colour_mean: Tensor
    colour_std: Tensor

    def __init__(self, shape: Architecture, encoder: nn.Module) -> None:
        super().__init__()
        self.shape = shape
        # Row 0 is "unknown", and stays zero.
        self.factors = nn.ModuleList(nn.Embedding(3, shape.context_channels, padding_idx=0) for _ in range(2))
        self.layers = LightLayers(shape, encoder) if shape.layout == "light" else MirroredLayers(shape, encoder)
        nn.init.constant_(self.layers.output.get_parameter("bias"), shape.output_bias)  # most of a label is zero
        self.mask_channels = sum(self.layers.masked_channels)
        self.doubt = Doubt(self.layers.summary_channels) if shape.doubt else None
        self.lean = None
        if shape.head_motion:  # without biases, so that unknown motion adds nothing
            last = nn.Linear(32, _LEAN_GRID[0] * _LEAN_GRID[1], bias=False)
            nn.init.zeros_(last.weight)
            self.lean = nn.Sequential(nn.Linear(TURNS + 1, 32, bias=False), nn.ReLU(), last)
        self.register_buffer("colour_mean", torch.tensor([123.675, 116.28, 103.53]).view(3, 1, 1), persistent=False)
        self.register_buffer("colour_std", torch.tensor([58.395, 57.12, 57.375]).view(3, 1, 1), persistent=False)

    def logits(self, image: Tensor, context: Tensor, motion: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each sample's logits (batch, samples, subpixels, rows, columns), and a summary of the picture."""
        pixels = (image.permute(0, 3, 1, 2).float() - self.colour_mean) / self.colour_std
        embedded = torch.cat([factor(context[:, i]) for i, factor in enumerate(self.factors)], dim=1)
        logits, summary = self.layers(pixels, embedded, masks)
        if self.lean is not None:
            lean = _LEAN_GAIN * self.lean(motion).float().unflatten(1, (1, *_LEAN_GRID))
            logits = logits + F.interpolate(lean, size=logits.shape[3:], mode="bilinear")[:, None]
        return logits, summary

    def mean(self, logits: Tensor) -> Tensor:
        return self._as_map(_over_samples(logits.sigmoid()))

    def forward(self, image: Tensor, context: Tensor, motion: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and variance over the samples."""
        logits, summary = self.logits(image, context, motion, masks)
        samples = logits.sigmoid()
        middle = _over_samples(samples)
        mean, variance = self._as_map(middle), self._as_map(_over_samples((samples - middle).square()))
        if self.doubt is not None:
            doubt = self.doubt(summary, mean.amax((1, 2)))[:, None, None]
            variance = (variance * doubt.square()).clamp(max=_MOST_VARIANCE)
        return mean, variance

    def _as_map(self, cells: Tensor) -> Tensor:
        return F.pixel_shuffle(cells[:, 0], self.layers.SUBPIXELS)[:, 0]
