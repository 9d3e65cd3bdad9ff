"""Code in a process of its own, so that its stalls and crashes stay there."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def follow_parent() -> None:
    """Call it first in a child. Ctrl-C is left to the parent, and the child ends with it, however busy it is."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(serve: Callable[..., None], pipe: Connection, *arguments: object) -> None:
    follow_parent()
    with suppress(EOFError, OSError):  # the parent is gone
        serve(pipe, *arguments)


class Child(Generic[Question, Answer]):
    """Runs `serve(pipe, *arguments)`, which sends one answer when it is ready, and then one for each question."""

    def __init__(self, serve: Callable[..., None], *arguments: object) -> None:
        spawner = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawner.Pipe()
        self._process = spawner.Process(target=_run, args=(serve, theirs, *arguments), daemon=True)
        self._process.start()
        theirs.close()

    def answer(self, seconds: float) -> Answer | None:
        """None: it has stalled or crashed, and must be closed."""
        with suppress(EOFError, OSError):
            if self._pipe.poll(seconds):
                answer: Answer = self._pipe.recv()
                return answer
        return None

    def ask(self, question: Question, seconds: float) -> Answer | None:
        with suppress(OSError):  # the wait will tell
            self._pipe.send(question)
        return self.answer(seconds)

    def kill(self) -> None:
        """From any thread. It ends a wait."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()
