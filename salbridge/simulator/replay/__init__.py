"""Replays: the recorded frames again, frames rendered anew, or poses for an engine to act out."""
