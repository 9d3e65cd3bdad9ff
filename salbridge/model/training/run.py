"""Trains Context-SalNET on a dataset, and stores the model."""

import hashlib
import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray

from salbridge import ledger
from salbridge.model import settings as s
from salbridge.model.inference import load_network
from salbridge.model.network.salnet import ContextSalNet
from salbridge.model.network.weights import pretrained_network, save_network, stored_network
from salbridge.model.training.card import model_card
from salbridge.model.training.checkpoints import Score
from salbridge.model.training.examples import Indices, require_inputs, split
from salbridge.model.training.fitting import Fitting
from salbridge.model.training.predictions import fit_doubt
from salbridge.model.training.store import Store
from salbridge.model.training.team import joined_team
from salbridge.model.training.workspace import claimed
from salbridge.outputs import new_folder, require_unused
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.layout import Dataset, Example

FRAMES, CHECKPOINT = "frames.bin", "checkpoint.safetensors"
_SEEDING = threading.Lock()  # torch has one generator, and a Dask worker runs folds on several threads

log = logging.getLogger("salbridge")


@dataclass(frozen=True)
class Start:
    """Where a network's first weights come from."""

    seed: int = 0
    encoder_weights: Path | None = None
    model: Path | None = None

    def network(self, shape: s.Architecture, contexts: NDArray[np.int64]) -> ContextSalNet:
        """`contexts` are the codes of the frames that it will learn from."""
        with _SEEDING:
            torch.manual_seed(self.seed)
            if self.model:
                return stored_network(self.model, shape)
            network = pretrained_network(shape, self.encoder_weights)
        with torch.no_grad():  # a value that training never sees must act as unknown, not as noise
            for factor, codes in zip(network.factors, contexts.T, strict=True):
                factor.get_parameter("weight")[np.setdiff1d([1, 2], codes).tolist()] = 0
        return network

    def job(self, dataset: Dataset, examples: list[Example], preset: s.Preset) -> dict[str, object]:
        """All that the result depends on."""
        file = self.model / s.WEIGHTS if self.model else None
        file = file or (self.encoder_weights / "model.safetensors" if self.encoder_weights else None)
        return {
            "dataset": [dataset.digest, len(examples)],
            "preset": preset,
            "seed": self.seed,
            "starting point": hashlib.sha256(file.read_bytes()).hexdigest() if file else None,
        }


def train(
    dataset: Dataset,
    examples: list[Example],
    out: Path,
    preset: s.Preset,
    start: Start,
    device: s.Device = "auto",
    progress: Progress = silent,
) -> s.ModelSettings | None:
    """Train on the dataset's `examples`. Under torchrun, all processes but the first return None."""
    require_unused(out)
    require_inputs(examples, preset.architecture)
    work = out.resolve().with_name(f"{out.resolve().name}.unfinished")
    training, validation = split(examples, np.arange(len(examples)), preset.training.validation_share, start.seed)
    store = Store(work / FRAMES, examples, preset)
    with joined_team(device) as team, ExitStack() as stack:
        network = start.network(preset.architecture, store.contexts[training])
        fitting = Fitting(network, store, training, preset.training, start.seed, team)
        if team.leads:
            stack.enter_context(_workspace(work, start.job(dataset, examples, preset)))
            store.fill(progress)
        team.wait_for_all()
        score = fitting.run(validation, work / CHECKPOINT, progress if team.leads else silent)
        if not team.leads:
            return None
        progress("Exporting to ONNX", 0, 1)
        masks = s.prediction_masks(network.shape, network.mask_channels, start.seed)
        fit_doubt(network, store, training, validation, masks, team)
        origin = _origin(dataset, examples, training, start, score)
        settings = s.ModelSettings(format=s.FORMAT, preset=preset, seed=start.seed, fov=store.fov, origin=origin)
        _save(network, settings, out)
        progress("Exporting to ONNX", 1, 1)
    return settings


@contextmanager
def _workspace(folder: Path, job: dict[str, object]) -> Iterator[None]:
    """It is removed on success, and on a failure that leaves no checkpoint to go on from."""
    keep = True
    try:
        with claimed(folder, job, "Repeat that run's command to finish it, remove the folder, or change --out."):
            if (folder / CHECKPOINT).exists():
                log.warning("Going on with the interrupted run in %s.", folder)
            try:
                yield
                keep = False
            except Exception:
                keep = (folder / CHECKPOINT).exists()
                raise
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)  # only now, as Windows cannot remove a lock that is held


def _origin(dataset: Dataset, examples: list[Example], training: Indices, start: Start, score: Score) -> s.Origin:
    earlier = [s.read_settings(start.model).origin] if start.model else []
    sources: list[Example | s.Origin] = [*examples, *earlier]
    contexts = {examples[index].context for index in training}.union(*(each.contexts for each in earlier))
    return s.Origin(
        dataset=dataset.folder.resolve().name,
        dataset_digest=dataset.digest,
        encoder_from_hub=earlier[0].encoder_from_hub if earlier else start.encoder_weights is None,
        started_from=start.model.resolve().name if start.model else None,
        training_frames=len(training),
        validation_frames=len(examples) - len(training),
        contexts=sorted(contexts, key=repr),
        synthetic=any(each.synthetic for each in sources),
        unseen_scene=any(each.unseen_scene for each in sources),
        epoch=score.epoch,
        validation_nss=score.nss,
        validation_auc=score.auc,
        trials=sorted({each.trial for each in examples if each.trial}.union(*(each.trials for each in earlier))),
    )


def _save(network: ContextSalNet, settings: s.ModelSettings, out: Path) -> None:
    ledger.enter(out)
    with new_folder(out) as folder:
        save_network(network, folder)
        (folder / s.SETTINGS).write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
        (folder / "README.md").write_text(model_card(settings), encoding="utf-8")
        load_network(folder, settings, "cpu")  # a model that cannot be served must not look finished
