"""Gaze analysis: what was looked at, and how good the data is."""
