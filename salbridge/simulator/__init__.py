"""The built-in street, those who walk it, and replay."""
