"""Turns a selection into a table of stored runs, for the Results page and its exports alike."""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vlnviz.session.selection import Selection
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.run import Run
from vlnviz.studies.runs.versions import by_agent, earlier_versions
from vlnviz.studies.store import Store
from vlnviz.studies.tables.building import Effects, measure_effects, runs_for
from vlnviz.studies.tables.layouts import CUSTOM, LAYOUTS, Layout, custom_layouts
from vlnviz.studies.tables.slices import STORED_SLICINGS

_MOST_TICKS = 100
_MARK = 8  # characters of a fingerprint


def ticked(field: str) -> list[str]:
    return list(dict.fromkeys(filter(None, field.split("|"))))[:_MOST_TICKS]


def mark(data: Data) -> str:
    """How a link names a split that runs were measured on."""
    return data.fingerprint[:_MARK]


def fullest_part(runs: Iterable[Run], whole: Data, agents: Collection[str]) -> Data:
    """The split itself, or the largest sample of it on which more of these agents have current runs."""
    held: dict[Data, set[str]] = {whole: set()}
    for run in runs:
        if run.about.data.is_within(whole) and not run.outdated:
            held.setdefault(run.about.data, set()).add(run.about.agent)
    return max(held, key=lambda data: (len(held[data].intersection(agents)), bool(held[data]), data.episodes))


@dataclass(frozen=True)
class TableChoice:
    """Where `chosen` leaves something open, or names what is not stored, the likeliest takes its place."""

    found: Sequence[Run]  # current or not
    chosen: Selection
    at_hand: Data | None  # the selection's own split

    @classmethod
    def of(cls, store: Store, chosen: Selection, at_hand: Data | None) -> "TableChoice":
        """The choice among the store's runs. Those of its split are compared with the data folder."""
        choice = cls(store.find(at_hand), chosen, at_hand)
        if not choice.splits or (at_hand and choice.data.is_within(at_hand)):
            return choice
        return cls(store.find(choice.data), chosen, at_hand)

    @cached_property
    def earlier(self) -> dict[str, list[Run]]:
        """The versions of agents that are no longer current and have runs for the layout, by their marks."""
        fitting = (runs_for(self.layout, version) for version in earlier_versions(self.found))
        return {runs[0].key[:_MARK]: runs for runs in fitting if any(run.outdated for run in runs)}

    @cached_property
    def runs(self) -> list[Run]:
        """The current ones, or those of the one earlier version that was asked for."""
        if self.chosen.earlier in self.earlier:
            return self.earlier[self.chosen.earlier]
        return [run for run in self.found if not run.outdated]

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """The presets, and a table of the ticked settings or, without ticks, of whatever else is stored."""
        in_presets = {Condition(), *(row for layout in LAYOUTS.values() for row in layout.rows)}
        stored = {run.about.condition for run in self.found}
        rows = [Condition(name) for name in ticked(self.chosen.settings)]
        rows = rows or sorted(stored - in_presets, key=lambda row: (row.setting, row.rate))
        return LAYOUTS | {it.name: it for it in (*custom_layouts([]), *custom_layouts(rows))}

    @property
    def is_own(self) -> bool:
        return self.layout.name in CUSTOM

    @property
    def layout(self) -> Layout:
        return self.layouts.get(self.chosen.table, self._first_layout)

    @cached_property
    def _first_layout(self) -> Layout:
        """Table 6, unless the dataset has only unablated result files, which the baselines list."""
        own = [
            run for run in self.found if run.about.data.dataset == self.chosen.dataset and not run.outdated
        ]
        is_unablated = own and all(
            run.about.result_file and run.about.condition == Condition() for run in own
        )
        return LAYOUTS["baselines" if is_unablated else "table-6"]

    @cached_property
    def _damage(self) -> dict[Run, str]:
        """What is wrong with the rows of each of the user's runs for the layout, if anything."""
        return {run: run.damage for run in runs_for(self.layout, self.runs) if not run.is_shipped}

    @property
    def damaged(self) -> list[str]:
        """The table does without these."""
        return list(dict.fromkeys(filter(None, self._damage.values())))

    def _counts(self, run: Run) -> bool:
        seeds, about = self.chosen.seeds, run.about
        return not (0 < seeds <= about.seed and about.condition.is_random)

    @property
    def leaves_out_seeds(self) -> bool:
        return not all(
            self._counts(run) for run in runs_for(self.layout, self.runs) if run.about.data == self.data
        )

    @cached_property
    def _groups(self) -> list[list[Run]]:
        unreadable = {run.file for run, why in self._damage.items() if why}
        agents = ticked(self.chosen.agents) if self.is_own else []
        runs = (run for run in self.runs if not agents or run.about.agent in agents)
        return by_agent(
            runs_for(self.layout, (it for it in runs if it.file not in unreadable and self._counts(it)))
        )

    @cached_property
    def splits(self) -> dict[str, Data]:
        """Those with runs for the layout, by their marks. What follows needs one."""
        return {mark(group[0].about.data): group[0].about.data for group in self._groups}

    @property
    def data(self) -> Data:
        runs = (run for group in self._groups for run in group)
        own = self.at_hand and fullest_part(runs, self.at_hand, [self.chosen.agent])
        alike = [key for key, data in self.splits.items() if data.dataset == self.chosen.dataset]
        wanted = (self.chosen.measured, mark(own) if own else "", *alike, *self.splits)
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

    def effects(self) -> Effects:
        slicing = STORED_SLICINGS.get(self.chosen.columns)
        runs = (
            self.agents[self.sliced] if slicing else [run for group in self.agents.values() for run in group]
        )
        return measure_effects(self.layout, runs, self.metric, self.chosen.cluster, slicing)

    def settled(self) -> Selection:
        """What decides the table, with nothing left open."""
        data, chosen = self.data, self.chosen
        return Selection(
            dataset=data.dataset,
            split=data.split,
            measured=mark(data),
            metric=self.metric,
            columns=chosen.columns,
            sliced=self.sliced if chosen.columns in STORED_SLICINGS else "",
            cluster=chosen.cluster,
            published=chosen.published,
            seeds=chosen.seeds,
            agents=chosen.agents if self.is_own else "",
            settings=chosen.settings if self.is_own else "",
            earlier=chosen.earlier if chosen.earlier in self.earlier else "",
        )

    def unmet(self) -> list[str]:
        """The selection's fields that name what no stored run fits."""
        known: dict[str, Container[str]] = {"table": self.layouts, "earlier": self.earlier}
        if self.splits:
            known |= {"measured": self.splits, "metric": self.metrics, "sliced": self.agents}
        named = {field: getattr(self.chosen, field) for field in known}
        return [field for field, name in named.items() if name and name not in known[field]]

    def absent(self) -> list[str]:
        return [f"No stored run fits {field} “{getattr(self.chosen, field)[:80]}”." for field in self.unmet()]
