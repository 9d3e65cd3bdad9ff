"""The paper's layers: VGG's five blocks and a sixth, and a decoder that mirrors them (docs/model.md)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from salbridge.errors import InputError
from salbridge.model.settings import Architecture


def _block(inputs: int, outputs: int, convolutions: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for index in range(convolutions):
        convolution = nn.Conv2d(outputs if index else inputs, outputs, 3, padding=1)
        nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")  # torch's default fades over 19 layers
        layers += [convolution, nn.ReLU()]
    return nn.Sequential(*layers)


def _vgg_blocks(encoder: nn.Module, name: str) -> list[list[nn.Module]]:
    """Each without the pooling that ends it."""
    blocks: list[list[nn.Module]] = [[]]
    for layer in encoder.children():
        if isinstance(layer, nn.MaxPool2d):
            blocks.append([])
        else:
            blocks[-1].append(layer)
    if len(blocks) != 6 or blocks[-1]:
        raise InputError(f"The mirrored layout needs one of timm's VGG encoders, and {name} is not one.")
    return blocks[:5]


def _pool(features: Tensor) -> Tensor:
    return F.max_pool2d(features, 2, ceil_mode=True)


class MirroredLayers(nn.Module):
    """All before the first dropout runs once. From there on, the samples lie side by side in the batch."""

    SUBPIXELS = 1

    def __init__(self, shape: Architecture, encoder: nn.Module) -> None:
        super().__init__()
        self._with_skips = shape.skips
        blocks = _vgg_blocks(encoder, shape.encoder)
        convolutions = [[layer for layer in block if isinstance(layer, nn.Conv2d)] for block in blocks]
        widths, depths = [block[-1].out_channels for block in convolutions], [len(block) for block in convolutions]
        widths, depths = [*widths, widths[-1]], [*depths, depths[-1]]
        task = shape.context_channels
        self.masked_channels = [widths[3], widths[5], task, widths[5], widths[4], widths[3]]
        self.summary_channels = widths[3]

        self.encoder = nn.ModuleList(nn.Sequential(*block) for block in blocks)
        self.sixth = _block(widths[4], widths[5], depths[5])
        self.context = nn.Sequential(nn.Linear(2 * task, task), nn.ReLU())
        self.context_norm = nn.BatchNorm1d(task)
        inputs = [widths[5] + task, *widths[:0:-1]]
        self.decoder = nn.ModuleList(map(_block, inputs, widths[::-1], depths[::-1]))
        self.output = nn.Conv2d(widths[0], 1, 1)

    def stages(self) -> list[list[nn.Module]]:
        return [[block] for block in self.encoder]

    def forward(self, pixels: Tensor, embedded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        batch, samples = pixels.shape[0], masks.shape[1]
        kept = torch.split(masks.expand(batch, -1, -1).flatten(0, 1)[:, :, None, None], self.masked_channels, dim=1)

        def for_each_sample(values: Tensor) -> Tensor:
            return values[:, None].expand(-1, samples, *values.shape[1:]).flatten(0, 1)

        features = pixels
        for block in self.encoder[:4]:
            features = _pool(block(features))
        summary = features.mean((2, 3))
        fifth = _pool(self.encoder[4](for_each_sample(features) * kept[0]))
        sixth = self.sixth(fifth) * kept[1]
        task = self.context_norm(for_each_sample(self.context(embedded)) * kept[2].flatten(1))

        features = F.interpolate(_pool(sixth), size=fifth.shape[2:])
        features = features + fifth if self._with_skips else features
        features = torch.cat([features, task[:, :, None, None] * torch.ones_like(features[:, :1])], dim=1)
        features = self.decoder[0](features) * kept[3]
        features = features + sixth if self._with_skips else features
        for index, block in enumerate(self.decoder[1:]):
            features = block(F.interpolate(features, scale_factor=2.0))
            features = features * kept[4 + index] if index < 2 else features
        with torch.autocast(pixels.device.type, enabled=False):  # 16 bits would draw steps into the map
            return self.output(features.float()).unflatten(0, (batch, samples)), summary
