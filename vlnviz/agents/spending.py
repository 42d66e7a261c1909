"""What costly agents may spend, what they have spent, and the answers that were paid for.

Nothing may be spent unless `allowed` says so, and so no page, search or check can spend by accident.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, write_bytes

T = TypeVar("T")

FORMAT_VERSION = 1
CONCURRENCY = 4


class OverBudget(InputError):
    """The job needs calls that nobody has allowed. All that was finished is kept."""

    def __init__(self, agent: str = "", calls: int = 0) -> None:
        super().__init__(agent, calls)
        self.agent, self.calls = agent, calls  # the most that the rest of the job may take

    def __str__(self) -> str:
        return f"{self.agent} is costly, and this may take up to {self.calls:,} more calls."


class ServerFault(InputError):
    """No fault of the agent's navigation, and so never scored."""


@dataclass
class Allowance:
    most_calls: int = 0
    concurrency: int = CONCURRENCY  # episodes at once
    calls: int = 0
    reused: int = 0  # calls that an earlier answer saved
    tokens_in: int = 0
    tokens_out: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def count(self, **more: int) -> None:
        """Adds to the counts, or refuses calls beyond the most."""
        with self._lock:
            if self.calls + more.get("calls", 0) > self.most_calls:
                raise OverBudget
            for name, added in more.items():
                setattr(self, name, getattr(self, name) + added)

    def account(self) -> str:
        tokens = f" Tokens: {self.tokens_in:,} sent and {self.tokens_out:,} received." * bool(self.tokens_in)
        return f"Calls: {self.calls:,} made, and {self.reused:,} answered from earlier ones.{tokens}"


_allowance: ContextVar[Allowance] = ContextVar("allowance")


def allowance() -> Allowance:
    return _allowance.get(None) or Allowance()


def is_allowed() -> bool:
    """Whether somebody has set an allowance, be it of no calls."""
    return _allowance.get(None) is not None


@contextmanager
def allowed(granted: Allowance) -> Iterator[Allowance]:
    outer = _allowance.set(granted)
    try:
        yield granted
    finally:
        _allowance.reset(outer)


def priced_together(jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Does each job. Where the allowance ends, the error says what all that are left may cost."""
    done, unpaid = [], []
    for job in jobs:
        try:
            done.append(job())
        except OverBudget as needed:
            unpaid.append(needed)
    if unpaid:
        raise OverBudget(unpaid[0].agent, sum(needed.calls for needed in unpaid))
    return done


def _file(key: str) -> Path:
    """Among the user's own files, since the cache must be safe to delete."""
    return user_dir() / "answers" / key[:2] / f"{key}.msgpack"


def recall(key: str, shape: type[T]) -> T | None:
    with suppress(OSError, msgspec.DecodeError):
        version, answer = msgspec.msgpack.decode(_file(key).read_bytes(), type=tuple[int, Any])
        check_version(_file(key), version, FORMAT_VERSION)
        return msgspec.convert(answer, shape)
    return None


def keep(key: str, answer: object) -> None:
    write_bytes(_file(key), msgspec.msgpack.encode((FORMAT_VERSION, answer)))
