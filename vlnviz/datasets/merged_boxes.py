"""DUET and HAMT keep REVERIE's boxes in one file, `BBoxes.json`, where its makers have one a viewpoint."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vlnviz.storage.cache import cache_dir, digest, stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path, read_json

_Place = Annotated[str, msgspec.Meta(pattern=r"\A[\w-]{1,100}_\w{1,100}\Z")]  # it becomes a file's name


def unpack_boxes(merged: Path) -> Path:
    """A folder in the cache that has them in the makers' form."""
    folder = cache_dir() / "boxes-1" / digest(stamp(merged))
    if not folder.is_dir():
        places = read_json(merged, dict[_Place, dict[str, Any]])
        with suppress(InputError), atomic_path(folder) as scratch:  # another process may finish first
            scratch.mkdir()
            for place, objects in places.items():
                (scratch / f"{place}.json").write_bytes(
                    msgspec.json.encode({place.rpartition("_")[2]: objects})
                )
        if not folder.is_dir():
            raise InputError(f"{folder}: cannot be written. Free some space, or set VLNVIZ_CACHE.")
    return folder
