"""Users' own result files as runs, and quick answers from any stored run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.registry import list_agents
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.reasoning import Exchange
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.scoring import Scored
from vlnviz.studies.store import Run, all_runs, imported_dir, list_runs, read_runs, save_run, score_rows
from vlnviz.studies.versions import by_agent

MAX_NAME = 60


class AlreadyStored(InputError):
    """An import would replace these runs, and was not told to."""

    runs: Sequence[Run] = ()


@dataclass
class Change:
    """What was done to the imported runs, with all that it takes to undo it."""

    runs: list[Run] = field(default_factory=list)  # those that were asked for, new or not
    added: dict[Path, bytes] = field(default_factory=dict)
    removed: dict[Path, bytes] = field(default_factory=dict)

    def undo(self) -> None:
        for file in self.added | self.removed:
            if _content(file) not in (None, self.added.get(file), self.removed.get(file)):
                raise InputError("This cannot be undone: the run has been stored again since.")
        for file, content in self.removed.items():
            write_bytes(file, content)
        _delete(self.added.keys() - self.removed.keys())


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _contents(files: Iterable[Path]) -> dict[Path, bytes]:
    return {file: content for file in files if (content := _content(file)) is not None}


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{file}: cannot be deleted ({error.strerror}). Check its folder.") from error


def checked_name(folder: DataFolder, agent: str) -> str:
    agent = agent.strip()
    if not (0 < len(agent) <= MAX_NAME and agent.isprintable()):
        raise InputError(f"{agent[:80]!r} is no agent name. Give 1 to {MAX_NAME} printable characters.")
    if agent.lower() in list_agents(folder):
        raise InputError(f"vlnviz has its own agent {agent!r}. Choose another name, such as my-{agent}.")
    return agent


def as_imported(about: Provenance, agent: str, origin: str) -> Provenance:
    notes = (*about.notes, f"{agent} was run outside vlnviz: these are the scores of its result files.")
    return msgspec.structs.replace(about, agent=agent, result_file=origin, notes=notes)


def import_scored(scored: Sequence[Scored], agent: str, replace: bool = False) -> Change:
    """Stores result files as an agent's runs: all of them, or none."""
    agent, runs = checked_name(scored[0].folder, agent), []
    files: dict[tuple[object, ...], Path] = {}
    for it in scored:
        about = as_imported(it.about, agent, it.file.name).stamped()
        if (other := files.setdefault(_cell(about), it.file)) != it.file:
            raise InputError(
                f"{other} and {it.file} would both be {about.label}. Give --manifest the folder that "
                "`vlnviz ablate` wrote, or store them in turn, each with its --setting and --seed."
            )
        runs.append((about, imported_rows(it)))
    return keep_imported(runs, replace)


def imported_rows(it: Scored) -> pa.Table:
    tally, convention = it.about.condition.kind.tally, it.about.convention
    return score_rows(it.folder, it.episodes, it.paths, tally, it.answers, convention, **it.reasoning)


def _cell(about: Provenance) -> tuple[object, ...]:
    return about.data.fingerprint, about.agent, about.condition, about.seed


def rivals(about: Provenance) -> list[Run]:
    """The imported runs whose place in a table this one would take. Damaged ones have none."""
    return [run for run in imported_runs() if _cell(run.about) == _cell(about) and not _damage(run.file)]


def refuse_to_replace(runs: Sequence[Run]) -> None:
    if runs:
        about, others = runs[0].about, f", and {len(runs) - 1} more of its runs" * (len(runs) > 1)
        error = AlreadyStored(
            f"{about.label} is stored already, from {about.result_file}{others}. Nothing was changed. "
            "Give --replace to replace it, or choose another name."
        )
        error.runs = runs
        raise error


