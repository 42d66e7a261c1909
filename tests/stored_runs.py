"""Shared by the tests of studies."""

import pyarrow as pa

from vlnviz.studies.planning import plan_study
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.request import Request
from vlnviz.studies.running import run_study
from vlnviz.studies.store import save_run
from vlnviz.studies.workers import Workers

DATA = Data("r2r", "R2R", "val_unseen", "indoor", 120, "made-up")


def carry_out(runner, *presets, workers=None, agents=("envdrop-mini",), seeds=2, settings=(), **options):
    plan = plan_study(runner, Request(presets=presets, agents=agents, seeds=seeds, settings=settings))
    return plan, run_study(runner, plan, workers or Workers(1), **options)


def contents(runs):
    return {run.about.key: run.rows().to_pydict() for run in runs}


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
    described = Provenance(data=data, agent=agent, condition=Condition(setting, rate, style), **about)
    return save_run(folder, described, pa.Table.from_pylist(rows))
