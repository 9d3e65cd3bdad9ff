"""The built-in steering policy."""
