"""From a dataset to a model's folder."""
