"""Collects the evidence that is stored of an agent. It runs nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from vlnviz.agents.spec import AgentSpec
from vlnviz.attribution.importances import Importances
from vlnviz.datasets.catalogue import skill_tests_for
from vlnviz.datasets.folder import DataFolder
from vlnviz.diagnosis.attachments import Attachment
from vlnviz.diagnosis.evidence import OBJECTS, PATHS, WORDS, Evidence, Lack
from vlnviz.diagnosis.needs import NEEDS, SETTINGS, lacks_elsewhere, obstacles, seeds_of, skill_data
from vlnviz.diagnosis.walks import WALKS, read_walks
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, describe_split, episodes_of
from vlnviz.studies.run import Run
from vlnviz.studies.runs.fingerprints import scenes_fingerprint
from vlnviz.studies.runs.versions import by_agent
from vlnviz.studies.store import Store
from vlnviz.studies.tables.scores import EpisodeScores

IMPORTANCES = {of: Attachment[Importances | str](of, Importances | str, 1) for of in (WORDS, OBJECTS)}
"""What was measured, or why nothing can be."""

_NOT_RUN = Lack("It has not been run yet.", can_run=True)
_NO_POSITIONS = Lack("This needs every episode's positions. docs/habitat-programs.md says how to write them.")


def evidence_of_file(folder: DataFolder, scores: EpisodeScores, data: Data, cluster: str) -> Evidence:
    """A result file's paths."""
    ids = [episode.id for episode in episodes_of(folder, data)]
    evidence = Evidence(folder, data, scores.on_episodes(ids), cluster, lacks=lacks_elsewhere(data))
    add_walks(evidence)
    return evidence


def evidence_of_run(folder: DataFolder, agent: AgentSpec, vanilla: Run, cluster: str) -> Evidence:
    """An unchanged run, to which the others are then added."""
    data = vanilla.about.data
    episodes = {episode.id: episode for episode in episodes_of(folder, data)}
    scores = replace(EpisodeScores.of_runs([vanilla]), episodes=episodes)
    evidence = Evidence(folder, data, scores, cluster, agent)
    add_walks(evidence)
    return evidence


def add_walks(evidence: Evidence) -> None:
    """Reads the unchanged paths, or what was shipped of them."""
    vanilla = evidence.vanilla
    if not (vanilla.has_paths or vanilla.is_shipped):
        evidence.lacks[PATHS] = _NO_POSITIONS
        return
    try:
        walks = (
            read_walks(evidence.folder, vanilla) if vanilla.has_paths else WALKS.recall(vanilla.runs[0].key)
        )
    except InputError as error:
        evidence.lacks[PATHS] = Lack(str(error))
    else:
        evidence.walks = [walks[key] for key in evidence.ids] if walks else ()


def importances_key(evidence: Evidence, of: str) -> str:
    """That of the unchanged run. Objects also depend on boxes, which that run need not have read."""
    key = evidence.vanilla.runs[0].about.key
    if of == OBJECTS:
        with suppress(InputError):
            return f"{key}.{scenes_fingerprint(evidence.folder, evidence.data)[:8]}".rstrip(".")
    return key


def add_importances(evidence: Evidence, of: str, found: Importances | str | None) -> None:
    if isinstance(found, str):
        evidence.lacks[of] = Lack(found)
    elif found:
        evidence.importances[of] = found


def current_runs(store: Store, agent: AgentSpec, data: Data) -> list[Run]:
    """An agent's current runs on the split that `data` is drawn from."""
    is_of_one_split = len({split for split, _ in data.sample}) <= 1
    whole = describe_split(store.folder, data.dataset, data.split) if is_of_one_split else data
    runs = store.knowing([agent]).find(whole, agent.name)
    return [run for run in runs if run.about.data.is_within(whole) and not run.outdated]


def stored_evidence(
    store: Store, agent: AgentSpec, data: Data, seeds: int | None, cluster: str
) -> Evidence | None:
    """None if not even its unchanged run is stored."""
    runs = _fitting(current_runs(store, agent, data), agent, data)
    vanilla = next((run for run in runs if run.about.condition == Condition()), None)
    if not vanilla:
        return None
    evidence = evidence_of_run(store.folder, agent, vanilla, cluster)
    for setting in SETTINGS:
        condition = Condition.named(setting)
        own = [run for run in runs if run.about.condition == condition]
        if not condition.is_random:  # its seeds are then those of training
            own = [run for run in own if run.about.seed == vanilla.about.seed]
        if own:
            evidence.add_ablated(setting, own[: seeds_of(condition, agent, seeds)])
    evidence.skills = _stored_skills(store, agent, data)
    for of, attachment in IMPORTANCES.items():
        add_importances(evidence, of, attachment.recall(importances_key(evidence, of)))

    missing = [need for need in NEEDS if not evidence.has(need) and need not in evidence.lacks]
    if agent.can_rerun:
        why_not = obstacles(store, agent, data, missing, vanilla)
        evidence.lacks |= {need: Lack(why_not[need]) if need in why_not else _NOT_RUN for need in missing}
    else:
        elsewhere = lacks_elsewhere(data) | {PATHS: Lack("Its stored run keeps no paths.")}
        evidence.lacks |= {need: elsewhere[need] for need in missing}
    return evidence


def _fitting(runs: Iterable[Run], agent: AgentSpec, data: Data) -> Sequence[Run]:
    """One run for each condition and seed, cut down to `data`, in the order of the seeds."""
    # Runs of a user's agent on other episodes may be of another state of it.
    takes_parts = agent.is_pinned or not agent.can_rerun
    fitting = (it for it in runs if it.about.data == data or (takes_parts and data.is_within(it.about.data)))
    found: dict[tuple[int, Condition], Run] = {}
    for group in sorted(by_agent(fitting), key=lambda group: group[0].about.data.episodes):
        for run in group:
            if not run.damage:
                found.setdefault((run.about.seed, run.about.condition), run.within(data))
    return sorted(found.values(), key=lambda run: run.about.seed)


def _stored_skills(store: Store, agent: AgentSpec, data: Data) -> Run | None:
    name = skill_tests_for(data.world).name
    if not any(run.about.data.dataset == name for run in store.find(agent=agent.name)):
        return None  # which spares generating the tests
    try:
        tests = skill_data(store.folder, data)
    except InputError:
        return None
    runs = [
        it for it in current_runs(store, agent, tests) if it.about.condition == Condition() and not it.damage
    ]
    largest = max(runs, key=lambda run: run.about.data.episodes, default=None)
    return next(iter(_fitting(runs, agent, tests)), largest)
