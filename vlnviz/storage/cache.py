"""Where derived files and users' own files go, and a memo on disk keyed by content."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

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
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        else:
            content = part.encode(errors="backslashreplace") if isinstance(part, str) else part
            digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:24]


def cached(kind: str, key: str, shape: type[T], build: Callable[[], T]) -> T:
    """What `build` returns, from the cache if it is there and whole. `kind` ends in a format version."""
    path = cache_dir() / kind / f"{key}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=shape)
    value = build()
    write_bytes(path, msgspec.msgpack.encode(value))
    return value
