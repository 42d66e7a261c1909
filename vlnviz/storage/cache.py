"""Where derived files and users' own files go, a memo on disk, and keys for what is remembered."""

import hashlib
import logging
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import platformdirs

from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes

T = TypeVar("T")

_CHECKOUT = Path(__file__).resolve().parents[2]


def cache_dir() -> Path:
    """The folder of derived files, which is always safe to delete."""
    if chosen := os.environ.get("VLNVIZ_CACHE"):
        return Path(chosen)
    in_checkout = (_CHECKOUT / "app.py").exists() and (_CHECKOUT / "cache").is_dir()
    return _CHECKOUT / "cache" if in_checkout else platformdirs.user_cache_path("vlnviz")


def user_dir() -> Path:
    """The folder of what users make: studies, uploaded runs, annotations."""
    return Path(os.environ.get("VLNVIZ_HOME") or platformdirs.user_data_path("vlnviz"))


def content_key(parts: Iterable[Path | str | bytes]) -> str:
    """A short digest of texts, bytes and the contents of files."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        else:
            content = part.encode(errors="backslashreplace") if isinstance(part, str) else part
            whole.update(hashlib.sha256(content).digest())
    return whole.hexdigest()[:24]


def sealed(key: str, content: bytes) -> bytes:
    """`content` behind a checksum. Damaged bytes often still parse, and would pass for data."""
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4) + content


def unsealed(key: str, stored: bytes) -> bytes | None:
    """What was sealed under `key`, or None if it has changed since."""
    return content if sealed(key, content := stored[4:]) == stored else None


@lru_cache(maxsize=16)
def warn_unwritten(folder: Path) -> None:
    """Once for each folder: work goes on without the cache, but is slow again the next time."""
    logging.getLogger(__name__).warning(
        "Warning: %s cannot be written, so this work is not kept. Free some space, or set VLNVIZ_CACHE.",
        folder,
    )


def cached(kind: str, key: str, shape: type[T], build: Callable[[], T]) -> T:
    """What `build` returns, from the cache if it is there and whole. `kind` ends in a format version."""
    path = cache_dir() / kind / f"{key}.sealed.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        if content := unsealed(key, path.read_bytes()):
            return msgspec.msgpack.decode(content, type=shape)
    value = build()
    try:
        write_bytes(path, sealed(key, msgspec.msgpack.encode(value)))
    except InputError:
        # Windows cannot replace a file that is being read: another process has just made this entry.
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises in a folder that is not ours)
            warn_unwritten(cache_dir())
    return value


class Stamp(NamedTuple):
    """A file as it is now, so that whatever is remembered by it lapses when the file changes."""

    path: Path
    size: int
    changed: int


def stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=2**16)
def digest(file: Stamp) -> str:
    try:
        return content_key([file.path])
    except OSError as error:
        raise InputError(f"{file.path}: cannot be read ({error.strerror}). Check the path.") from error
