"""What result files and logs tell of a language model's steps: its prompt and its reply."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from vlnviz.storage.files import read_text

_PROMPT, _OUTPUT = (f"{'-' * 20} {name} {'-' * 20}\n" for name in ("Environment Prompts", "Output"))
_AFTER_A_CASE = re.compile(r"^(eval \d+ predictions|Current case  -)", re.MULTILINE)


class Exchange(NamedTuple):
    """A result has one for each viewpoint that it walks through, from its start."""

    prompt: str = ""
    reply: str = ""


COLUMNS = ("prompts", "replies")
"""Where a stored run keeps each field of its exchanges."""


def as_columns(episodes: Sequence[Sequence[Exchange]]) -> dict[str, list[list[Any]]]:
    """Each episode's exchanges, without the columns that would say nothing."""
    if not any(it.prompt or it.reply for listed in episodes for it in listed):
        return {}
    return {
        "prompts": [[it.prompt for it in listed] for listed in episodes],
        "replies": [[it.reply for it in listed] for listed in episodes],
    }


def exchanges_of_row(row: Mapping[str, Any]) -> list[Exchange]:
    """Those of one episode, from a row that has `as_columns`'s columns."""
    fields = zip_longest(*(row.get(name, ()) for name in COLUMNS))
    return [Exchange(prompt or "", reply or "") for prompt, reply in fields]


def _texts(given: Any) -> list[str]:
    """The texts of a field that holds one or a list. A reply saved as an object is written out again."""
    if not given:
        return []
    texts = [text or "" for text in (given if isinstance(given, list) else [given])]
    return [
        it.strip() if isinstance(it, str) else json.dumps(it, ensure_ascii=False, indent=1) for it in texts
    ]


def _of_navgpt(
    fields: Mapping[str, Any], path: Sequence[str], stands: Sequence[int]
) -> list[tuple[int, Exchange]]:
    """Each thought is followed by an observation, but one that names no valid viewpoint by no move.

    A move may pass several viewpoints: `stands` are the positions in `path` at which moves start and end.
    """
    thoughts, final = _texts(fields.get("llm_thought")), "\n".join(_texts(fields.get("llm_output")))
    told = ["\n".join(_texts(fields.get("action_plan"))), *_texts(fields.get("llm_observation"))]
    placed, at = [], 0
    for prompt, reply in zip_longest(told, [*thoughts, final], fillvalue=""):
        placed.append((stands[at], Exchange(prompt, reply)))
        named = reply.rpartition("Action Input")[2]
        if at + 1 < len(stands) and (len(thoughts) == len(stands) - 1 or path[stands[at + 1]] in named):
            at += 1
    return placed


def exchanges_in(fields: Mapping[str, Any], entries: Sequence[Sequence[str]]) -> list[Exchange]:
    """Of a result, given the viewpoints of each entry of its trajectory. Empty if it has none."""
    path: list[str] = []
    ends = []
    for entry in entries:
        for viewpoint in entry:
            if not path or viewpoint != path[-1]:
                path.append(viewpoint)
        ends.append(max(len(path) - 1, 0))
    if "llm_thought" in fields:
        placed = _of_navgpt(fields, path, sorted({0, *ends}))
    else:
        said = zip_longest(_texts(fields.get("prompts")), _texts(fields.get("reasoning")), fillvalue="")
        placed = [(ends[min(at, len(ends) - 1)], Exchange(*it)) for at, it in enumerate(said)]
    if not placed:
        return []
    found = [Exchange()] * len(path)
    for at, its in groupby(placed, lambda it: it[0]):
        prompts, replies = zip(*(exchange for _, exchange in its), strict=True)
        prompt, reply = ("\n\n".join(filter(None, texts)) for texts in (prompts, replies))
        found[at] = Exchange(prompt, reply)
    return found


def exchange_fields(exchanges: Sequence[Exchange]) -> dict[str, list[str]]:
    """What a result holds of its exchanges, as `exchanges_in` reads it."""
    if not exchanges:
        return {}
    return {"reasoning": [it.reply for it in exchanges], "prompts": [it.prompt for it in exchanges]}


def has_exchanges(fields: Mapping[str, Any]) -> bool:
    return not fields.keys().isdisjoint(("llm_thought", "reasoning", "prompts"))


def _words(instruction: str) -> str:
    return " ".join(instruction.split())


class Printed:
    """MapGPT saves no reasoning, but prints it. Its output names no episode, only the instruction."""

    def __init__(self, logs: Sequence[Path] = ()) -> None:
        self._runs: dict[str, list[Exchange]] = {}
        for log in logs:
            for block in read_text(log).replace("\r\n", "\n").split(_PROMPT)[1:]:
                prompt, _, reply = _AFTER_A_CASE.split(block)[0].partition(_OUTPUT)
                key = _words(prompt.removeprefix("Instruction:").partition("\nHistory:")[0])
                earlier = [] if "Action options (step 0)" in prompt else self._runs.get(key, [])
                self._runs[key] = [*earlier, Exchange(prompt.strip(), reply.strip())]

    def of(self, instruction: str, moves: int) -> list[Exchange]:
        """A run with another number of steps is not this one."""
        run = self._runs.get(_words(instruction), []) if self._runs else []
        return run if len(run) - moves in (0, 1) else []

    def notes(self, file: Path, walks: Iterable[tuple[str, int]]) -> list[str]:
        """Says if the logs leave some of these instructions, each with its count of moves, without a run."""
        matched = [bool(self.of(*walk)) for walk in walks] if self._runs else []
        if all(matched):
            return []
        return [
            f"{file.name}: its log matches {sum(matched):,} of {len(matched):,} episodes. Reasoning is "
            "taken from it only where a run has the same instruction, and a prompt for each move."
        ]
