"""One fold's work. A task holds only paths and settings, so a local process and a Dask worker run it alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import filelock
import numpy as np

from salbridge.attention.head_motion import turn_features
from salbridge.attention.maps import Map
from salbridge.errors import InputError
from salbridge.model.settings import Device, Preset, prediction_masks
from salbridge.model.training.examples import Indices, split, usable_examples
from salbridge.model.training.fitting import Fitting
from salbridge.model.training.predictions import mean_maps
from salbridge.model.training.run import FRAMES, Start
from salbridge.model.training.store import Store
from salbridge.model.training.team import Team
from salbridge.progress import silent
from salbridge.recorder.dataset.layout import Example, read_dataset
from salbridge.workflows.crossval.baselines import BlindBaseline
from salbridge.workflows.crossval.methods import BASELINES, ablated
from salbridge.workflows.crossval.results import save_result
from salbridge.workflows.evaluation.scoring import Judge, grouped


@dataclass(frozen=True)
class Fold:
    participant: str
    folder: Path
    training: Indices
    validation: Indices
    test: Indices

    def result(self, method: str) -> Path:
        return self.folder / f"{method}.npz"


@dataclass(frozen=True)
class Experiment:
    dataset: Path
    out: Path
    preset: Preset
    start: Start
    device: Device = "auto"
    include_unseen: bool = False

    def folds(self, examples: list[Example]) -> list[Fold]:
        """Their folders are numbered, since a pseudonym need not be a file's name."""
        folds, share = [], self.preset.training.validation_share
        for number, (participant, test) in enumerate(grouped(each.participant for each in examples).items(), 1):
            parts = split(examples, np.setdiff1d(np.arange(len(examples)), test), share, self.start.seed)
            folds.append(Fold(participant, self.out / "folds" / f"{number:02d}", *parts, np.array(test)))
        return folds


@dataclass(frozen=True)
class Task:
    """The `methods` that share one fitted model, in one fold."""

    experiment: Experiment
    fold: Fold
    methods: tuple[str, ...]

    def __call__(self) -> None:
        experiment, fold = self.experiment, self.fold
        if not (fold.folder.is_dir() and experiment.dataset.is_dir()):
            raise InputError(
                f"A worker cannot see {experiment.dataset} and {experiment.out}. "
                "Put both on a file system that the cluster shares, under the same paths."
            )
        examples = usable_examples(read_dataset(experiment.dataset), experiment.include_unseen)
        store, judge = Store(experiment.out / FRAMES, examples, experiment.preset), Judge(examples)
        checkpoint = fold.folder / f"{self.methods[0]}.safetensors"
        with filelock.FileLock(fold.folder / f".{self.methods[0]}.lock"):  # a cluster may still run an abandoned task
            if todo := [method for method in self.methods if not fold.result(method).exists()]:
                fitted = self._baselines(store, todo) if todo[0] in BASELINES else self._model(store, todo, checkpoint)
                for method, maps in fitted:
                    frames = zip(fold.test.tolist(), maps, strict=True)
                    spanning = ((examples[index], store.framing(index).to_frame(each)) for index, each in frames)
                    save_result(fold.result(method), judge, spanning)
            checkpoint.unlink(missing_ok=True)

    def _baselines(self, store: Store, methods: list[str]) -> Iterable[tuple[str, Iterable[Map]]]:
        seen = np.union1d(self.fold.training, self.fold.validation)
        points = [store.points(index) for index in seen]
        frames = np.repeat(seen, list(map(len, points)))
        half, _ = split(store.examples, seen, 0.5, self.experiment.start.seed)
        motions = np.array([turn_features(example.head_turns) for example in store.examples])
        for method in methods:
            features = motions if method == "head_motion_only" else motions[:, :0]
            baseline = BlindBaseline(features[frames], np.concatenate(points), np.isin(frames, half))
            yield method, map(baseline.predict, features[self.fold.test])

    def _model(self, store: Store, methods: list[str], checkpoint: Path) -> Iterable[tuple[str, Iterable[Map]]]:
        start, fold, team = self.experiment.start, self.fold, Team.alone(self.experiment.device)
        preset = ablated(self.experiment.preset, self.methods[0])
        contexts = store.contexts = store.contexts * (self.methods[0] != "no_context")
        network = start.network(preset.architecture, contexts[fold.training])
        fitting = Fitting(network, store, fold.training, preset.training, start.seed, team)
        fitting.run(fold.validation, checkpoint, silent)
        sampled = prediction_masks(network.shape, network.mask_channels, start.seed)
        for method in methods:
            shuffled = method == "shuffled_context"
            store.contexts = np.random.RandomState(start.seed).permutation(contexts) if shuffled else contexts
            masks = np.ones_like(sampled[:, :1]) if method == "no_sampling" else sampled
            yield method, mean_maps(network, store, fold.test, masks, team)
