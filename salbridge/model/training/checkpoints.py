"""All that training needs to go on after an interruption, in one safetensors file."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from salbridge.errors import InputError
from salbridge.outputs import replace_file

_LEAST_PAUSE_S = 10.0
_MOST_SHARE = 0.02  # of the time goes to saving


class Score(msgspec.Struct, frozen=True):
    """On the validation frames, after an epoch. None without any."""

    epoch: int
    nss: float | None = None
    auc: float | None = None


class _Position(msgspec.Struct):
    step: int
    best: Score
    scaler: dict[str, Any]


@dataclass
class Checkpoint:
    path: Path
    network: nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.GradScaler
    step: int = 0
    best: Score = field(default_factory=lambda: Score(0))
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    _due_s: float = field(default_factory=lambda: time.monotonic() + _LEAST_PAUSE_S)

    def restore(self) -> None:
        if not self.path.exists():
            return
        groups: dict[str, dict[str, Tensor]] = {"best": {}}
        try:
            with safe_open(self.path, "pt") as file:
                position = msgspec.json.decode(file.metadata()["position"], type=_Position)
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise InputError(f"{self.path} is damaged ({error}). Remove it, and training starts anew.") from None
        self.step, self.best, self.best_weights = position.step, position.best, groups.pop("best")
        self.network.load_state_dict(groups.pop("network"))
        parameters = [value for group in self.optimiser.param_groups for value in group["params"]]
        for index, moments in groups.items():  # fused Adam pairs elements by their place in memory
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = torch.empty_like(parameters[int(index)]).copy_(moments[name])
        state = {int(index): moments for index, moments in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        if position.scaler:
            self.scaler.load_state_dict(position.scaler)

    def save_if_due(self) -> None:
        if (start_s := time.monotonic()) < self._due_s:
            return
        groups = {"network": self.network.state_dict(), "best": self.best_weights}
        groups |= self.optimiser.state_dict()["state"]
        tensors = {f"{group}/{name}": value.contiguous() for group in groups for name, value in groups[group].items()}
        position = msgspec.json.encode(_Position(self.step, self.best, self.scaler.state_dict())).decode()
        replace_file(self.path, save(tensors, {"position": position}))
        self._due_s = time.monotonic() + max(_LEAST_PAUSE_S, (time.monotonic() - start_s) / _MOST_SHARE)
