"""What a language model was told and what it replied, as its result files and logs have it."""

import json
import re
from collections.abc import Mapping, Sequence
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


def _texts(given: Any) -> list[str]:
    """The texts of a field that holds one or a list. A reply saved as an object is written out again."""
    if not given:
        return []
    texts = [text or "" for text in (given if isinstance(given, list) else [given])]
    return [
        it.strip() if isinstance(it, str) else json.dumps(it, ensure_ascii=False, indent=1) for it in texts
    ]


def _of_navgpt(fields: Mapping[str, Any], path: Sequence[str]) -> list[tuple[int, Exchange]]:
    """Each thought is followed by an observation, but one that names no neighbour is followed by no move."""
    thoughts, final = _texts(fields.get("llm_thought")), "\n".join(_texts(fields.get("llm_output")))
    told = ["\n".join(_texts(fields.get("action_plan"))), *_texts(fields.get("llm_observation"))]
    placed, at = [], 0
    for prompt, reply in zip_longest(told, [*thoughts, final], fillvalue=""):
        placed.append((at, Exchange(prompt, reply)))
        named = reply.rpartition("Action Input")[2]
        if at + 1 < len(path) and (len(thoughts) == len(path) - 1 or path[at + 1] in named):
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
        placed = _of_navgpt(fields, path)
    else:
        said = zip_longest(_texts(fields.get("prompts")), _texts(fields.get("reasoning")), fillvalue="")
        placed = [(ends[min(at, len(ends) - 1)], Exchange(*it)) for at, it in enumerate(said)]
    if not placed:
        return []
    found = [Exchange()] * len(path)
    for at, its in groupby(placed, lambda it: it[0]):
        prompts, replies = zip(*(exchange for _, exchange in its), strict=True)
        found[at] = Exchange("\n\n".join(filter(None, prompts)), "\n\n".join(filter(None, replies)))
    return found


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
