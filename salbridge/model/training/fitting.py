"""The training loop. All chance in a step comes from the seed and the step's number, so a run can resume exactly."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from salbridge.bridge.geometry import Floats
from salbridge.errors import InputError, SalbridgeError
from salbridge.model.network.salnet import ContextSalNet
from salbridge.model.settings import Training, dropout_masks, prediction_masks
from salbridge.model.training.checkpoints import Checkpoint, Score
from salbridge.model.training.examples import Indices
from salbridge.model.training.losses import weighted_loss
from salbridge.model.training.predictions import validate
from salbridge.model.training.store import Store
from salbridge.model.training.team import Team
from salbridge.pictures import Picture
from salbridge.progress import Progress

_UNKNOWN_SHARE = 0.1  # of factors and of head motion are hidden, so that "unknown" is learnt as well
_WARM_UP = 0.15


def _one_cycle(share_done: float) -> float:
    if share_done < _WARM_UP:
        return 0.52 - 0.48 * math.cos(math.pi * share_done / _WARM_UP)
    return 0.5 + 0.5 * math.cos(math.pi * (share_done - _WARM_UP) / (1 - _WARM_UP))


def _recoloured(rgb: Picture, changes: Floats) -> Picture:
    """`changes` are to saturation, contrast, brightness and each channel's tint."""
    saturation, contrast, grey = 1 + 1.5 * changes[0], 1 + changes[1], np.full((3, 3), 1 / 3)
    mixing = contrast * (grey + saturation * (np.eye(3) - grey))
    offsets = 115 * (1 - contrast) + 58 * (changes[2] + 0.3 * changes[3:])  # ImageNet's mean and deviation
    return cv2.transform(rgb, np.column_stack([mixing, offsets]))


class Fitting:
    def __init__(
        self, network: ContextSalNet, store: Store, training: Indices, plan: Training, seed: int, team: Team
    ) -> None:
        self._network, self._store, self._training, self._plan = network, store, training, plan
        self._seed, self._team = seed, team
        self._batch_size = min(plan.batch_size, len(training))
        if self._batch_size < 2 * team.size:
            raise InputError(f"A batch of {self._batch_size} frames is too small for {team.size} processes. Use fewer.")
        self._epoch_steps = len(training) // self._batch_size
        self._at_once = self._batch_size if team.device.type == "cuda" else plan.frames_at_once

        network.eval().to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._frozen = [module for stage in network.layers.stages()[: plan.frozen_stages] for module in stage]
        for module in self._frozen:
            module.requires_grad_(False)
        if plan.frozen_norms:  # they keep ImageNet's statistics, but still learn their scale and shift
            self._frozen.append(network.layers.encoder)
        learning = {name: value for name, value in network.named_parameters() if value.requires_grad}
        groups = [
            {"params": [value for name, value in learning.items() if name.startswith("layers.encoder.") == wanted]}
            for wanted in (True, False)
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=plan.weight_decay, fused=True)
        self._scaler = torch.GradScaler(team.device.type, enabled=team.precision == torch.float16)

    def run(self, validation: Indices, checkpoint_file: Path, progress: Progress) -> Score:
        """Leave the network at its best epoch, and return that epoch's score."""
        network, team, steps = self._network, self._team, self._plan.epochs * self._epoch_steps
        state = Checkpoint(checkpoint_file, network, self._optimiser, self._scaler)
        state.restore()
        masks = prediction_masks(network.shape, network.mask_channels, self._seed)
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._batch, state.step)
            while state.step < steps and not self._out_of_patience(state):
                batch, coming = coming.result(), reader.submit(self._batch, state.step + 1)
                self._learn(batch, state.step / steps)
                state.step += 1
                if state.step % self._epoch_steps == 0:
                    team.follow_leader(network.buffers())
                    score = validate(network, self._store, validation, masks, team, state.step // self._epoch_steps)
                    new, old = (getattr(each, self._plan.best_by) for each in (score, state.best))
                    if new is None or old is None or new > old:
                        state.best, state.best_weights = score, copy.deepcopy(network.state_dict())
                if team.leads:
                    state.save_if_due()
                progress("Training", state.step, steps)
        progress("Training", steps, steps)
        network.load_state_dict(state.best_weights)
        return state.best

    def _out_of_patience(self, state: Checkpoint) -> bool:
        return 0 < self._plan.patience <= state.step // self._epoch_steps - state.best.epoch

    def _batch(self, step: int) -> list[Tensor]:
        """This process's part of the step's batch, with its dropout masks."""
        (epoch, at), size, network = divmod(step, self._epoch_steps), self._batch_size, self._network
        indices = np.random.RandomState([self._seed, epoch]).permutation(self._training)[at * size : (at + 1) * size]
        rng = np.random.RandomState([self._seed, epoch, at])
        mirrored = (rng.random_sample(size) < 0.5) & self._store.may_mirror(indices)
        known = rng.random_sample((size, 3)) >= _UNKNOWN_SHARE
        masks = dropout_masks(network.mask_channels, network.shape.dropout, rng, size, 1)
        jitters = rng.uniform(-1, 1, (size, 6)) * self._plan.colour_jitter
        own = slice(self._team.rank, None, self._team.size)
        batch = self._store.batch(indices[own], mirrored[own])
        if self._plan.colour_jitter:
            batch.images[:] = list(map(_recoloured, batch.images, jitters[own]))
        batch = batch._replace(contexts=batch.contexts * known[own, :2], motions=batch.motions * known[own, 2:])
        return [torch.from_numpy(each) for each in (*batch, masks[own])]

    def _learn(self, batch: list[Tensor], share_done: float) -> None:
        plan = self._plan
        rates = plan.encoder_learning_rate, plan.learning_rate
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * (_one_cycle(share_done) if plan.schedule == "one_cycle" else 1.0)
        if not self._network.training:
            self._network.train()
            for module in self._frozen:
                module.eval()
        while True:
            try:
                loss = self._gradients(batch)
                break
            except torch.OutOfMemoryError:
                if self._at_once <= 2:
                    raise SalbridgeError("The GPU's memory is full. Free it, or pass --device cpu.") from None
                self._at_once = max(2, self._at_once // 2)
        self._team.add_up([loss, *(value.grad for value in self._network.parameters() if value.grad is not None)])
        if not loss.isfinite():
            raise SalbridgeError("Training diverged. Lower the learning rates in a copy of the preset.")
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def _gradients(self, batch: list[Tensor]) -> Tensor:
        """Accumulate them over as many passes as memory needs. Return this process's part of the loss."""
        self._optimiser.zero_grad()
        count, total = len(batch[0]), torch.zeros((), device=self._team.device)
        passes = min(math.ceil(count / self._at_once), count // 2)  # batch norm needs two frames
        for part in zip(*(each.to(self._team.device).tensor_split(passes) for each in batch), strict=True):
            images, contexts, motions, labels, fixations, masks = part
            with self._team.mixed_precision():
                logits, _ = self._network.logits(images, contexts, motions, masks)
            loss = weighted_loss(self._plan.loss, self._network.mean(logits), labels, fixations)
            loss = loss * len(images) / self._batch_size
            self._scaler.scale(loss).backward()
            total += loss.detach()
        return total