def keep_imported(runs: Sequence[tuple[Provenance, pa.Table]], replace: bool) -> Change:
    """A run that is stored already with the very same paths is left as it is."""
    change, new = Change(), []
    for about, rows in runs:
        same = [it for it in rivals(about) if it.about.key == about.key and it.rows().equals(rows)]
        change.runs += same
        new += [] if same else [(about, rows)]
    if not replace:
        refuse_to_replace([run for about, _ in new for run in rivals(about)])
    cells = {_cell(about) for about, _ in new}
    change.removed = _contents(run.file for run in imported_runs() if _cell(run.about) in cells)
    try:
        for about, rows in new:
            change.runs.append(run := save_run(imported_dir(), about, rows))
            change.added |= _contents([run.file])
        _delete(change.removed.keys() - change.added.keys())
    except BaseException:
        change.undo()
        raise
    return change


def forget(files: Iterable[Path]) -> Change:
    change = Change(removed=_contents(files))
    _delete(change.removed)
    return change


def imported_runs(data: Data | None = None) -> list[Run]:
    """The imported runs; if `data` is given, those of that split or of a sample of it."""
    runs = (run for run in list_runs([imported_dir()]) if not data or run.about.data.is_within(data))
    return sorted(runs, key=lambda run: run.about.label)


def _damage(file: Path) -> str:
    try:
        for run in read_runs(file):
            run.rows()
    except InputError as error:
        return str(error)
    return ""


def unreadable_imports() -> dict[Path, str]:
    """What is wrong with each."""
    return {file: why for file in sorted(imported_dir().glob("*.parquet")) if (why := _damage(file))}


def find_run(data: Data, agent: str, ablation: Ablation, weights: str = "", tagger: str = "") -> Run | None:
    """The stored, shipped or imported run of an agent under an ablation, if there is one.

    Given `Entry.fingerprint()` and `Tagger.fingerprint`, it passes over runs that were made with others.
    """
    setting = ablation.setting.name
    if ablation != Ablation.named(setting, ablation.rate, ablation.seed, ablation.mask_style):
        return None  # edits of one episode
    condition = Condition.named(setting, ablation.rate, ablation.mask_style)
    found = [
        run
        for run in all_runs()
        if (run.about.agent, run.about.condition) == (agent, condition)
        and not run.about.is_of_earlier_method
        # An agent that cannot be run here may have nothing but a sample.
        and (run.about.data.is_within(data) if run.about.result_file else run.about.data == data)
        and (not weights or run.about.weights in ("", weights))
        and (not tagger or run.about.tagger in ("", tagger))
    ]
    groups = sorted(by_agent(found), key=lambda group: group[0].about.data.episodes)
    seeds = {run.about.seed: run for group in groups for run in group}
    # The random walker draws with the seed even where the setting does not.
    seed_matters = condition.is_random or agent == "random"
    return seeds.get(ablation.seed) or (None if seed_matters else next(iter(seeds.values()), None))


def successes(run: Run) -> dict[str, bool]:
    """By episode id. A numeric setting lists only the instructions that have a number."""
    rows = run.rows()
    return dict(zip(rows["episode"].to_pylist(), map(bool, rows[run.metrics[0]].to_pylist()), strict=True))


def stored_path(run: Run, episode_id: str) -> tuple[str, ...] | None:
    """The viewpoints walked in an episode. Shipped runs keep no paths."""
    rows = run.rows()
    at = pc.index(rows["episode"], episode_id).as_py()
    return tuple(rows["path"][at].as_py()) if at >= 0 and "path" in rows.column_names else None


def stored_answer(run: Run, episode_id: str) -> Answer:
    rows = run.rows()
    at = pc.index(rows["episode"], episode_id).as_py()
    return rows["answer"][at].as_py() if at >= 0 and "answer" in rows.column_names else None


def stored_exchanges(run: Run, episode_id: str) -> list[Exchange]:
    rows = run.rows()
    at = pc.index(rows["episode"], episode_id).as_py()
    if at < 0 or "replies" not in rows.column_names:
        return []
    return list(map(Exchange, rows["prompts"][at].as_py(), rows["replies"][at].as_py()))
