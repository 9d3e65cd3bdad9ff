"""Pure functions from gaze to attention: fixations, ground-truth maps, overlays and metrics."""
