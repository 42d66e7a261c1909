"""Keys for what is remembered of a file."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError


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
