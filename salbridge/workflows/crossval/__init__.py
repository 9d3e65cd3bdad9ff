"""Leave one subject out, with ablations and baselines."""
