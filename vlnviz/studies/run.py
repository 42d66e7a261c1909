"""A run: one agent on one split or sample under one ablation, with a row of scores for each episode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.outcomes import Outcome
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, Provenance, run_label
from vlnviz.studies.rows import EDITED, TALLY, outcome_in, success_in
from vlnviz.studies.runs.files import SHIPPED, read_header, read_rows
from vlnviz.studies.runs.step_files import read_steps


class Task(NamedTuple):
    """A run that is wanted."""

    agent: AgentSpec
    data: Data
    condition: Condition = Condition()
    seed: int = 0

    @property
    def label(self) -> str:
        return run_label(self.agent.name, self.data, self.condition, self.seed)


@dataclass(frozen=True)
class Run:
    about: Provenance
    file: Path
    metrics: tuple[str, ...]  # the first is the measure of success
    key: str  # of its rows in the file
    only: tuple[str, ...] = ()  # the episodes that count, if not all in the file
    outdated: str = ""  # why it is no longer current, as a clause
    is_unchecked: bool = False  # nothing speaks against it, but only running its agent could confirm it
    find_edited: Callable[[], Sequence[str] | None] | None = field(default=None, compare=False)

    @property
    def is_shipped(self) -> bool:
        return self.file.parent == SHIPPED

    @property
    def has_paths(self) -> bool:
        return not self.is_shipped

    def rows(self) -> pa.Table:
        """Its scores, sorted by episode id."""
        rows = read_rows(self.file, self.key)
        return rows.filter(pc.is_in(rows["episode"], pa.array(self.only))) if self.only else rows

    @property
    def damage(self) -> str:
        """Why its rows cannot be read, or nothing."""
        try:
            self.rows()
        except InputError as error:
            return str(error)
        return ""

    @property
    def tallies(self) -> list[str]:
        return [name.removeprefix(TALLY) for name in self.rows().column_names if name.startswith(TALLY)]

    def edited(self) -> pa.Array | None:
        """The ids of the episodes that its setting changed, or None if that cannot be known."""
        rows = self.rows()
        if EDITED in rows.column_names:
            return rows["episode"].filter(rows[EDITED]).combine_chunks()
        found = self.find_edited() if self.find_edited else None
        return None if found is None else pa.array(found, pa.string())

    def successes(self) -> dict[str, bool | None]:
        """Whether each episode succeeds, by id, or None where its positions leave that open.

        A numeric setting has only the instructions with a number.
        """
        rows = self.rows()
        ends = zip(rows["episode"].to_pylist(), *success_in(rows).tolist(), strict=True)
        return {key: surely if surely == possibly else None for key, surely, possibly in ends}

    def episode(self, episode_id: str) -> Outcome | None:
        """What came of an episode, or None if the run has no such one, or is shipped and keeps no walks."""
        if not self.has_paths:
            return None
        return outcome_in(self.rows(), episode_id, partial(read_steps, read_header(self.file).steps))

    def within(self, sample: Data) -> "Run":
        """The part of this run that lies in a sample of its episodes."""
        if sample == self.about.data:
            return self
        notes = (*sample.notes, *(note for note in self.about.notes if note not in self.about.data.notes))
        about = msgspec.structs.replace(self.about, data=sample, notes=notes)
        return replace(self, about=about, only=tuple(key for _, key in sample.sample))
