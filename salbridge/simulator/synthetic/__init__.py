"""The synthetic participant. Its habits are made up: they exercise the pipeline, and model nobody."""
