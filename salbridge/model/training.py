"""Trains Context-SalNET on a dataset, and stores the model."""

import copy
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from salbridge.attention.maps import resize_map
from salbridge.attention.metrics import nss
from salbridge.errors import SalbridgeError
from salbridge.model import settings as s
from salbridge.model.card import model_card
from salbridge.model.examples import Prepared, prepare, split
from salbridge.model.inference import load_network
from salbridge.model.network import ContextSalNet, ew_mse
from salbridge.model.weights import pretrained_encoder, save_network
from salbridge.outputs import new_folder
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.layout import Example

_UNKNOWN_SHARE = 0.1  # of factors are hidden in training, so that "unknown" is learnt as well


def train(
    examples: list[Example],
    dataset: Path,
    out: Path,
    preset: s.Preset,
    *,
    seed: int = 0,
    encoder_weights: Path | None = None,
    progress: Progress = silent,
) -> s.ModelSettings:
    """Train on the `examples` of the folder `dataset`."""
    with new_folder(out) as folder:
        torch.manual_seed(seed)
        rng = np.random.RandomState(seed)
        network = ContextSalNet(preset.architecture, pretrained_encoder(preset.architecture, encoder_weights))
        training, validation = split(examples, preset.training.validation_share, rng)
        with tempfile.TemporaryFile(dir=folder) as scratch:
            data = prepare(examples, preset, scratch, progress)
            epoch, score = _fit(network, data, training, validation, preset.training, seed, progress)
            fov = data.fov
            del data  # Windows cannot delete a file while it is mapped
        origin = s.Origin(
            dataset=dataset.resolve().name,
            encoder_from_hub=encoder_weights is None,
            training_frames=len(training),
            validation_frames=len(validation),
            contexts=sorted({examples[index].context for index in training}, key=repr),
            synthetic=any(example.synthetic for example in examples),
            unseen_scene=any(example.unseen_scene for example in examples),
            epoch=epoch,
            validation_nss=score,
        )
        settings = s.ModelSettings(format=s.FORMAT, preset=preset, seed=seed, fov=fov, origin=origin)
        progress("Exporting to ONNX", 0, 1)
        save_network(network, folder)
        (folder / s.SETTINGS).write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
        (folder / "README.md").write_text(model_card(settings), encoding="utf-8")
        load_network(folder, settings)  # a model that cannot be served must not look finished
        progress("Exporting to ONNX", 1, 1)
    return settings


def _frozen_stages(encoder: nn.Module, count: int) -> list[nn.Module]:
    """The stem and the first `count` stages, whether timm lists stages as children or under `blocks`."""
    modules: list[nn.Module] = []
    for child in encoder.children():
        staged = isinstance(child, nn.Sequential) and all(isinstance(each, nn.Sequential) for each in child)
        modules += child.children() if staged else [child]
    stages = [index for index, module in enumerate(modules) if isinstance(module, nn.Sequential)]
    return modules[: stages[:count][-1] + 1] if stages[:count] else []


def _fit(
    network: ContextSalNet,
    data: Prepared,
    training: NDArray[np.intp],
    validation: NDArray[np.intp],
    plan: s.Training,
    seed: int,
    progress: Progress,
) -> tuple[int, float | None]:
    """Leave the network at its best epoch. Return that epoch and its validation NSS."""
    rng = np.random.RandomState(seed)
    with torch.no_grad():  # a value that training never sees must act as unknown, not as noise
        for factor, codes in zip(network.factors, data.contexts[training].T, strict=True):
            factor.get_parameter("weight")[np.setdiff1d([1, 2], codes).tolist()] = 0
    network.to(memory_format=torch.channels_last)
    frozen = _frozen_stages(network.encoder, plan.frozen_stages)
    for module in frozen:
        module.requires_grad_(False)
    encoder = [value for value in network.encoder.parameters() if value.requires_grad]
    rest = [value for name, value in network.named_parameters() if not name.startswith("encoder.")]
    optimiser = torch.optim.AdamW([{"params": encoder}, {"params": rest}], fused=True)
    batches = max(1, len(training) // plan.batch_size)
    steps = plan.epochs * batches
    rates = [plan.encoder_learning_rate, plan.learning_rate]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, max(steps, 10), pct_start=0.15)

    best: tuple[int, float | None, dict[str, torch.Tensor]] = (0, None, {})
    for epoch in range(1, plan.epochs + 1):
        network.train()
        for module in frozen:
            module.eval()
        for done, indices in enumerate(np.array_split(rng.permutation(training), batches), 1):
            images, contexts, labels = data.batch(indices, rng)
            contexts = contexts * (rng.random_sample(contexts.shape) >= _UNKNOWN_SHARE)
            masks = s.dropout_masks(network.shape, rng, len(indices), samples=1)
            mean, _ = network(*map(torch.from_numpy, (images, contexts, masks)))
            loss = ew_mse(mean, torch.from_numpy(labels))
            if not loss.isfinite():
                raise SalbridgeError("Training diverged. Lower the learning rates in a copy of the preset.")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            progress("Training", (epoch - 1) * batches + done, steps)
        score = _validate(network, data, validation, seed)
        if score is None or best[1] is None or score > best[1]:
            best = epoch, score, copy.deepcopy(network.state_dict())
    network.load_state_dict(best[2])
    return best[:2]


@torch.no_grad()
def _validate(network: ContextSalNet, data: Prepared, indices: NDArray[np.intp], seed: int) -> float | None:
    network.eval()
    shape, scores = network.shape, []
    masks = s.prediction_masks(shape, seed)
    for start in range(0, len(indices), 8):
        batch = indices[start : start + 8]
        images, contexts, _ = data.batch(batch)
        means, _ = network(*map(torch.from_numpy, (images, contexts, masks)))
        for mean, index in zip(means.numpy(), batch, strict=True):
            if len(data.fixations[index]):
                scores.append(nss(resize_map(mean, shape.width, shape.height), data.fixations[index]))
    return float(np.mean(scores)) if scores else None
