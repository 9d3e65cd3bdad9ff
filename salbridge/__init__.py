"""A bridge between VR pedestrian simulators and Context-SalNET, a model of where pedestrians look."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from salbridge.bridge.client import Attention, Client
    from salbridge.bridge.messages import Area, Context, Crossing, Eye, Fov, Site, Thing
    from salbridge.bridge.tasks import Task
    from salbridge.errors import DeliveryError, InputError, PredictionError, SalbridgeError

__version__ = "0.1.0"
__all__ = [
    "Area",
    "Attention",
    "Client",
    "Context",
    "Crossing",
    "DeliveryError",
    "Eye",
    "Fov",
    "InputError",
    "PredictionError",
    "SalbridgeError",
    "Site",
    "Task",
    "Thing",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `salbridge --help` does not wait for numpy and ZeroMQ.
    if name in __all__:
        for home in ("errors", "bridge.messages", "bridge.tasks", "bridge.client"):
            if found := getattr(import_module(f"salbridge.{home}"), name, None):
                return found
    raise AttributeError(f"module 'salbridge' has no attribute {name!r}")
