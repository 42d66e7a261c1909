"""Where a study gets an agent's runs: from rollouts, from an outside command, or from stored result files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.store import Run, all_runs, damaged, save_run, studies_dir

Say = Callable[[str], None]


class Source(ABC):
    """Something that can produce an agent's runs. A study asks it what it can do, and never what it is."""

    name: str

    def is_portable(self, runner: Runner, about: Provenance) -> bool:
        """Whether a worker may produce this run beside others. If not, it is made here, in its turn."""
        return False

    def most_calls(self, runner: Runner, about: Provenance) -> int:
        """What the run may cost, if the agent is costly."""
        return 0

    def splits(self, runner: Runner, asked: Sequence[Data]) -> Sequence[Data]:
        """Those of a study's splits or samples on which it has a column. Raises if it can have none."""
        return asked

    @abstractmethod
    def obstacle(self, runner: Runner, data: Data, condition: Condition) -> str:
        """Why it cannot fill a row, or nothing."""

    @abstractmethod
    def describe(self, runner: Runner, data: Data, condition: Condition, seeds: int) -> list[Provenance]:
        """The runs of one cell."""

    def finished(self, keys: Collection[str], fresh: bool, warn: Say) -> list[Run]:
        """Those of its runs that need not be produced."""
        return [] if fresh else [run for run in all_runs(warn) if run.about.key in keys]

    @abstractmethod
    def produce(self, runner: Runner, about: Provenance, say: Say) -> tuple[Provenance, pa.Table]: ...

    def keep(self, about: Provenance, rows: pa.Table) -> Run:
        return save_run(studies_dir(), about, rows)


class Task(NamedTuple):
    source: Source
    about: Provenance


@dataclass(eq=False)
class ResultFiles(Source):
    """An imported agent. Its runs of a whole split serve any sample of it."""

    name: str
    runs: list[Run]

    def splits(self, runner: Runner, asked: Sequence[Data]) -> Sequence[Data]:
        held = list(dict.fromkeys(run.about.data for run in self.runs))
        fitting = [data for data in asked if any(data.is_within(it) for it in held)]
        if not (fitting := fitting or [it for it in held if any(it.is_within(data) for data in asked)]):
            raise InputError(f"Its result files are of {', '.join(it.label for it in held)} alone.")
        self.runs += [run.within(data) for data in fitting if data not in held for run in self._around(data)]
        return fitting

    def _around(self, data: Data) -> list[Run]:
        return [run for run in self.runs if data.is_within(run.about.data)]

    def _cell(self, data: Data, condition: Condition) -> list[Provenance]:
        abouts = (run.about for run in self.runs)
        by_seed = {it.seed: it for it in abouts if (it.data, it.condition) == (data, condition)}
        return [by_seed[seed] for seed in sorted(by_seed)]

    def obstacle(self, runner: Runner, data: Data, condition: Condition) -> str:
        return (
            "" if self._cell(data, condition) else "No result file is stored. See `vlnviz score --save-as`."
        )

    def describe(self, runner: Runner, data: Data, condition: Condition, seeds: int) -> list[Provenance]:
        return self._cell(data, condition)[:seeds]

    def finished(self, keys: Collection[str], fresh: bool, warn: Say) -> list[Run]:
        return [run for run in self.runs if run.about.key in keys]

    def produce(self, runner: Runner, about: Provenance, say: Say) -> tuple[Provenance, pa.Table]:
        """Is asked only for a run that cannot be read."""
        raise damaged(next(run.file for run in self.runs if run.about == about))
