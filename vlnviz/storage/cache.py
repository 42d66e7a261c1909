"""Where derived files and users' own files go, a memo on disk, and keys for what is remembered."""

import hashlib
import os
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


def cached(kind: str, key: str, shape: type[T], build: Callable[[], T]) -> T:
    """What `build` returns, from the cache if it is there and whole. `kind` ends in a format version."""
    path = cache_dir() / kind / f"{key}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=shape)
    value = build()
    write_bytes(path, msgspec.msgpack.encode(value))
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
