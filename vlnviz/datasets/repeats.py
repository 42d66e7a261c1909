"""What becomes of a result file that has several results of one episode."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.text.wording import listing

T = TypeVar("T")

REPEATS = ("first", "last")
"""Which to keep of an id's results, if they differ. Without a choice, the file is refused."""

_MOST_NAMED = 5  # ids in one message


class RepeatsDiffer(InputError):
    """A file has several results of an id, and nobody has said which to keep."""


def repeats_named(name: str) -> str:
    """One of `REPEATS`, or nothing."""
    if (name := name.strip().lower()) not in ("", *REPEATS):
        raise unknown_name("choice among repeats", name, REPEATS)
    return name


def one_of_each(
    results: Iterable[tuple[str, T]], file: Path, repeats: str, cause: str = ""
) -> tuple[dict[str, T], list[str]]:
    """A result for each id, with notes on the repeats. `cause` is a sentence on how they come to differ.

    Identical repeats count once: programs on several GPUs pad their last batch with them.
    """
    repeats, notes = repeats_named(repeats), []
    found: dict[str, T] = {}
    later: dict[str, list[T]] = {}
    for key, result in results:
        if found.setdefault(key, result) is not result:
            later.setdefault(key, []).append(result)
    differing = [key for key, its in later.items() if any(it != found[key] for it in its)]
    if differing and not repeats:
        raise RepeatsDiffer(
            f"{file}: has results that differ for {_some(differing)}.{cause} Keep one result for each "
            "instruction, or give `--repeats first` or `--repeats last`."
        )
    if repeats == "last":
        found.update({key: its[-1] for key, its in later.items()})
    if differing:
        notes.append(f"{file.name}: kept the {repeats} of the results that differ for {_some(differing)}.")
    if identical := sorted(later.keys() - differing):
        notes.append(f"{file.name}: identical repeats count once, for {_some(identical)}.")
    return found, notes


def _some(ids: Sequence[str]) -> str:
    named = [key[:80] for key in ids[:_MOST_NAMED]]
    return listing(named if len(ids) <= _MOST_NAMED else [*named, f"{len(ids) - _MOST_NAMED:,} more ids"])
