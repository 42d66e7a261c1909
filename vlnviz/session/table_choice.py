"""Turns a selection into a table of stored runs, for the Results page and its exports alike."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from vlnviz.session.selection import Selection
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.store import Run, all_runs, fullest_part
from vlnviz.studies.tables.building import Table, build_table, by_agent, renamed, runs_for
from vlnviz.studies.tables.layouts import LAYOUTS, Layout, custom_layouts
from vlnviz.studies.tables.slices import SLICES, slices

_MARK = 8  # characters of a fingerprint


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


def mark(data: Data) -> str:
    """How a link names a split that runs were measured on."""
    return data.fingerprint[:_MARK]


@dataclass(frozen=True)
class TableChoice:
    """Where `chosen` leaves something open, or names what is not stored, the likeliest takes its place."""

    runs: Sequence[Run]
    chosen: Selection
    at_hand: Data | None  # the selection's own split

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """The presets, and a table of whatever else is stored."""
        in_presets = {Condition(), *(row for layout in LAYOUTS.values() for row in layout.rows)}
        stored = {run.about.condition for run in self.runs}
        others = sorted(stored - in_presets, key=lambda row: (row.setting, row.rate))
        return LAYOUTS | {layout.name: layout for layout in (custom_layouts(others) if others else ())}

    @property
    def layout(self) -> Layout:
        return self.layouts.get(self.chosen.table, LAYOUTS["table-6"])

    @cached_property
    def _groups(self) -> list[list[Run]]:
        return by_agent(runs_for(self.layout, self.runs))

    @cached_property
    def splits(self) -> dict[str, Data]:
        """Those with runs for the layout, by their marks. What follows needs one."""
        return {mark(group[0].about.data): group[0].about.data for group in self._groups}

    @property
    def data(self) -> Data:
        runs = (run for group in self._groups for run in group)
        own = self.at_hand and fullest_part(runs, self.at_hand, [self.chosen.agent])
        wanted = (self.chosen.measured, mark(own) if own else "", *self.splits)
        return next(self.splits[key] for key in wanted if key in self.splits)

    @cached_property
    def agents(self) -> dict[str, list[Run]]:
        return {group[0].about.agent: group for group in self._groups if group[0].about.data == self.data}

    @property
    def sliced(self) -> str:
        wanted = (self.chosen.sliced, self.chosen.agent, *self.agents)
        return next(name for name in wanted if name in self.agents)

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.agents[self.sliced][0].metrics

    @property
    def metric(self) -> str:
        return self.chosen.metric if self.chosen.metric in self.metrics else self.metrics[0]

    def table(self) -> Table:
        if self.chosen.columns not in SLICES:
            runs = [run for group in self.agents.values() for run in group]
            return build_table(self.layout, runs, self.metric, self.chosen.cluster)
        runs = self.agents[self.sliced]
        parts = slices(max(runs, key=lambda run: len(run.rows())), self.chosen.columns)
        return build_table(self.layout, runs, self.metric, self.chosen.cluster, parts)

    def settled(self) -> Selection:
        """What decides the table, with nothing left open."""
        data, chosen = self.data, self.chosen
        return Selection(
            dataset=data.dataset,
            split=data.split,
            measured=mark(data),
            metric=self.metric,
            columns=chosen.columns,
            sliced=self.sliced if chosen.columns in SLICES else "",
            cluster=chosen.cluster,
            published=chosen.published,
        )

    def unmet(self) -> list[str]:
        """The selection's fields that name what no stored run fits."""
        known: dict[str, Container[str]] = {"table": self.layouts}
        if self.splits:
            known |= {"measured": self.splits, "metric": self.metrics, "sliced": self.agents}
        named = {field: getattr(self.chosen, field) for field in known}
        return [field for field, name in named.items() if name and name not in known[field]]

    def absent(self) -> list[str]:
        return [f"No stored run fits {field} “{getattr(self.chosen, field)[:80]}”." for field in self.unmet()]
