"""The live preset's layers: a separable decoder, and a dropout head that is cheap to sample."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from salbridge.errors import InputError
from salbridge.model.settings import Architecture


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _separable(channels: int, kernel: int) -> nn.Sequential:
    spatial = nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels, bias=False)
    return nn.Sequential(spatial, *_pointwise(channels, channels))


class LightLayers(nn.Module):
    """Dropout acts only before the last layer, on whole channels.

    A mask can therefore be folded into that layer's weights, and everything before it runs once for all samples.
    """

    SUBPIXELS = 2  # the head predicts 2 x 2 pixels for each cell of the decoder's finest level
    position: Tensor

    def __init__(self, shape: Architecture, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        levels: Any = encoder.feature_info
        if (strides := levels.reduction()) != (wanted := [4, 8, 16, 32][-len(strides) :]):
            raise InputError(f"The encoder {shape.encoder} ends in the strides {strides}. Choose one with {wanted}.")
        *finest, fine, middle, coarse = levels.channels()
        width = shape.decoder_channels
        self.masked_channels = [shape.head_channels]
        self.summary_channels = fine + middle

        self.context = nn.Sequential(nn.Linear(2 * shape.context_channels, shape.context_channels), nn.ReLU())
        self.reduce = _pointwise(coarse, width)
        self.bottleneck = nn.Sequential(
            _pointwise(2 * width + shape.context_channels + 4, width),
            *(_separable(width, 5) for _ in range(shape.bottleneck_blocks)),
        )
        self.skips = nn.ModuleList([_pointwise(middle, width), _pointwise(fine, width)] if shape.skips else [])
        self.decoder = nn.ModuleList([_separable(width, 5), _separable(width, 5)])
        self.gains = nn.Linear(shape.context_channels, 3 * width)
        nn.init.zeros_(self.gains.bias)
        self.hidden = nn.Linear(width, shape.head_channels)
        self.output = nn.Linear(shape.head_channels, self.SUBPIXELS**2)
        self.detail = None
        if (detail := shape.detail_channels) and shape.skips:
            self.detail = nn.Sequential(
                _pointwise(finest[0], detail), _separable(detail, 3), nn.Conv2d(detail, 1, 1, bias=False)
            )

        y, x = torch.meshgrid(
            torch.linspace(-1, 1, shape.height // 32), torch.linspace(-1, 1, shape.width // 32), indexing="ij"
        )
        self.register_buffer("position", torch.stack([x, y, x * x, y * y])[None] * 2, persistent=False)

    def stages(self) -> list[list[nn.Module]]:
        """The encoder's stages, whether timm lists them as children or under `blocks`. The first has the stem."""
        stages: list[list[nn.Module]] = [[]]
        for child in self.encoder.children():
            staged = isinstance(child, nn.Sequential) and all(isinstance(each, nn.Sequential) for each in child)
            for module in child.children() if staged else [child]:
                stages[-1].append(module)
                if isinstance(module, nn.Sequential):
                    stages.append([])
        return stages[:-1]

    def forward(self, pixels: Tensor, embedded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        *finest, fine, middle, coarse = self.encoder(pixels)
        scene, task = self.reduce(coarse), self.context(embedded)
        overall = torch.cat([scene.mean((2, 3)), task], dim=1)[:, :, None, None]
        everywhere = torch.ones_like(scene[:, :1])
        features = self.bottleneck(torch.cat([scene, overall * everywhere, self.position * everywhere], 1))
        # Small objects reach the decoder through the skips, past the bottleneck, so context weights those too.
        gains = (2 * torch.sigmoid(self.gains(task)))[:, :, None, None].chunk(3, dim=1)
        for index, (level, block) in enumerate(zip((middle, fine), self.decoder, strict=True)):
            features = F.interpolate(features, scale_factor=2.0, mode="bilinear")
            features = block(features + self.skips[index](level) * gains[index] if self.skips else features)
        hidden = torch.relu(self.hidden.weight @ (features * gains[2]).flatten(2) + self.hidden.bias[:, None])

        with torch.autocast(pixels.device.type, enabled=False):  # 16 bits would draw steps into the map
            weights = (self.output.weight * masks[:, :, None]).flatten(1, 2)
            logits = (weights @ hidden.float()).unflatten(1, (-1, self.SUBPIXELS**2)) + self.output.bias[:, None]
        if self.detail is not None:
            logits = logits + F.pixel_unshuffle(self.detail(finest[0]), self.SUBPIXELS).flatten(2)[:, None]
        return logits.unflatten(3, features.shape[2:]), torch.cat([fine.mean((2, 3)), middle.mean((2, 3))], dim=1)
