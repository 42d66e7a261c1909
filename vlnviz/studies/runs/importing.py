"""Stores users' result files as runs. A set of files is stored, or replaced, whole or not at all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import msgspec
import pyarrow as pa

from vlnviz.agents.registry import list_agents
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes
from vlnviz.studies.provenance import Condition, Data, Place, Provenance
from vlnviz.studies.rows import metrics_among, outcome_rows, walk_alike, without_recordings
from vlnviz.studies.run import Run
from vlnviz.studies.runs import fingerprints, forgetting, step_files
from vlnviz.studies.runs.files import PENDING, imported_dir, read_header, write_runs
from vlnviz.studies.runs.versions import newest_version
from vlnviz.studies.scoring import Scored
from vlnviz.text.pieces import place_tokens
from vlnviz.text.wording import first_few

MAX_NAME = 60


class NameInUse(InputError):
    """The name is that of an agent which vlnviz can run."""


class AlreadyStored(InputError):
    """An import would replace these runs, and was not told to."""

    runs: Sequence[Run] = ()


@dataclass
class Change:
    """What an import came to."""

    runs: list[Run] = field(default_factory=list)  # those that were asked for, new or not
    added: list[Path] = field(default_factory=list)  # the files of the new ones
    outdated: list[Run] = field(default_factory=list)  # the agent's other runs, if it is now another

    @property
    def notes(self) -> list[str]:
        """What became of the runs that the set did not replace."""
        if not self.outdated:
            return []
        agent, count = self.outdated[0].about.agent, len(self.outdated)
        return [
            f"Vanilla's paths are not those that were stored, so {agent} is taken to be another version. "
            f"Its other runs ({count}) are kept, and no longer stand beside these."
        ]


def checked_name(folder: DataFolder, agent: str) -> str:
    agent = agent.strip()
    if not (0 < len(agent) <= MAX_NAME and agent.isprintable()):
        raise InputError(f"{agent[:80]!r} is no agent name. Give 1 to {MAX_NAME} printable characters.")
    if agent.lower() in list_agents(folder):
        raise NameInUse(f"vlnviz has its own agent {agent!r}. Choose another name, such as my-{agent}.")
    return agent


def as_imported(about: Provenance, agent: str, origin: str) -> Provenance:
    notes = (*about.notes, f"{agent} was run outside vlnviz: these are the scores of its result files.")
    return msgspec.structs.replace(about, agent=agent, result_file=origin, notes=notes).stamped()


def imported_rows(it: Scored) -> pa.Table:
    condition = it.about.condition
    if not (condition.kind.is_label or condition.ablation().edits_words):  # or the text is not known here
        _check_tokens(it)
    return outcome_rows(it.folder, it.episodes, it.outcomes, condition.kind.tally)


def _check_tokens(scored: Scored) -> None:
    for episode, outcome in zip(scored.episodes, scored.outcomes, strict=True):
        tokens = outcome.recording.tokens if outcome.recording else None
        if tokens and not place_tokens(tokens, episode.instruction).fit:
            raise InputError(
                f"{scored.file}, instruction {episode.id}: its `tokens` ({first_few(tokens, 5)[:80]}) do not "
                "spell its instruction. Give the pieces as text, and --setting if the text was edited."
            )


def refuse_to_replace(runs: Sequence[Run]) -> None:
    if not runs:
        return
    about = runs[0].about
    others = f", and {len(runs) - 1} more of its runs" if len(runs) > 1 else ""
    error = AlreadyStored(
        f"{about.label} is stored already, from {about.result_file or 'a study'}{others}. "
        "Nothing was changed. Give --replace to replace it, or choose another name."
    )
    error.runs = runs
    raise error


def import_set(scored: Sequence[Scored], agent: str, stored: Sequence[Run], replace: bool) -> Change:
    """Adds files to the runs that are `stored` of an agent. One that is there already is left as it is."""
    incoming = _as_runs(scored, agent)
    readable = newest_version(
        run
        for run in stored
        if not (run.damage or (run.about.place in incoming and _has_lost_its_steps(run)))
    )
    current = {run.about.place: run for run in readable if not run.outdated}
    same = {place for place, new in incoming.items() if place in current and _is_same(current[place], *new)}
    if not replace:
        refuse_to_replace([current[place] for place in incoming if place in current and place not in same])

    series = {run.about.data: run.about.series for run in current.values()}
    changed = _with_another_vanilla(incoming, current)
    series |= dict.fromkeys(changed, uuid4().hex)
    kept = {place: current[place] for place in same if current[place].about.data not in changed}
    new = [
        (msgspec.structs.replace(about, series=series.get(about.data, "")), rows)
        for place, (about, rows) in incoming.items()
        if place not in kept
    ]
    replaced = [run.file for run in stored if run.about.place in incoming.keys() - kept.keys()]
    added = _write_set(new) if new else []
    forgetting.forget(replaced)
    outdated = [run for place, run in current.items() if run.about.data in changed and place not in incoming]
    return Change([*kept.values(), *added], [run.file for run in added], outdated)


def _as_runs(scored: Sequence[Scored], agent: str) -> dict[Place, tuple[Provenance, pa.Table]]:
    runs, files = {}, dict[Place, Path]()
    for it in scored:
        about = msgspec.structs.replace(
            as_imported(it.about, agent, it.file.name),
            graphs=fingerprints.graphs_fingerprint(it.folder, it.about.data),
            goals=fingerprints.goals_fingerprint(it.folder, it.about.data),
        )
        if (other := files.setdefault(about.place, it.file)) != it.file:
            raise InputError(
                f"{other} and {it.file} would both be {about.label}. Give --manifest the folder that "
                "`vlnviz ablate` wrote, or store them in turn, each with its --setting and --seed."
            )
        runs[about.place] = (about, imported_rows(it))
    return runs


def _has_lost_its_steps(run: Run) -> bool:
    name = read_header(run.file).steps
    return bool(name) and step_files.is_damaged(name)


def _is_same(run: Run, about: Provenance, rows: pa.Table) -> bool:
    stored = run.about
    is_of_this_data = stored.graphs in ("", about.graphs) and stored.goals in ("", about.goals)
    has_these_rows = run.rows().equals(without_recordings(rows))
    return is_of_this_data and stored.convention == about.convention and has_these_rows


def _with_another_vanilla(
    incoming: dict[Place, tuple[Provenance, pa.Table]], current: dict[Place, Run]
) -> set[Data]:
    """The splits on which the agent now walks otherwise, and so is another version."""
    return {
        about.data
        for place, (about, rows) in incoming.items()
        if about.condition == Condition() and place in current
        if not walk_alike(rows, current[place].rows())
    }


def _write_set(runs: Sequence[tuple[Provenance, pa.Table]]) -> list[Run]:
    """Writes runs that count only once all are there: deleting their marker adds them in one step."""
    name = uuid4().hex[:12]
    marker = imported_dir() / f"{name}{PENDING}"
    write_bytes(marker, b"")
    written = []
    try:
        for about, rows in runs:
            write_runs(file := imported_dir() / f"{about.key}.{name}.parquet", [(about, rows)])
            written.append(Run(about, file, metrics_among(rows.column_names), about.key))
    except BaseException:
        _delete([*(run.file for run in written), marker])
        raise
    _delete([marker])
    return written


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{file}: cannot be deleted ({error.strerror}). Check its folder.") from error
