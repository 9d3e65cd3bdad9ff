"""Runs a network over stored frames, without learning."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from salbridge.attention.maps import Map, resize_map
from salbridge.attention.metrics import Scorer
from salbridge.model.network.salnet import ContextSalNet
from salbridge.model.training.checkpoints import Score
from salbridge.model.training.examples import Indices
from salbridge.model.training.store import Store
from salbridge.model.training.team import Team

_DOUBT_FRAMES = 500


@torch.no_grad()
def _passes(
    network: ContextSalNet, store: Store, indices: Indices, masks: NDArray[np.float32], team: Team
) -> Iterator[tuple[Tensor, Tensor]]:
    network.eval()
    at_once = 8 if network.shape.layout == "light" else max(1, 8 // masks.shape[1])
    for start in range(0, len(indices), at_once):
        inputs = (*store.batch(indices[start : start + at_once])[:3], masks)
        with team.mixed_precision():
            logits, summary = network.logits(*(torch.from_numpy(each).to(team.device) for each in inputs))
        yield network.mean(logits), summary.float()


def mean_maps(
    network: ContextSalNet, store: Store, indices: Indices, masks: NDArray[np.float32], team: Team
) -> Iterator[Map]:
    """Of the model's view, for each frame in turn."""
    for means, _ in _passes(network, store, indices, masks, team):
        yield from means.cpu().numpy()


def validate(
    network: ContextSalNet, store: Store, indices: Indices, masks: NDArray[np.float32], team: Team, epoch: int
) -> Score:
    size, own, scores = (network.shape.width, network.shape.height), indices[team.rank :: team.size], []
    for index, mean in zip(own.tolist(), mean_maps(network, store, own, masks, team), strict=True):
        if len(points := store.points(index)):
            scorer = Scorer(resize_map(mean, *size), points * size)
            scores.append((scorer.nss(), scorer.auc()))
    scores = team.gather(scores)
    return Score(epoch, *np.mean(scores, axis=0).tolist()) if scores else Score(epoch)


def fit_doubt(
    network: ContextSalNet, store: Store, training: Indices, validation: Indices, masks: NDArray[np.float32], team: Team
) -> None:
    def summaries_and_peaks(indices: Indices) -> list[Tensor]:
        passes = _passes(network, store, indices[:: len(indices) // _DOUBT_FRAMES + 1], masks, team)
        found = [(summary, mean.amax((1, 2))) for mean, summary in passes]
        return [torch.cat(parts).cpu() for parts in zip(*found, strict=True)]

    if network.doubt is not None:
        seen = summaries_and_peaks(training)
        network.doubt.fit(seen[0], *(summaries_and_peaks(validation) if len(validation) else seen))
