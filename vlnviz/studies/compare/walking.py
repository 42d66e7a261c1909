"""Runs an agent for a comparison, as a study would, and stores the run with its paths."""

from vlnviz.navigation import progress
from vlnviz.navigation.runner import Runner
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.request import Request
from vlnviz.studies.store import Run, list_runs, save_run, studies_dir
from vlnviz.studies.work import compute, describe_task


def walk(runner: Runner, agent: str, data: Data, condition: Condition) -> list[Run]:
    """A run for each of a study's seeds. The user's own are reused; shipped ones keep no paths."""
    own = {run.about.key: run for run in list_runs([studies_dir()])}

    def one(seed: int) -> Run:
        task = describe_task(runner, agent, data, condition, seed)
        return own.get(task.about.key) or save_run(studies_dir(), *compute(runner, task))

    return progress.in_turn(one, condition.seeds(Request().seeds))
