"""Packs finished runs into the package: one small file for each agent and split, without the paths."""

from collections.abc import Iterable
from pathlib import Path

from vlnviz.agents.registry import list_agents
from vlnviz.datasets.folder import DataFolder
from vlnviz.studies.provenance import REVISION
from vlnviz.studies.running import Findings
from vlnviz.studies.store import FACTS, SHIPPED, Run, list_runs, read_runs, write_runs
from vlnviz.studies.tables.counts import counts_file, list_counts, save_counts
from vlnviz.studies.versions import by_agent


def ship_study(findings: Findings, folder: DataFolder) -> str:
    """Says what the package holds afterwards."""
    for counts in findings.counts:
        for outdated in list_counts([SHIPPED]):
            if (outdated.table, outdated.data.label) == (counts.table, counts.data.label):
                counts_file(SHIPPED, outdated).unlink()
        save_counts(SHIPPED, counts)
    packs = pack_runs(findings.runs.values(), folder, SHIPPED)
    return (
        f"{SHIPPED} holds {len(packs)} files of runs, {sum(it.stat().st_size for it in packs) / 1e6:.1f} MB."
    )


def pack_runs(runs: Iterable[Run], folder: DataFolder, target: Path) -> list[Path]:
    """Adds `runs` to those in `target`, and drops all whose weights, inputs or method are out of date."""
    weights = {name: entry.fingerprint() for name, entry in list_agents(folder).items() if not entry.missing}
    new = {run.about.key: run for run in runs}
    splits = {run.about.data.label: run.about.data for run in new.values()}
    current = [
        run
        for run in ({run.about.key: run for run in list_runs([target])} | new).values()
        if (run.about.revision, run.about.weights) == (REVISION, weights.get(run.about.agent))
        and not run.about.is_of_earlier_method
        and run.about.data == splits.get(run.about.data.label, run.about.data)
    ]
    packs = {}
    for group in by_agent(current):
        about = group[0].about
        name = "demo" if about.data.stand_in else about.data.dataset
        packs[target / f"{about.agent}.{name}.{about.data.split}.parquet"] = group
    for path, group in packs.items():
        if any(run.file != path for run in group) or len(group) != len(read_runs(path)):
            group.sort(key=lambda run: run.about.label)
            write_runs(path, [(run.about, run.rows().select([*FACTS, *run.metrics])) for run in group])
    for outdated in set(target.glob("*.parquet")) - packs.keys():
        outdated.unlink()
    return list(packs)
