"""Packs finished runs into the package: one small file for each agent and split, without the paths."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.agents.registry import list_agents
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import REVISION
from vlnviz.studies.rows import EDITED, FACTS
from vlnviz.studies.run import Run
from vlnviz.studies.runs.files import read_header, write_runs
from vlnviz.studies.runs.versions import by_agent, newest_version


def pack_runs(new: Iterable[Run], packed: Iterable[Run], folder: DataFolder, target: Path) -> list[Path]:
    """Adds runs to those in `target`, and drops all whose weights, inputs or method are out of date."""
    versions = {name: agent.version for name, agent in list_agents(folder).items() if not agent.missing}
    new = list(new)
    splits = {run.about.data.label: run.about.data for run in new}
    fitting = [
        run
        for run in (*new, *packed)
        if (run.about.revision, run.about.weights) == (REVISION, versions.get(run.about.agent))
        and not run.about.is_of_earlier_method
        and run.about.data == splits.get(run.about.data.label, run.about.data)
    ]
    packs = {}
    for group in by_agent(run for run in newest_version(fitting) if not run.outdated):
        about = group[0].about
        name = (
            f"demo-{about.data.dataset}".removesuffix("-r2r") if about.data.stand_in else about.data.dataset
        )
        packs[target / f"{about.agent}.{name}.{about.data.split}.parquet"] = group
    for path, group in packs.items():
        if any(run.file != path for run in group) or len(group) != len(read_header(path).runs):
            group.sort(key=lambda run: run.about.label)
            write_runs(path, [(run.about, _shipped_rows(run)) for run in group])
    for outdated in set(target.glob("*.parquet")) - packs.keys():
        outdated.unlink()
    return list(packs)


def _shipped_rows(run: Run) -> pa.Table:
    rows, edited = run.rows().select([*FACTS, *run.metrics]), run.edited()
    if edited is None:
        raise InputError(f"{run.about.label} does not say which episodes were edited. Run it with --fresh.")
    return rows.append_column(EDITED, pc.is_in(rows["episode"], edited))
