"""The processes that train one model, and their devices. There is one unless torchrun started several."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

from salbridge.model.network.devices import chosen_device
from salbridge.model.settings import Device

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def alone(cls, wanted: Device) -> "Team":
        return cls(chosen_device(wanted))

    @property
    def leads(self) -> bool:
        """The leader alone writes files."""
        return self.rank == 0

    @property
    def precision(self) -> torch.dtype:
        if self.device.type != "cuda":
            return torch.float32
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16

    def mixed_precision(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32)

    def add_up(self, tensors: list[Tensor]) -> None:
        """Replace each tensor with its sum over the team."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def follow_leader(self, tensors: Iterable[Tensor]) -> None:
        if self.size > 1:
            for tensor in tensors:
                distributed.broadcast(tensor, 0)

    def wait_for_all(self) -> None:
        self.gather([self.rank])

    def gather(self, own: list[T]) -> list[T]:
        """Everyone's items, in the order of the ranks."""
        lists = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(lists, own)
        return [item for items in lists for item in items]


@contextmanager
def joined_team(wanted: Device) -> Iterator[Team]:
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Team.alone(wanted)
        return
    device = chosen_device(wanted, int(os.environ["LOCAL_RANK"]))
    backend = "nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(hours=12))  # all wait while the leader reads the dataset
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
