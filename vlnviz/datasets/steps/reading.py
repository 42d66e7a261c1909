"""Finds the steps in a result, in vlnviz's form or in DUET's, and names what looks like steps and is not."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vlnviz.datasets.steps.recording import RecordedStep, Recording
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform
from vlnviz.text.wording import first_few
from vlnviz.world.route import STOP

MAX_STEPS = 10_000

_LIKE_STEPS = re.compile("attention|attn|prob|logit|step|detail", re.IGNORECASE)
_FORM = "docs/steps.md gives the form of each field."


def recording_in(
    fields: Mapping[str, Any], entries: Iterable[Sequence[str]], place: str
) -> tuple[Recording | None, set[str]]:
    """A result's steps, still unchecked, and the names of the fields that are left unread.

    `entries` are the viewpoints of each entry of its trajectory.
    """
    unread, steps, details = step_like_fields(fields), fields.get("steps"), fields.get("details")
    if isinstance(steps, list) and any(isinstance(it, dict) and "viewpoint" in it for it in steps):
        recording = _of_steps(fields, steps, place)
        others = _inner_fields("steps", steps, RecordedStep.__struct_fields__)
        return recording, (unread - {"steps"}) | others
    if isinstance(details, dict) and any(
        isinstance(it, dict) and "stop_prob" in it for it in details.values()
    ):
        others = _inner_fields("details", details.values(), ["stop_prob"])
        return _of_duet(details, entries, place), (unread - {"details"}) | others
    return None, unread


def step_like_fields(fields: Mapping[str, Any]) -> set[str]:
    """A count of steps is no record of them, so only lists and objects count."""
    return {
        name
        for name, value in fields.items()
        if isinstance(value, list | dict | np.ndarray) and len(value) and _LIKE_STEPS.search(name)
    }


def unread_notes(file: Path, names: Collection[str], remedy: str) -> list[str]:
    if not names:
        return []
    listed = first_few([f"`{name[:40]}`" for name in sorted(names)], 5)
    return [f"{file.name}: not read, though it may tell of steps: {listed}. {remedy}"]


def _inner_fields(outer: str, objects: Collection[Any], read: Collection[str]) -> set[str]:
    names = {name for it in objects if isinstance(it, dict) for name in it}
    return {f"{outer}.{name}" for name in names.difference(read)}


def _of_steps(fields: Mapping[str, Any], steps: Sequence[Any], place: str) -> Recording:
    if len(steps) > MAX_STEPS:
        raise InputError(f"{place}: has {len(steps):,} steps; the limit is {MAX_STEPS:,}.")
    read = [conform(it, RecordedStep, f"{place}, step {number}", _FORM) for number, it in enumerate(steps, 1)]
    without_steps = conform({**fields, "steps": []}, Recording, place, _FORM)
    return msgspec.structs.replace(without_steps, steps=tuple(read))


def _of_duet(details: Mapping[str, Any], entries: Iterable[Sequence[str]], place: str) -> Recording:
    """DUET decides where each of its routes ends, and its `--detailed_output` has the stop's odds there.

    It never chooses a place where it has stood, so a last route to one is its walk back after the stop.
    """
    start, *routes = filter(None, entries)
    stands = [start[-1], *(route[-1] for route in routes)]
    walk_back: Sequence[str] = ()
    if stands[-1] in stands[:-1]:
        walk_back, stands = routes.pop(), stands[:-1]
    jumps = [*(route if len(route) > 1 else () for route in routes), walk_back]
    steps = []
    for number, (here, choice, jump) in enumerate(zip(stands, [*stands[1:], STOP], jumps, strict=True), 1):
        told = details.get(here)
        odds = {STOP: told["stop_prob"]} if isinstance(told, dict) and "stop_prob" in told else None
        step = {"viewpoint": here, "probabilities": odds, "choice": choice, "jump": jump}
        steps.append(conform(step, RecordedStep, f"{place}, step {number}", _FORM))
    return Recording(tuple(steps))
