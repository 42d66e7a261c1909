"""Users' functions as settings: from text to text, or from a view's place and objects to what is hidden."""

import inspect
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from vlnviz.ablations.setting import Reading, Setting, Sight, ViewEdit, VisualSetting, WordSetting
from vlnviz.datasets.episode import MAX_CHARACTERS
from vlnviz.storage.errors import InputError
from vlnviz.storage.user_code import definition_of, fault_in
from vlnviz.world.views import RING, TURN, VIEWS

_DRAWS = "random"  # a parameter of this name is given a seeded `random.Random`


class Place(NamedTuple):
    """Of one of the 36 views."""

    scan: str
    viewpoint: str
    view: int
    heading: float  # from the agent's, turning right, from −π up to π
    elevation: float


class SeenObject(NamedTuple):
    """With its box in one view, in 640×480 pixels."""

    id: str
    name: str
    is_near: bool  # annotated, and within 3 m
    x: int
    y: int
    width: int
    height: int


def _rewrite(name: str, function: Callable[..., Any], draws: bool, read: Reading) -> str:
    if not read.ablation.strikes(read.episode):
        return read.text
    try:
        text = (
            function(read.text, random=read.ablation.draws(read.episode, name))
            if draws
            else function(read.text)
        )
    except Exception as error:
        raise fault_in(f"Setting {name}, episode {read.episode}", "it", error) from error
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        found = f"{len(text):,} characters" if isinstance(text, str) else f"a {type(text).__name__}"
        raise InputError(
            f"Setting {name}, episode {read.episode}: {definition_of(function)} returned {found}. "
            f"Return the new text, of at most {MAX_CHARACTERS:,} characters."
        )
    return text if text.strip() else read.mask  # no agent can read nothing


def _ids(answer: Any, objects: list[SeenObject]) -> set[str] | None:
    """Of the objects that a list holds, or names by name or id. None for anything else."""
    if isinstance(answer, str) or not isinstance(answer, Iterable):
        return None
    listed = list(answer)
    if not all(isinstance(it, str | SeenObject) for it in listed):
        return None
    return {it.id for it in objects if it in listed or it.id in listed or it.name in listed}


def _hide(name: str, function: Callable[..., Any], draws: bool, sight: Sight) -> ViewEdit:
    if not sight.ablation.strikes(sight.viewpoint):
        return ViewEdit()
    seen: list[list[SeenObject]] = [[] for _ in range(VIEWS)]
    for thing in sight.objects:
        for box in thing.boxes:
            is_near = thing.source == "foreground"
            seen[box.view].append(
                SeenObject(thing.id, thing.name, is_near, box.x, box.y, box.width, box.height)
            )
    who = f"house {sight.scan}, viewpoint {sight.viewpoint}"
    hidden: set[str] = set()
    blank: set[int] = set()
    more = {_DRAWS: sight.ablation.draws(sight.viewpoint, name)} if draws else {}
    for view, objects in enumerate(seen):
        turn = ((view - sight.facing + RING // 2) % RING - RING // 2) * TURN
        try:
            answer = function(
                Place(sight.scan, sight.viewpoint, view, turn, (view // RING - 1) * TURN), objects, **more
            )
            ids = set() if answer is None or isinstance(answer, bool | np.bool_) else _ids(answer, objects)
        except Exception as error:
            raise fault_in(who, "it", error) from error
        if ids is None:
            raise InputError(
                f"{who}: {definition_of(function)} returned a {type(answer).__name__}. Return True to "
                "blank the view, a list of its objects to hide them, or None."
            )
        hidden |= ids
        blank |= {view} if isinstance(answer, bool | np.bool_) and answer else set()
    return ViewEdit(frozenset(hidden), frozenset(blank))


def setting_of(function: Any, name: str, targets: tuple[str, ...]) -> Setting:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        parameters = {}  # type: ignore[assignment]
    needed = [key for key, it in parameters.items() if key != _DRAWS and it.default is it.empty]
    if len(needed) not in (1, 2):
        raise InputError(
            f"Setting {name}: is no function of `text`, nor of `place` and `objects`. Make it one."
        )
    draws = _DRAWS in parameters
    common: dict[str, Any] = {
        "name": name,
        "meaning": f"your setting {name}",
        "is_random": draws,
        "is_own": True,
        "targets": targets,
    }
    if len(needed) == 1:
        return WordSetting(edit=partial(_rewrite, name, function, draws), **common)
    edit = lru_cache(maxsize=2**14)(partial(_hide, name, function, draws))
    return VisualSetting(edit=edit, boxes=("foreground", "objects", "captions"), **common)
