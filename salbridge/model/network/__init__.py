"""Context-SalNET (Vozniak et al., WACV 2023) in PyTorch."""
