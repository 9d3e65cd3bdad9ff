"""Scores a model, or any other's maps, against a dataset."""
