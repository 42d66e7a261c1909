"""The lab that `vlnviz.Lab` names: rollouts, and all that the commands and pages make of them."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import open_setting, open_settings
from vlnviz.agents.answers import again_if_changed
from vlnviz.agents.interface import Agent
from vlnviz.agents.plain import AnyAgent, as_agent
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.api.causes import CAUSES, causes_table
from vlnviz.api.diagnosed import Diagnosis
from vlnviz.api.figure import Figure
from vlnviz.api.naming import listed
from vlnviz.api.origins import remember, remember_imported
from vlnviz.api.shown import figure_of, given_runs
from vlnviz.api.table import Table
from vlnviz.api.work import note, working
from vlnviz.attribution.smallest_edit import smallest_edit
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.own_episode import own_episode
from vlnviz.datasets.sample import Sample
from vlnviz.demo.tour import tour_of
from vlnviz.diagnosis.request import DiagnosisRequest, diagnose
from vlnviz.export.comparisons import export_comparison
from vlnviz.export.episode_runs import require_agent
from vlnviz.export.figures import CAUSAL_FIGURES
from vlnviz.export.named import named_table
from vlnviz.export.report import report_study
from vlnviz.navigation.checks import most_calls
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.navigation.trace import Trace
from vlnviz.session.offers import datasets_for, found_splits
from vlnviz.session.opening import telling_episode
from vlnviz.session.selection import selection_of
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.agents import resolve_agent, resolve_agents
from vlnviz.studies.compare.request import CompareRequest, compare
from vlnviz.studies.planning import plan_study
from vlnviz.studies.provenance import Condition
from vlnviz.studies.replaying import replay_stored
from vlnviz.studies.request import Request
from vlnviz.studies.running import run_study
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.scoring import score_files
from vlnviz.studies.store import Store
from vlnviz.studies.tables.building import SUCCESS, check_measures
from vlnviz.studies.tables.score_table import score_table

AnySetting = str | Callable[..., Any]


class Lab:
    """An empty `dataset` is the folder's first, and an empty `split` its unseen validation split."""

    def __init__(self, data: DataFolder | Path | str, *, tagger: str = "auto", device: str = "auto") -> None:
        self.runner = Runner(data, tagger=tagger, device=device)
        self._given_out: WeakValueDictionary[object, Agent] = WeakValueDictionary()
        self._specs: WeakKeyDictionary[Agent, AgentSpec] = WeakKeyDictionary()

    @property
    def folder(self) -> DataFolder:
        return self.runner.folder

    @property
    def device(self) -> torch.device:
        return self.runner.device

    def __repr__(self) -> str:
        return f"<Lab: {'the demo' if self.folder.stand_in else self.folder.root}, on {self.device}>"

    def episodes(self, dataset: str = "", split: str = "") -> Sequence[Episode]:
        dataset = self._dataset(dataset)
        return self.runner.episodes(dataset, split or get_dataset(dataset).split_named(self.folder, split))

    def episode(self, id: str, dataset: str = "", split: str = "") -> Episode:
        episodes = self.episodes(dataset, split)
        if found := next((episode for episode in episodes if episode.id == str(id)), None):
            return found
        raise InputError(f"{episodes[0].split} has no episode {id}. Give an id like {episodes[0].id}.")

    def own_episode(
        self,
        house: str,
        start: str,
        instruction: str,
        *,
        heading: float = 0.0,
        goal: str = "",
        dataset: str = "",
        split: str = "",
    ) -> Episode:
        """An episode of the program's own. Its reference path is the shortest way to the goal, if any."""
        lender = get_dataset(self._dataset(dataset or next(iter(datasets_for(self.folder, house)), "")))
        return own_episode(
            self.folder,
            lender,
            lender.split_named(self.folder, split),
            house=house,
            start=start,
            instruction=instruction,
            heading=heading,
            goal=goal,
        )

    def agent(self, name: str) -> Agent:
        """An agent of the program's own, so that training it changes nothing that runs by this name."""
        spec = resolve_agent(self.folder, name)
        state = (spec, spec.stamps)
        if state not in self._given_out:
            self._given_out[state] = agent = self.runner.make(spec)
            self._specs[agent] = spec
            return agent
        return self._given_out[state]

    def rollout(
        self,
        agent: AnyAgent | AgentSpec | str,
        episode: Episode,
        ablation: Ablation | AnySetting = Ablation(),
        *,
        fresh: bool = False,
    ) -> Trace:
        """A costly agent may make the calls of this one episode. An imported one shows its stored path."""
        ablation = _as_ablation(ablation)
        if isinstance(agent, str) and not resolve_agent(self.folder, agent).can_walk:
            trace = replay_stored(self.runner, agent, episode, ablation)
            remember_imported(trace, self.runner)
            return trace
        walker = self._walker(agent)
        calls = most_calls(self.folder, walker, [episode])
        return self.rollouts(walker, [Job(episode, ablation)], max_calls=calls, fresh=fresh)[0]

    def rollouts(
        self,
        agent: AnyAgent | AgentSpec | str,
        jobs: Sequence[Job],
        *,
        keep_steps: bool = True,
        batch_size: int = BATCH_SIZE,
        max_steps: int | None = None,
        max_calls: int = 0,
        concurrency: int = CONCURRENCY,
        fresh: bool = False,
        resume: bool = False,
    ) -> list[Trace]:
        walker = self._walker(agent)
        walk = partial(
            self.runner.rollouts,
            walker,
            jobs,
            keep_steps=keep_steps,
            batch_size=batch_size,
            max_steps=max_steps,
        )
        with working(walker.traits.name, max_calls, concurrency, Reuse.of(fresh, resume)):
            traces = again_if_changed(walk, note)
        if keep_steps:
            remember(traces, self.runner, walker)
        return traces

    def stand_ins(
        self, agent: AnyAgent | AgentSpec | str, ablation: Ablation, dataset: str = ""
    ) -> list[str]:
        """Sentences that say what a run really used. They belong wherever its output shows."""
        return self.runner.stand_ins(self._walker(agent), ablation, dataset)

    def score(
        self,
        file: str | Path,
        dataset: str = "",
        split: str = "",
        *,
        sample: bool = False,
        setting: AnySetting = "vanilla",
        label: str = "",
        seed: int = 0,
        convention: str = "official",
        repeats: str = "",
        save_as: str = "",
        replace: bool = False,
    ) -> Table:
        self._follow_data()
        condition = Condition.labelled(label) if label else Condition.named(open_setting(setting).name)
        files, dataset = [Path(file).expanduser()], self._dataset(dataset)
        scored = score_files(
            self.folder,
            files,
            dataset,
            split,
            partial=sample,
            condition=condition,
            seed=seed,
            convention=convention,
            repeats=repeats,
        )
        if save_as:
            for message in Store.of(self.runner).add(scored, save_as, replace).notes:
                note(message)
        return Table([score_table(scored[0])])

    def study(
        self,
        agents: Any,
        settings: AnySetting | Sequence[AnySetting] = (),
        dataset: str = "",
        split: str = "",
        *,
        table: str = "",
        rates: Sequence[float] = (),
        seeds: int = Request().seeds,
        limit: int = 0,
        metric: str = SUCCESS,
        cluster: str = "path",
        fresh: bool = False,
        resume: bool = False,
        max_calls: int = 0,
        concurrency: int = CONCURRENCY,
    ) -> Table:
        """Runs what is not stored, or not current. Without settings or a preset `table`, it makes Table 6."""
        check_measures(metric, cluster)
        self._follow_data()
        request = Request(
            presets=(table,) if table else (),
            datasets=(self._dataset(dataset),),
            split=split,
            settings=tuple(open_settings(listed(settings))),
            rates=tuple(listed(rates)),
            seeds=seeds,
            sample=Sample(limit),
        )
        names = list(agents) if isinstance(agents, Mapping) else []
        specs = resolve_agents(self.folder, [self._named_as_loaded(it) for it in listed(agents)], names)
        terms = Terms(Reuse.of(fresh, resume))
        with working("Study", max_calls, concurrency, terms.reuse) as count:
            plan = plan_study(self.runner, request, specs)
            run = partial(run_study, self.runner, plan, terms, say=note, progress=count)
            study = again_if_changed(run, note)
        study.raise_faults()
        if not (reports := report_study(study, metric, cluster)):
            raise plan.nothing_to_show()
        return Table(reports, notes=[*plan.skipped_notes, study.findings.account()])

    def compare(
        self,
        a: Any,
        b: Any = (),
        dataset: str = "",
        split: str = "",
        *,
        setting: AnySetting = "vanilla",
        by: str | Sequence[str] = (),
        metric: str = SUCCESS,
        cluster: str = "path",
        run: bool = False,
        repeats: str = "",
        limit: int = 0,
        fresh: bool = False,
        resume: bool = False,
        max_calls: int = 0,
        concurrency: int = CONCURRENCY,
    ) -> Table:
        """A side is an agent or a result file, or a list of them that are training seeds."""
        self._follow_data()
        request = CompareRequest(
            a=self._side(a),
            b=self._side(b),
            dataset=self._dataset(dataset),
            split=split,
            sample=Sample(limit),
            condition=Condition.named(open_settings([setting])[0]),
            by=listed(by),
            metric=metric,
            cluster=cluster,
            needs_paths=run,
            repeats=repeats,
            reuse=Reuse.of(fresh, resume),
        )
        with working("Comparing", max_calls, concurrency, request.reuse) as count:
            found = again_if_changed(partial(compare, Store.of(self.runner), request, note, count), note)
        return Table([export_comparison(found, "comparison", ())])

    def diagnose(
        self,
        agent: Any,
        dataset: str = "",
        split: str = "",
        *,
        against: Any = None,
        limit: int = 0,
        seeds: int | None = None,
        cluster: str = "path",
        repeats: str = "",
        fresh: bool = False,
        resume: bool = False,
        max_calls: int = 0,
        concurrency: int = CONCURRENCY,
    ) -> Diagnosis:
        """Says what is wrong with an agent or a result file. It runs what that allows and is not stored."""
        self._follow_data()
        request = DiagnosisRequest(
            agent=self._named_as_loaded(agent),
            against=self._named_as_loaded(against),
            dataset=self._dataset(dataset),
            split=split,
            sample=Sample(limit),
            seeds=seeds,
            cluster=cluster,
            repeats=repeats,
            reuse=Reuse.of(fresh, resume),
        )
        with working("Diagnosing", max_calls, concurrency, request.reuse) as count:
            store = Store.of(self.runner)
            run = partial(diagnose, store, request, say=note, progress=count)
            return Diagnosis(store, again_if_changed(run, note))

    def causes(self, trace: Trace, of: str = "words", *, step: int = 1, max_calls: int = 0) -> Table:
        if of not in CAUSES:
            raise unknown_name("kind of cause", of, CAUSES)
        shown, live = given_runs(self.runner, [trace], step)
        with working("Masking", max_calls):
            drawn = figure_of(shown, live, CAUSAL_FIGURES[of])
            return Table([causes_table(shown, require_agent(live, trace.agent), of)], lambda: drawn)

    def smallest_edit(self, trace: Trace, *, max_calls: int = 0) -> Trace | None:
        _, live = given_runs(self.runner, [trace])
        agent = require_agent(live, trace.agent).agent
        with working("Masking", max_calls):
            found = smallest_edit(self.runner, agent, trace)
            return found and self.rollout(agent, trace.episode, found.ablation)

    def figure(
        self, name: str, *traces: Trace, step: int = 0, layer: int = 0, head: int = 0, max_calls: int = 0
    ) -> Figure:
        """Any figure that `vlnviz export` names, of one trace or two. Without a step, "episode" plays."""
        shown, live = given_runs(self.runner, traces, step or 1, layer, head)
        return figure_of(shown, live, name, plays=not step, max_calls=max_calls)

    def walkthrough(
        self,
        agent: AnyAgent | AgentSpec | str,
        ablation: Ablation | AnySetting = Ablation(),
        episode: Episode | None = None,
    ) -> Figure:
        """The original run beside the ablated one. Without an episode, on one where they differ."""
        ablation = _as_ablation(ablation)
        if episode is None:
            with working("Looking for an episode"):
                episode = telling_episode(self.runner, self._walker(agent), self.episodes(), ablation)
        ablations = [Ablation(seed=ablation.seed)]
        if ablation.edits_anything:
            ablations.append(ablation)
        return self.figure("episode", *(self.rollout(agent, episode, each) for each in ablations))

    def table(
        self, name: str, agents: Sequence[AgentSpec | str] = (), *, max_calls: int = 0, **choices: object
    ) -> Table:
        """Any table that `vlnviz export` names, from stored runs. `choices` are the parameters of a link."""
        self._follow_data()
        with working(name, max_calls):
            return Table([named_table(self.runner, name, selection_of(choices), listed(agents))])

    def tour(self, name: str = "tour") -> Figure:
        """The saved views as slides or, with "findings", the paper's findings on the demo."""
        with working("Drawing"):
            tour = tour_of(name, self.runner)
        for message in tour.left_out:
            note(message)
        return Figure(name, lambda *_: tour.page(), ["html"])

    def _follow_data(self) -> None:
        """Opens the data folder again if a file that was read from it has changed."""
        if self.folder.has_changed():
            self.runner = Runner(copy(self.folder), tagger=self.runner.tagger.name, device=self.device.type)

    def _side(self, given: Any) -> list[Any] | dict[str, Any]:
        if isinstance(given, Mapping):
            return dict(given)
        return [self._named_as_loaded(it) for it in listed(given) if not isinstance(it, str) or it]

    def _named_as_loaded(self, agent: Any) -> Any:
        """Lets an agent that `agent` gave keep its name, unless it has been trained. It runs again anyway."""
        if not isinstance(agent, Agent) or agent not in self._specs:
            return agent
        spec = self._specs[agent]
        now, stored = agent.state_dict(), self.runner.load(spec).state_dict()
        if now.keys() != stored.keys() or not all(torch.equal(now[it].cpu(), stored[it].cpu()) for it in now):
            return agent
        return dataclasses.replace(
            spec, load=lambda: agent, source="", is_pinned=False, is_held=True, loaded_from=id(agent)
        )

    def _walker(self, agent: AnyAgent | AgentSpec | str) -> Agent:
        if isinstance(agent, str | AgentSpec):
            return self.runner.load(resolve_agent(self.folder, agent))
        return as_agent(agent)

    def _dataset(self, name: str) -> str:
        return name.lower() or next(iter(found_splits(self.folder)), "r2r")


def _as_ablation(given: Ablation | AnySetting) -> Ablation:
    return given if isinstance(given, Ablation) else Ablation.named(open_setting(given).name)
