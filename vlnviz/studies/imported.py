"""Users' own result files as runs, and quick answers from any stored run."""

from pathlib import Path

import pyarrow.compute as pc

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.registry import list_agents
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import checked_paths
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, Provenance, describe_data
from vlnviz.studies.store import Run, all_runs, imported_dir, list_runs, save_run, score_rows
from vlnviz.studies.tables.building import by_agent

MAX_NAME = 60


def import_results(
    folder: DataFolder,
    file: Path,
    dataset: str,
    split: str,
    agent: str,
    setting: str = VANILLA,
    seed: int = 0,
    rate: float = 1.0,
) -> Run:
    """Checks a result file and stores it, in place of any with the same agent, split, setting and seed."""
    agent, condition = agent.strip(), Condition.named(setting, rate)
    if not (0 < len(agent) <= MAX_NAME and agent.isprintable()):
        raise InputError(f"{agent[:80]!r} is no agent name. Give 1 to {MAX_NAME} printable characters.")
    if agent.lower() in list_agents(folder):
        raise InputError(f"vlnviz has its own agent {agent!r}. Choose another name, such as my-{agent}.")
    everything = get_dataset(dataset).episodes(folder, split)
    episodes = condition.covered(everything)
    rows = score_rows(folder, episodes, checked_paths(folder, file, episodes))
    notes = folder.notes
    notes.append(f"{agent} was run outside vlnviz: these are the scores of its result files.")
    about = Provenance(
        data=describe_data(folder, everything),
        agent=agent,
        condition=condition,
        seed=seed,
        result_file=file.name,
        notes=tuple(notes),
    )
    return save_run(imported_dir(), about.stamped(), rows)


def imported_runs(data: Data | None = None) -> list[Run]:
    """The imported runs, of one split if `data` is given. Deleting a run's `file` forgets it."""
    runs = (run for run in list_runs([imported_dir()]) if data in (None, run.about.data))
    return sorted(runs, key=lambda run: run.about.label)


def find_run(data: Data, agent: str, ablation: Ablation, weights: str = "", tagger: str = "") -> Run | None:
    """The stored, shipped or imported run of an agent under an ablation, if there is one.

    Given `Entry.fingerprint()` and `Tagger.fingerprint`, it passes over runs that were made with others.
    """
    setting = next((it.name for it in ablation.settings), VANILLA)
    if ablation != Ablation.named(setting, ablation.rate, ablation.seed, ablation.mask_style):
        return None  # two settings at once, or edits of one episode
    condition = Condition.named(setting, ablation.rate, ablation.mask_style)
    found = [
        run
        for run in all_runs()
        if (run.about.data, run.about.agent, run.about.condition) == (data, agent, condition)
        and not run.about.is_of_earlier_method
        and (not weights or run.about.weights in ("", weights))
        and (not tagger or run.about.tagger in ("", tagger))
    ]
    seeds = {run.about.seed: run for group in by_agent(found) for run in group}
    # The random walker draws with the seed even where the setting does not.
    seed_matters = condition.ablation().is_random or agent == "random"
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
