"""Lets whoever waits for rollouts follow them, however deep in other work they run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from vlnviz.agents.spending import priced_together

T = TypeVar("T")
Item = TypeVar("Item")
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


@contextmanager
def in_parts() -> Iterator[Callable[[int, int], None]]:
    """For work that learns how many parts it has. It is told how many are done, and of how many."""
    outer, done, total = _watcher.get(), 0, 1

    def count(now_done: int, now_total: int) -> None:
        nonlocal done, total
        done, total = now_done, max(now_total, 1)

    with watched(lambda share: outer(min((done + share) / total, 1.0))):
        yield count


def in_turn(work: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    """Each item gets a like share of the bar, and a costly agent is asked for the price of all."""

    def one(done: int) -> T:
        with part(done, len(items)):
            return work(items[done])

    return priced_together(partial(one, done) for done in range(len(items)))
