"""A user's named views. Their order is the user's tour."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, conform, read_json, write_json

FORMAT_VERSION = 1
MAX_NAME = 120


class SavedView(msgspec.Struct, frozen=True):
    name: str
    link: str  # the part of the explorer's address after the question mark
    demo: bool = False  # of the demo houses, whichever data the explorer was started with


def _file() -> Path:
    return user_dir() / "views.json"


def saved_views() -> list[SavedView]:
    if not _file().exists():
        return []
    stored = read_json(_file(), dict[str, Any])
    check_version(_file(), stored.get("version"), FORMAT_VERSION)
    return conform(stored.get("views"), list[SavedView], _file())


@contextmanager
def _editing() -> Iterator[list[SavedView]]:
    """Under a lock, so that two tabs lose none of each other's views."""
    try:
        user_dir().mkdir(parents=True, exist_ok=True)
        with FileLock(user_dir() / "views.lock"):
            yield (views := saved_views())
            write_json(_file(), {"version": FORMAT_VERSION, "views": views})
    except OSError as error:
        raise InputError(f"{_file()}: cannot be written ({error.strerror}). Set VLNVIZ_HOME.") from error


def save_view(view: SavedView) -> None:
    if not 0 < len(view.name.strip()) <= MAX_NAME:
        raise InputError(f"Give the view a name of 1 to {MAX_NAME} characters.")
    with _editing() as views:
        if any(other.name == view.name for other in views):
            raise InputError(
                f"A view is already named “{view.name}”. Choose another name, or remove that one."
            )
        views.append(view)


def move_view(view: SavedView, places: int) -> None:
    with _editing() as views:
        if view in views:
            at = views.index(view)
            views.insert(max(at + places, 0), views.pop(at))


def remove_view(view: SavedView) -> None:
    with _editing() as views:
        if view in views:
            views.remove(view)
