"""The built-in street, its synthetic participant, and replay."""
