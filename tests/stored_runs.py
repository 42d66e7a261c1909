"""Shared by the tests of studies."""

import pyarrow as pa

from vlnviz.agents.spending import Reuse
from vlnviz.studies.agents import resolve_agent
from vlnviz.studies.planning import plan_study
from vlnviz.studies.provenance import Condition, Data, Provenance, describe_split
from vlnviz.studies.request import Request
from vlnviz.studies.run import Task
from vlnviz.studies.running import run_study
from vlnviz.studies.runs.files import imported_dir, write_runs
from vlnviz.studies.runs.findings import Workers
from vlnviz.studies.runs.listing import list_runs, runs_in
from vlnviz.studies.runs.producing import describe
from vlnviz.studies.runs.reuse import Terms

DATA = Data("r2r", "R2R", "val_unseen", "indoor", 120, "made-up")


def carry_out(
    runner,
    *presets,
    workers=Workers(),
    agents=("envdrop-mini",),
    seeds=2,
    settings=(),
    fresh=False,
    **options,
):
    plan = plan_study(runner, Request(presets=presets, agents=agents, seeds=seeds, settings=settings))
    return plan, run_study(runner, plan, Terms(Reuse.of(fresh, False)), workers, **options).findings


def described(runner, agent, condition=Condition(), seed=0, split=("r2r", "val_unseen")):
    """The provenance that a new run would get."""
    data = describe_split(runner.folder, *split)
    return describe(runner, Task(resolve_agent(runner.folder, agent), data, condition, seed))


def contents(runs):
    return {run.about.key: run.rows().to_pydict() for run in runs}


def imported_runs():
    """Every imported run on disk, current or not."""
    return sorted(list_runs([imported_dir()]), key=lambda run: run.about.label)


def save_run(folder, about, rows):
    write_runs(file := folder / f"{about.key}.parquet", [(about, rows)])
    return runs_in(file)[0]


def ship_in(folder, monkeypatch):
    """Lets a folder of the test's own stand for the shipped studies."""
    for module in ("studies.store", "studies.run", "export.tables"):
        monkeypatch.setattr(f"vlnviz.{module}.SHIPPED", folder)
    return folder


def made_up_run(folder, setting, succeeds, agent="agent", data=DATA, rate=1.0, style="token", **about):
    """120 episodes, three to a path and 40 to a house. `succeeds` takes an episode's number."""
    numbers = [at for at in range(120) if at % 2 or not setting.endswith("-numeric")]
    rows = [
        {
            "episode": f"{at:03}",
            "path_id": str(at // 3),
            "house": f"house{at // 40}",
            "path_length": 4 + at % 2,
        }
        | {"words": 10 + at, "has_number": bool(at % 2)}
        | {"sr": float(succeeds(at)), "ne": 1.0 if succeeds(at) else 4.0 + at}
        for at in numbers
    ]
    provenance = Provenance(data=data, agent=agent, condition=Condition(setting, rate, style), **about)
    return save_run(folder, provenance, pa.Table.from_pylist(rows))
