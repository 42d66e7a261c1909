"""Lets whoever waits for rollouts follow them, however deep in other work they run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Watcher = Callable[[float], object]
"""Is told the share that is done, from 0 to 1."""

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda share: None)


def report(share: float) -> None:
    _watcher.get()(min(share, 1.0))


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    outer = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(outer)


def part(done: int, total: int, size: int = 1) -> AbstractContextManager[None]:
    """What is reported within it counts for `size` out of `total`, after the first `done`."""
    outer = _watcher.get()
    return watched(lambda share: outer((done + share * size) / total))
