"""Checks a stored run by doing a little of its work again."""

import pyarrow as pa
from msgspec.structs import replace

from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.agents.spec import AgentSpec
from vlnviz.navigation.runner import Runner
from vlnviz.studies.provenance import Provenance, episodes_of
from vlnviz.studies.rows import score_rows, walks_in
from vlnviz.studies.run import Run
from vlnviz.studies.runs import fingerprints
from vlnviz.studies.runs.producing import walk_and_score

_WALKED_AGAIN = 64  # episodes of a run whose format did not record its imagery
_OTHER = "other"  # in place of a fingerprint that is known only to differ


def walks_as_before(runner: Runner, agent: AgentSpec, run: Run, count: int) -> bool:
    """Whether the agent takes the run's paths in some episodes, which are spread over the run."""
    about = run.about
    episodes = about.condition.covered(episodes_of(runner.folder, about.data))
    chosen = episodes[:: max(len(episodes) // count, 1)][:count]
    ablated = ablate_episodes(runner.folder, runner.tagger, chosen, about.condition.ablation(about.seed))
    rows = walk_and_score(runner, runner.load(agent), ablated)
    return walks_in(rows).items() <= walks_in(run.rows()).items()


def with_fingerprints(runner: Runner, agent: AgentSpec, run: Run) -> Provenance:
    """Gives a run of an older format the fingerprints that it lacks: today's, if it turns out to hold."""
    folder, about = runner.folder, run.about
    goals = fingerprints.goals_fingerprint(folder, about.data)
    if goals and not _scores_hold(runner, run):
        goals = _OTHER
    imagery = fingerprints.imagery_fingerprint(folder, about.data, about.encoder)
    if imagery and agent.is_pinned and not walks_as_before(runner, agent, run, _WALKED_AGAIN):
        imagery = _OTHER
    return replace(about, goals=goals, imagery=imagery)


def _scores_hold(runner: Runner, run: Run) -> bool:
    about, stored = run.about, run.rows()
    episodes = about.condition.covered(episodes_of(runner.folder, about.data))
    walks = walks_in(stored)
    paths, answers = zip(*(walks[episode.id] for episode in episodes), strict=True)
    anew: pa.Table = score_rows(runner.folder, episodes, paths, None, answers, about.convention)
    compared = ["path_id", *run.metrics]
    return set(compared) <= set(anew.column_names) and anew.select(compared).equals(stored.select(compared))
