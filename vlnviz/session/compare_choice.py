"""Turns a selection into a comparison of stored runs, for the Compare page and its exports alike."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vlnviz.ablations.registry import SETTINGS
from vlnviz.datasets.folder import DataFolder
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.memo import kept
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.compare.pairing import pair
from vlnviz.studies.compare.sides import Shelf
from vlnviz.studies.planning import BASELINES
from vlnviz.studies.provenance import Condition
from vlnviz.studies.store import Run
from vlnviz.studies.tables.building import SUCCESS


class Pick(NamedTuple):
    agents: tuple[str, ...]  # several are training seeds
    condition: Condition


@dataclass(frozen=True)
class CompareChoice:
    """Where the selection leaves something open, or names what is not here, the likeliest takes its place."""

    view: Explorer

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(self.view.folder, self.view.chosen.dataset, self.view.chosen.split)

    @cached_property
    def sources(self) -> dict[str, str]:
        """What `Lab.agent` takes for each agent that can run here, by the name that its runs get."""
        offers = (offer for offer in self.view.offers.values() if not offer.unavailable)
        return {
            Path(it.source).name if it.source.endswith(".safetensors") else it.entry.name: it.source
            for it in offers
        }

    @cached_property
    def agents(self) -> list[str]:
        return list(dict.fromkeys([*self.shelf.stored, *self.sources]))

    def _named(self, text: str) -> tuple[str, ...]:
        names = [text] if text in self.agents else dict.fromkeys(text.split(","))
        return tuple(name for name in names if name in self.agents)

    def conditions(self, agents: tuple[str, ...]) -> dict[str, Condition]:
        """Those that the first agent has runs of, or could be run under, by their labels."""
        found = list(self.shelf.stored.get(agents[0], ()))
        if agents[0] in self.sources:
            found += [Condition(name) for name, it in SETTINGS.items() if it.suits(self.view.dataset)]
        return {
            it.label: it for it in sorted(found, key=lambda it: (it != Condition(), it.setting, -it.rate))
        }

    @cached_property
    def picks(self) -> tuple[Pick, Pick]:
        chosen = self.view.chosen
        a = self._named(chosen.a) or self._named(chosen.agent) or (self.agents[0],)
        b = self._named(chosen.b) or self._named(chosen.versus) or (self._rival(a),)

        def pick(agents: tuple[str, ...], label: str) -> Pick:
            conditions = self.conditions(agents)
            return Pick(agents, conditions.get(label, next(iter(conditions.values()))))

        return pick(a, chosen.a_under), pick(b, chosen.b_under)

    def _rival(self, a: tuple[str, ...]) -> str:
        """The other agent, baselines aside, that best follows the routes to their goals."""

        def rank(agent: str) -> tuple[bool, bool, float]:
            score, runs = 0.0, self.shelf.stored.get(agent, {}).get(Condition())
            with suppress(InputError):  # a damaged run is told of once it is chosen
                for run in runs or ():
                    score = float(
                        run.rows()["sdtw" if "sdtw" in run.metrics else run.metrics[0]].to_numpy().mean()
                    )
            return agent not in a, agent not in BASELINES, score

        return max(self.agents, key=rank)

    @cached_property
    def runs(self) -> dict[tuple[str, Condition], list[Run]]:
        """Of each agent on either side. Empty where none is stored."""
        wanted = [(agent, pick.condition) for pick in self.picks for agent in pick.agents]
        return {(agent, under): self.shelf.stored.get(agent, {}).get(under, []) for agent, under in wanted}

    def comparison(self) -> Comparison:
        chosen, runs = self.view.chosen, tuple(run for seeds in self.runs.values() for run in seeds)
        metric = chosen.metric if all(chosen.metric in run.metrics for run in runs) else SUCCESS
        split = chosen.dataset, chosen.split
        return _compared(self.view.folder, split, self.picks, runs, chosen.by, metric, chosen.cluster)

    def spelt_out(self) -> dict[str, str]:
        """The selection's fields for the sides."""
        fields = {side: ",".join(pick.agents) for side, pick in zip("ab", self.picks, strict=True)}
        for side, pick in zip("ab", self.picks, strict=True):
            fields[f"{side}_under"] = pick.condition.label * (pick.condition != Condition())
        return fields

    def settled(self) -> Selection:
        """What decides the comparison, with nothing left open."""
        chosen = self.view.chosen
        return Selection(dataset=chosen.dataset, split=chosen.split).changed(
            metric=self.comparison().metric, cluster=chosen.cluster, by=chosen.by, **self.spelt_out()
        )

    def absent(self) -> list[str]:
        """A message for each side's field that names what is not here."""
        chosen, found = self.view.chosen, self.spelt_out()
        return [
            f"There is nothing to compare for {field} “{asked[:80]}” on {self.shelf.data.label}."
            for field, met in found.items()
            if (asked := getattr(chosen, field)) not in ("", met, Condition().label)
        ]


def strict_choice(view: Explorer) -> CompareChoice:
    """Unlike the page, an export shows nothing in place of what is not here."""
    choice = CompareChoice(view)
    if problems := choice.absent():
        raise InputError(problems[0])
    if (asked := choice.view.chosen.metric) not in ("", *choice.comparison().overall.metrics):
        raise unknown_name("metric", asked, choice.comparison().overall.metrics)
    return choice


@kept(8)
def _compared(
    folder: DataFolder,
    split: tuple[str, str],
    picks: tuple[Pick, Pick],
    runs: tuple[Run, ...],  # so that it is made again when they change
    by: str,
    metric: str,
    cluster: str,
) -> Comparison:
    shelf = Shelf(folder, *split)
    a, b = (shelf.stored_side(*pick) for pick in picks)
    return pair(folder, a, b, [by], metric, cluster)
