"""What joins several parts: serving, the demo and its report."""
