"""Context-SalNET, its training, and the online predictor."""
