"""How long jobs report their progress."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with the name of the step, the work done, and the work in all."""


def silent(step: str, done: float, total: float) -> None:
    """Report nothing."""
