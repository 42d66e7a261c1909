"""What a user asks of a diagnosis, and the two ways to one: by running what is missing, or from the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from vlnviz.agents.availability import runs_here, why_unavailable
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Reuse, priced_together
from vlnviz.datasets.catalogue import check_scorable, get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.result_files import open_results
from vlnviz.datasets.sample import Sample
from vlnviz.datasets.skills.dataset import SkillTests
from vlnviz.diagnosis.against import set_against
from vlnviz.diagnosis.concluding import conclude
from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.reading import current_runs, evidence_of_file, stored_evidence
from vlnviz.diagnosis.result import Diagnosis
from vlnviz.diagnosis.running import Account, Running
from vlnviz.storage.errors import InputError
from vlnviz.studies.agents import resolve_agents
from vlnviz.studies.compare.sides import expand, side_of_file
from vlnviz.studies.compare.tasks import dataset_of_agent, told_split
from vlnviz.studies.provenance import Condition, Data, describe_episodes, episodes_of
from vlnviz.studies.request import Request
from vlnviz.studies.runs.findings import Progress, Say, Workers
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.store import Store, stored_agents
from vlnviz.studies.tables.building import SUCCESS, check_measures
from vlnviz.studies.tables.scores import EpisodeScores

Subject = AgentSpec | EpisodeScores
"""An agent, or the scores of a result file."""


class Diagnosed(NamedTuple):
    """A diagnosis, and what its examples are drawn from. Only the first is fit to be shared."""

    diagnosis: Diagnosis
    evidence: Evidence  # on the agent, and not on the one that it is set against


class NothingStored(InputError):
    """There is not even an unchanged run to diagnose."""


@dataclass(frozen=True, kw_only=True)
class DiagnosisRequest:
    """An agent is a result file, a name, an `AgentSpec`, an object, or a dict from one name to an object."""

    agent: Any
    against: Any = None
    dataset: str = "r2r"
    split: str = ""
    sample: Sample = field(default_factory=Sample)
    seeds: int | None = None  # of each random setting; `needs.seeds_of` has the default
    cluster: str = "path"
    repeats: str = ""  # which of a file's differing results for one episode counts
    reuse: Reuse = Reuse.CHECKED
    replace: bool = False  # a command may take a name under which other runs are stored


def diagnose(
    store: Store,
    request: DiagnosisRequest,
    workers: Workers = Workers(),
    say: Say = lambda _: None,
    progress: Progress = lambda done, total, doing: None,
) -> Diagnosed:
    """Runs what the agents allow and is not stored. Costly ones raise one `OverBudget` for all of it."""
    return _concluded(gather(store, request, workers, say, progress), say)


def stored_diagnosis(store: Store, request: DiagnosisRequest) -> Diagnosed:
    """From what is stored alone, with `can_be_completed` saying if that is all. Raises `NothingStored`."""
    request, subjects = _subjects(store, request)
    data = _episodes_in_common(store, request, subjects, can_run=False)
    return _concluded([_read(store, request, it, data) for it in subjects], lambda _: None)


def gather(
    store: Store, request: DiagnosisRequest, workers: Workers, say: Say, progress: Progress
) -> list[Evidence]:
    """The evidence on the agent, and on any other that it is set against."""
    request, subjects = _subjects(store, request)
    for note in request.sample.notes(store.folder, request.dataset, request.split):
        say(note)
    data = _episodes_in_common(store, request, subjects, can_run=True)
    account, terms = (
        Account(workers, say, progress),
        Terms(request.reuse, takes_parts=True, replace=request.replace),
    )
    # What needs no running is read first, so that its faults cost nothing.
    sources = {
        it: Running(store, it, data, request.seeds, request.cluster, terms, account)
        if isinstance(it, AgentSpec) and runs_here(store.folder, it)
        else _read(store, request, it, data)
        for it in dict.fromkeys(subjects)
    }
    running = [it for it in sources.values() if isinstance(it, Running)]
    priced_together(job for it in running for job in it.jobs())
    if running:
        say(account.findings.account())
    return [it.evidence() if isinstance(it, Running) else it for it in map(sources.__getitem__, subjects)]


def _concluded(evidence: Sequence[Evidence], say: Say) -> Diagnosed:
    own, *others = (conclude(it, say) for it in evidence)
    return Diagnosed(set_against(own, others[0]) if others else own.diagnosis, evidence[0])


def _subjects(store: Store, request: DiagnosisRequest) -> tuple[DiagnosisRequest, list[Subject]]:
    """The request, with the dataset and split that its files and stored runs tell of, and its subjects."""
    check_measures(SUCCESS, request.cluster)
    if request.seeds is not None:
        Request(seeds=request.seeds).layouts()  # refuses a number that a study would
    folder, dataset = store.folder, get_dataset(request.dataset)
    if isinstance(dataset, SkillTests):
        raise InputError("Every diagnosis has the skill tests. Give a --dataset of routes, such as r2r.")
    has_other = request.against is not None and request.against != ""
    given = [_one(it) for it in ([request.agent, request.against] if has_other else [request.agent])]
    named = [(name, it) for name, it in given if not isinstance(it, Path)]
    agents = resolve_agents(folder, [it for _, it in named], [name for name, _ in named])
    for agent in agents:
        if agent.world not in (None, dataset.world):
            raise InputError(
                f"{agent.name} cannot walk {dataset.title}. Give a --dataset of the {agent.world} world."
            )
        if agent.can_walk and dataset.why_not_run:
            raise InputError(f"{agent.name}: {dataset.why_not_run}")
    files = {
        it: open_results(folder, it, dataset.name, request.split, request.repeats, request.sample)
        for _, it in given
        if isinstance(it, Path)
    }
    datasets = {it.dataset for it in files.values()} | {
        dataset_of_agent(store, it, dataset.name) for it in agents
    }
    if len(datasets) > 1:
        raise InputError(
            "One agent walked in Habitat and the other on the graph, which are different tasks. Diagnose "
            "each alone, or set them side by side with `vlnviz compare`."
        )
    subjects = [
        side_of_file(folder, files[it], Condition()) if isinstance(it, Path) else agents.pop(0)
        for _, it in given
    ]
    return replace(
        request, dataset=datasets.pop(), split=request.split or told_split(files.values())
    ), subjects


def _one(given: Any) -> tuple[str, Any]:
    """An agent or a result file, with the name that it was given, if any."""
    if isinstance(given, str | PathLike):
        found = [("", it) for it in expand(str(given), stored_agents())]
    elif isinstance(given, Mapping):
        found = list(given.items())
    elif isinstance(given, list | tuple):
        found = [_one(it) for it in given]
    else:
        found = [("", given)]
    if len(found) != 1:
        raise InputError(
            f"A diagnosis is of one agent, and this names {len(found)}. `compare` takes several seeds."
        )
    return found[0]


def _episodes_in_common(
    store: Store, request: DiagnosisRequest, subjects: Sequence[Subject], can_run: bool
) -> Data:
    """Those that are asked for, as far as every subject that is not run has them."""
    folder, sample = store.folder, request.sample
    episodes = sample.episodes(folder, request.dataset, request.split)
    asked = describe_episodes(folder, episodes)
    holdings: list[Mapping[str, Episode]] = []
    for it in subjects:
        if isinstance(it, EpisodeScores):
            holdings.append(it.episodes)
        elif not (can_run and runs_here(folder, it)):
            holdings.append({episode.id: episode for episode in _stored_episodes(store, it, asked)})

    def is_held(episode: Episode) -> bool:
        return all(held.get(episode.id) == episode for held in holdings)

    if not all(map(is_held, episodes)):
        # A result file brings its own split, unless one is named.
        is_named = bool(request.split or sample.ids)
        whole = Sample(ids=sample.ids, source=sample.source, mark=sample.mark, texts=sample.texts)
        pool = whole.episodes(folder, request.dataset, request.split) if is_named else holdings[0].values()
        if not (episodes := list(filter(is_held, pool))):
            raise InputError(
                f"The results have no episode of {asked.label} in common. Check --split and the files."
            )
        if sample.limit:
            episodes = get_dataset(request.dataset).spread(episodes, sample.limit)
    check_scorable(folder, episodes[0])
    return describe_episodes(folder, episodes)


def _stored_episodes(store: Store, agent: AgentSpec, asked: Data) -> list[Episode]:
    runs = current_runs(store, agent, asked)
    held = (run.about.data for run in runs if run.about.condition == Condition())
    if not (largest := max(held, key=lambda data: data.episodes, default=None)):
        raise _nothing_stored(store, agent, asked)
    return episodes_of(store.folder, largest)


def _read(store: Store, request: DiagnosisRequest, subject: Subject, data: Data) -> Evidence:
    if isinstance(subject, EpisodeScores):
        return evidence_of_file(store.folder, subject, data, request.cluster)
    if not (evidence := stored_evidence(store, subject, data, request.seeds, request.cluster)):
        raise _nothing_stored(store, subject, data)
    return evidence


def _nothing_stored(store: Store, agent: AgentSpec, data: Data) -> NothingStored:
    advice = (
        "Run its diagnosis."
        if agent.can_rerun
        else "Check --dataset and --split, or add one with `vlnviz score --save-as`."
    )
    why = why_unavailable(store.folder, agent) or advice
    return NothingStored(f"{agent.name[:80]} has no current unchanged run on {data.label}. {why}")
