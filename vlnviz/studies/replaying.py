"""Shows an episode of an agent that was run outside vlnviz, from its stored path."""

from collections.abc import Iterable
from dataclasses import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.outcomes import Outcome
from vlnviz.navigation.replay import replay_outcome
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, describe_split
from vlnviz.studies.run import Run
from vlnviz.studies.store import Store


def run_under(runs: Iterable[Run], agent: str, ablation: Ablation) -> Run | None:
    """An agent's current run under an ablation, on as many episodes as there is one."""
    condition = Condition.of(ablation)
    own = [
        it for it in runs if (it.about.agent, it.about.condition) == (agent, condition) and not it.outdated
    ]
    if condition and condition.is_random:
        own = [run for run in own if run.about.seed == ablation.seed]
    return max(own, key=lambda it: (it.about.seed == ablation.seed, it.about.data.episodes), default=None)


def imported_notes(run: Run) -> list[str]:
    """What a picture of one of its episodes must say of it."""
    about = run.about
    return [*about.notes, f"It sees {about.sees}."] if about.sees else list(about.notes)


def replay_stored(runner: Runner, agent: str, episode: Episode, ablation: Ablation) -> Trace:
    if episode.on_graph is not episode and all(it.about.agent != agent for it in _imported(runner, episode)):
        episode = episode.on_graph
    stored, as_given = stored_outcome(runner, agent, episode, ablation)
    return replay_outcome(runner, agent, episode, as_given, stored)


def _imported(runner: Runner, episode: Episode) -> list[Run]:
    return Store.of(runner).find_imported(describe_split(runner.folder, episode.dataset, episode.split))


def stored_outcome(
    runner: Runner, agent: str, episode: Episode, ablation: Ablation
) -> tuple[Outcome, Ablation]:
    """What came of an episode in a stored run, and the ablation in that run's mask style."""
    if episode.is_own:
        raise InputError(
            f"{agent} was run outside vlnviz, so it cannot walk an episode of your own. "
            "Choose an agent that can run here."
        )
    run = run_under(_imported(runner, episode), agent, ablation)
    if ablation.edits_moves and not run:
        raise InputError(
            f"{agent} was run outside vlnviz, so none of its moves can be forced. "
            "Choose an agent that can run here."
        )
    ids = [key for _, key in run.about.data.sample] if run else []
    if ids and episode.id not in ids:
        raise InputError(f"{agent} was run on a sample without this episode. Choose one like {ids[0]}.")
    if not (run and (stored := run.episode(episode.id))):
        raise InputError(
            f"{agent} was run outside vlnviz, and no result file has this episode with "
            f"{ablation.describe()}. Add one on the Data page, or change the ablation."
        )
    return stored, replace(ablation, mask_style=run.about.condition.mask_style)  # type: ignore[arg-type]
