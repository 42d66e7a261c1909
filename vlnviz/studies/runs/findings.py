"""What a request to the store comes with, and what it comes to. Neither needs torch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from vlnviz.storage.errors import InputError
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs.processes import Processes
from vlnviz.text.wording import listing

Say = Callable[[str], None]
Progress = Callable[[int, int, str], None]
"""Hears how many runs are done, of how many, and what has just happened."""


class Workers(NamedTuple):
    """Where runs are computed."""

    processes: int = 1  # on this machine, this one included; 0 chooses
    scheduler: str = ""
    device: str = "auto"  # each worker resolves it for itself
    started: Processes | None = None  # by a caller that knew early how many it wants


@dataclass
class Findings:
    runs: dict[Task, Run] = field(default_factory=dict)
    computed: set[Task] = field(default_factory=set)
    checked: list[str] = field(default_factory=list)  # the agents that were found to walk as before
    failures: dict[str, list[str]] = field(default_factory=dict)  # the runs that failed, by the reason

    def account(self, store: str = "earlier studies") -> str:
        computed = len(self.computed.intersection(self.runs))
        shipped = sum(run.is_shipped for run in self.runs.values())
        earlier = len(self.runs) - computed - shipped
        runs = f"Runs: {computed} computed, {earlier} from {store}, {shipped} shipped."
        if not self.checked:
            return runs
        return f"{runs} A check of {listing(dict.fromkeys(self.checked))} gave the same paths as before."

    def raise_failures(self) -> None:
        if self.failures:
            raise InputError(f"Some runs failed, and the others are kept. {next(iter(self.failures))}")
