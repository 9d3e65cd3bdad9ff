"""Pedestrians who act only on what they attend to (docs/pedestrians.md)."""

from salbridge.pedestrians.mind.attentive import Attentive
from salbridge.pedestrians.policy import Move, Pedestrian, Percept

__all__ = ["Attentive", "Move", "Pedestrian", "Percept"]
