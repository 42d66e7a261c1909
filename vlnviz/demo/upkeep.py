"""The demo's files are in the real formats, which have no checksums. A record beside them tells damage."""

from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from vlnviz.storage.cache import content_key, digest, stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes


def _checksum(files: Sequence[Path]) -> bytes:
    return content_key(digest(stamp(file)) for file in files).encode()


def are_whole(root: Path, name: str, files: Sequence[Path]) -> bool:
    """Whether they are as `keep_whole` left them. A process reads each once, unless it changes."""
    try:
        return (root / ".made" / name).read_bytes() == _checksum(files)
    except (OSError, InputError):
        return False


def keep_whole(root: Path, name: str, files: Sequence[Path], write: Callable[[], None]) -> None:
    """Calls `write` if any of `files` is missing or damaged: once, however many threads and processes ask."""
    if are_whole(root, name, files):
        return
    try:
        with FileLock(root / ".locks" / f"{name}.lock"):
            if not are_whole(root, name, files):
                write()
                write_bytes(root / ".made" / name, _checksum(files))
    except OSError as error:
        raise InputError(
            f"{root}: cannot be written ({error.strerror}). Free some space, or set VLNVIZ_CACHE."
        ) from error
