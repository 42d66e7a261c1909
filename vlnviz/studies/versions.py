"""Which runs may stand side by side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from operator import attrgetter

from msgspec import structs

from vlnviz.studies.provenance import Condition
from vlnviz.studies.store import Run, all_runs


def stored_runs(warn: Callable[[str], None] = lambda _: None) -> list[Run]:
    """Shipped runs are of the installed weights and code. Those of another release get columns apart, and so
    do those of a setting's earlier method."""
    runs = all_runs(warn)
    installed = {run.about.agent: (run.about.weights, run.about.revision) for run in runs if run.is_shipped}

    def marked(run: Run) -> Run:
        about = run.about
        other = installed.get(about.agent) not in (None, (about.weights, about.revision))
        marks = " (another release)" * other + " (earlier method)" * about.is_of_earlier_method
        return renamed(run, about.agent + marks) if marks else run

    return list(map(marked, runs))


def renamed(run: Run, agent: str) -> Run:
    return replace(run, about=structs.replace(run.about, agent=agent))


def borrowed_vanilla(group: list[Run], runs: list[Run]) -> list[Run]:
    """Runs of an earlier method stand in a column apart, and share the vanilla run, which has no method."""
    if not all(run.about.is_of_earlier_method for run in group):
        return []
    first = group[0].about
    inputs = attrgetter("data", "revision", "weights", "graphs", "scenes")
    found = (run for run in runs if run.about.condition == Condition() and inputs(run.about) == inputs(first))
    return [renamed(run, first.agent) for run in islice(found, 1)]


def by_agent(runs: Iterable[Run]) -> list[list[Run]]:
    """Each agent's runs on each split, in the order of a table's columns. A group never mixes weights."""
    groups: dict[tuple[object, ...], list[Run]] = defaultdict(list)
    for run in (run for run in runs if not run.about.is_stale):
        data, about = run.about.data, run.about
        groups[bool(data.stand_in), data.world, data.label, data.fingerprint, about.agent].append(run)
    return [_consistent(groups[key]) for key in sorted(groups)]


def _consistent(runs: list[Run]) -> list[Run]:
    """The runs with the newest weights, inputs, method and convention, and the tagger that most used."""
    if any(run.about.method and not run.about.is_of_earlier_method for run in runs):
        runs = [run for run in runs if not run.about.is_of_earlier_method]
    runs = sorted(runs, key=lambda run: run.about.created, reverse=True)
    runs = [run for run in runs if run.about.convention == runs[0].about.convention]
    newest = {run.about.condition: run.about.setting_code for run in reversed(runs)}
    runs = [run for run in runs if run.about.setting_code == newest[run.about.condition]]
    for name in ("revision", "weights", "graphs", "features", "scenes", "tagger"):
        if used := [value for run in runs if (value := getattr(run.about, name))]:
            chosen = Counter(used).most_common(1)[0][0] if name == "tagger" else used[0]
            runs = [run for run in runs if getattr(run.about, name) in ("", chosen)]
    return sorted(runs, key=lambda run: run.about.seed)
