"""Keeps two processes from making or replacing one agent's runs at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Data
from vlnviz.studies.runs.files import studies_dir


@contextmanager
def claimed(wanted: Iterable[tuple[str, Data]], say: Callable[[str], None]) -> Iterator[None]:
    """Locks each agent and split. All take them in one order, so that no two wait for each other."""
    with ExitStack() as held:
        for agent, fingerprint, split in sorted({(agent, it.fingerprint, it.label) for agent, it in wanted}):
            lock = FileLock(studies_dir() / ".locks" / content_key([agent, fingerprint]))
            try:
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    say(f"Another study is running {agent} on {split}. Waiting for it, to reuse its runs.")
                    held.enter_context(lock.acquire())
            except OSError as error:
                raise InputError(
                    f"{studies_dir()}: cannot be written ({error.strerror}). "
                    "Set VLNVIZ_HOME to another folder."
                ) from error
        yield
