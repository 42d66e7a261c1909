"""A user's named views. Their order is the user's tour. What is removed or replaced can be restored."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, conform, read_json, write_json

FORMAT_VERSION = 2  # version 1 lacks `page` and `removed`
MAX_NAME = 120
MOST_REMOVED = 20


class SavedView(msgspec.Struct, frozen=True):
    name: str
    link: str  # the part of the explorer's address after the question mark
    demo: bool = False  # of the demo houses, whichever data the explorer was started with
    page: str = "walkthrough"


class NameTakenError(InputError):
    pass


class _Removed(msgspec.Struct):
    view: SavedView
    place: int


class _Stored(msgspec.Struct):
    views: list[SavedView]
    removed: list[_Removed] = []  # the latest first
    version: int = FORMAT_VERSION

    def take_out(self, name: str) -> int | None:
        """Gives the place that the view had."""
        place = next((at for at, view in enumerate(self.views) if view.name == name), None)
        if place is not None:
            view = self.views.pop(place)
            others = [it for it in self.removed if it.view != view]
            self.removed = [_Removed(view, place), *others][:MOST_REMOVED]
        return place

    def put(self, view: SavedView, place: int) -> None:
        """A namesake gives up its place."""
        freed = self.take_out(view.name)
        self.views.insert(place if freed is None else freed, view)
        self.removed = [it for it in self.removed if it.view != view]


def _file() -> Path:
    return user_dir() / "views.json"


def _read() -> _Stored:
    if not _file().exists():
        return _Stored([])
    fields = read_json(_file(), dict[str, Any])
    check_version(_file(), fields.get("version"), FORMAT_VERSION)
    return conform(fields | {"version": FORMAT_VERSION}, _Stored, _file())


@contextmanager
def _editing() -> Iterator[_Stored]:
    """Under a lock, so that two tabs lose none of each other's views."""
    try:
        user_dir().mkdir(parents=True, exist_ok=True)
        with FileLock(user_dir() / "views.lock"):
            yield (stored := _read())
            write_json(_file(), stored)
    except OSError as error:
        raise InputError(f"{_file()}: cannot be written ({error.strerror}). Set VLNVIZ_HOME.") from error


def saved_views() -> list[SavedView]:
    return _read().views


def removed_views() -> list[SavedView]:
    """The latest first."""
    return [it.view for it in _read().removed]


def save_view(view: SavedView, replace: bool = False) -> None:
    """Saving the same view twice is saving it once."""
    if not 0 < len(view.name.strip()) <= MAX_NAME:
        raise InputError(f"Give the view a name of 1 to {MAX_NAME} characters.")
    with _editing() as stored:
        if not replace and any(other.name == view.name and other != view for other in stored.views):
            raise NameTakenError(f"Another view is already named “{view.name}”.")
        stored.put(view, len(stored.views))


def move_view(view: SavedView, places: int) -> None:
    with _editing() as stored:
        if view in (views := stored.views):
            at = views.index(view)
            views.insert(max(at + places, 0), views.pop(at))


def remove_view(view: SavedView) -> None:
    with _editing() as stored:
        if view in stored.views:
            stored.take_out(view.name)


def restore_view(view: SavedView) -> None:
    """To the place that it had. A view that has since taken its name is removed in turn."""
    with _editing() as stored:
        if found := next((it for it in stored.removed if it.view == view), None):
            stored.put(view, found.place)
