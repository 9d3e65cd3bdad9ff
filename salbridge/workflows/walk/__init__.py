"""Closed-loop episodes in batches: `walk` and `gaps`."""
