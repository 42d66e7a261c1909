"""Which runs may stand side by side: those of one version of an agent, on one version of the data."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from vlnviz.studies.provenance import Condition, Provenance
from vlnviz.studies.run import Run

_ALWAYS_SET = ("revision", "series", "convention")
_SET_WHERE_READ = ("weights", "graphs", "goals", "features", "scenes", "imagery")


@dataclass
class Version:
    """Runs of one agent on one split or sample that belong together. The first is the newest."""

    runs: list[Run] = field(default_factory=list)
    _inputs: dict[object, object] = field(default_factory=dict)
    _cells: set[tuple[object, ...]] = field(default_factory=set)

    def agrees_with(self, about: Provenance) -> bool:
        return all(self._inputs.get(name, value) == value for name, value in _inputs(about).items())

    def has_cell_of(self, about: Provenance) -> bool:
        return _cell(about) in self._cells

    def add(self, run: Run) -> None:
        self.runs.append(run)
        self._inputs |= _inputs(run.about)
        self._cells.add(_cell(run.about))


def newest_first(runs: Iterable[Run]) -> list[Run]:
    """Sorts runs by age. The user's own come before shipped ones, which keep no paths."""
    return sorted(runs, key=lambda run: (not run.is_shipped, run.about.created), reverse=True)


def newest_version(runs: Iterable[Run]) -> list[Run]:
    """All the runs, with those marked as outdated that do not belong with their agent's newest."""
    marked = []
    for group in _by_agent_and_data(runs):
        newest = Version()
        for run in newest_first(group):
            if run.outdated:
                marked.append(run)
            elif not newest.agrees_with(run.about):
                marked.append(replace(run, outdated="later runs are of another version of it or its input"))
            elif not newest.has_cell_of(run.about):
                newest.add(run)
            elif run.about.result_file:  # any other is the same work, done twice
                marked.append(replace(run, outdated="a later result file has taken its place"))
        marked += newest.runs
    return marked


def earlier_versions(runs: Iterable[Run]) -> list[list[Run]]:
    """The outdated runs, version by version. Each borrows a vanilla run that fits, if it has none."""
    found = []
    for group in _by_agent_and_data(runs):
        versions: list[Version] = []
        for run in newest_first(run for run in group if run.outdated):
            fitting = (it for it in versions if it.agrees_with(run.about) and not it.has_cell_of(run.about))
            if (version := next(fitting, None)) is None:
                versions.append(version := Version())
            version.add(run)
        for version in versions:
            for run in newest_first(run for run in group if run.about.condition == Condition()):
                if version.agrees_with(run.about) and not version.has_cell_of(run.about):
                    version.add(run)
            found.append(version.runs)
    return found


def by_agent(runs: Iterable[Run]) -> list[list[Run]]:
    """Each agent's runs on each split, in the order of a table's columns, under the tagger that most used."""
    columns = []
    for group in _by_agent_and_data(runs):
        taggers = Counter(run.about.tagger for run in newest_first(group) if run.about.tagger)
        usual = max(taggers, key=taggers.__getitem__, default="")
        fitting = (run for run in group if run.about.tagger in ("", usual))
        columns.append(sorted(fitting, key=lambda run: run.about.seed))
    return columns


def dated_notes(runs: Iterable[Run]) -> list[str]:
    """Says of each agent when it ran, if its runs are outdated or could not be checked."""
    notes: dict[str, str] = {}
    for run in newest_first(runs):
        agent, date = run.about.agent, run.about.date
        if run.outdated:
            notes[agent] = f"{agent}'s runs of {date} are no longer current: {run.outdated}."
        elif run.is_unchecked:
            notes.setdefault(agent, f"{agent} is shown as it ran on {date}, and was not checked since.")
    return list(notes.values())


def _by_agent_and_data(runs: Iterable[Run]) -> list[list[Run]]:
    groups: dict[tuple[object, ...], list[Run]] = defaultdict(list)
    for run in runs:
        data = run.about.data
        groups[bool(data.stand_in), data.world, data.label, data.fingerprint, run.about.agent].append(run)
    return [groups[key] for key in sorted(groups)]


def _inputs(about: Provenance) -> dict[object, object]:
    """What the runs of a version share. A setting's own version counts only among that setting's runs."""
    inputs: dict[object, object] = {name: getattr(about, name) for name in _ALWAYS_SET}
    inputs |= {name: value for name in _SET_WHERE_READ if (value := getattr(about, name))}
    inputs[about.condition] = (about.setting_code, about.method)
    return inputs


def _cell(about: Provenance) -> tuple[object, ...]:
    return about.condition, about.seed, about.tagger
