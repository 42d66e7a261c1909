"""Opens a selection: fills what it leaves open, with an episode that is worth a first look."""

from collections.abc import Sequence
from itertools import islice, pairwise

from msgspec.structs import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablated_inputs
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.interface import Agent
from vlnviz.agents.spending import OverBudget
from vlnviz.datasets.episode import Episode
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import effective_ablation, succeeded
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.session.free_play import first_episode_in, settle_play
from vlnviz.session.offers import datasets_for, found_splits
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.on_request import ProgramOnRequest

FIRST_VIEW = Selection(words="mask-direction")
# The best shipped agent on a dataset (docs/model-cards/README.md), or else one for each kind of data.
_BEST_ON = {"r2r": "duet-mini", "rxr": "long-mini", "r4r": "long-mini", "ndh": "fast-mini"}
_FIRST_CHOICES = ("prevalent-mini", "demo-mini", "arc-mini")
_BATCH_ENDS = (0, 1, 2, 4, 16, 64)  # the first ones alone, since a look may mean rendering a house


def _worth(runner: Runner, original: Trace, ablated: Trace) -> tuple[bool, ...]:
    """Whether any target shows; and whether the ablation spoils a success, changes the path, and edits."""
    shows_target = not original.episode.target or succeeded(runner.folder, original)
    if not ablated.ablation.edits_anything:
        return (shows_target,)
    is_spoilt = succeeded(runner.folder, original) and not succeeded(runner.folder, ablated)
    edits = effective_ablation(runner.folder, ablated, runner.tagger)[0].edits_anything
    return shows_target, is_spoilt, original.path != ablated.path, edits


def telling_episode(runner: Runner, agent: Agent, episodes: Sequence[Episode], ablation: Ablation) -> Episode:
    """The first episode that `ablation` spoils; failing that, the first that it diverts, or else edits.

    Where episodes ask for an object, those come first that the agent ends in sight of it.
    """
    covered, worths = [it for it in episodes if ablation.covers(it)] or episodes, []
    for number, (first, end) in enumerate(pairwise(_BATCH_ENDS)):
        jobs = [
            Job(it, each) for it in covered[first:end] for each in (Ablation(seed=ablation.seed), ablation)
        ]
        # Most searches end early, so each round gets half of what is left of the bar.
        with progress.part(2 ** (number + 1) - 2, 2 ** (number + 1)):
            traces = runner.rollouts(agent, jobs, keep_steps=False)
        worths += [_worth(runner, *pair) for pair in zip(traces[::2], traces[1::2], strict=True)]
        if all(max(worths)):
            break
    return covered[worths.index(max(worths))]


@kept(32)
def _opener(runner: Runner, agent: Agent, dataset: str, split: str, ablation: Ablation) -> Episode:
    return telling_episode(runner, agent, runner.episodes(dataset, split), ablation)


def complete(
    runner: Runner,
    wanted: Selection,
    own_agents: tuple[str, ...] = (),
    program: ProgramOnRequest | None = None,
) -> tuple[Explorer, list[str]]:
    """Fills what a selection leaves open, with a message for each thing that it names in vain."""
    problems = []

    def settle(kind: str, name: str, known: Sequence[str], reason: str = "") -> str:
        if name and name not in known:
            problems.append(f"The {kind} “{name[:80]}” is not at hand. {reason}")
        return name if name in known else known[0]

    splits = found_splits(runner.folder)
    if not splits:
        raise InputError(f"{runner.folder.root}: holds no dataset. The Data page says what to put where.")
    datasets = datasets_for(runner.folder, wanted.play) if wanted.play else list(splits)
    chosen = replace(wanted, dataset=settle("dataset", wanted.dataset.lower(), datasets))
    chosen = replace(chosen, split=settle("split", chosen.split.lower(), splits[chosen.dataset]))
    view = Explorer(runner, chosen, own_agents, program)
    aliases = {
        alias: name for name, it in view.agents.items() for alias in it.aliases if alias not in view.agents
    }
    chosen = replace(
        chosen,
        agent=aliases.get(chosen.agent, chosen.agent),
        versus=aliases.get(chosen.versus, chosen.versus),
    )
    ready = view.agent_names
    own = [name for name in ready if view.is_program(name) or view.agents[name].source in own_agents]
    best = [name for name in (_BEST_ON.get(chosen.dataset, ""), *_FIRST_CHOICES) if name in ready]
    agents = [*view.continuous_agents, *own, *best, *ready]
    reason = why_unavailable(view.folder, view.agents[chosen.agent]) if chosen.agent in view.agents else ""
    chosen = replace(chosen, agent=settle("agent", chosen.agent, agents, reason))
    can_run = view.is_live(chosen.agent) or view.is_program(chosen.agent)
    if not (wanted.agent or can_run or view.stored_run(chosen.agent, chosen.ablation)):
        chosen = chosen.under(Ablation(seed=chosen.seed))  # an agent that nobody chose opens on what it has
    if chosen.versus and chosen.versus not in agents:
        problems.append(f"The agent “{chosen.versus[:80]}” is not at hand.")
        chosen = replace(chosen, versus="")
    if chosen.episode not in view.episodes:
        if chosen.episode:
            problems.append(f"{chosen.split} has no episode “{chosen.episode[:80]}”.")
            if not chosen.play:
                chosen = chosen.changed(episode="")
        chosen = replace(chosen, episode=_first_look(view.showing(chosen)).id)
    chosen, unplayable = settle_play(view.showing(chosen))
    return view.showing(chosen), problems + unplayable


def _first_look(view: Explorer) -> Episode:
    chosen, first = view.chosen, next(iter(view.episodes.values()))
    if chosen.play:  # the episode is only the way back, and not worth a search
        return first_episode_in(view, chosen.play) or first
    if not view.is_live(chosen.agent) and (run := view.stored_run(chosen.agent, Ablation(seed=chosen.seed))):
        held = run.successes()  # it may be of a sample
        return next((it for it in view.episodes.values() if it.id in held), first)
    if not (view.is_live(chosen.agent) and (chosen.ablation.edits_anything or first.target)):
        return first
    try:
        return _opener(view.runner, view.agent, chosen.dataset, chosen.split, chosen.ablation)
    except OverBudget:  # a costly agent may not look around, but there must be something to mask
        return _first_edited(view) or first
    except InputError:
        return first  # the page runs the agent too, and shows the cause there


def _first_edited(view: Explorer) -> Episode | None:
    for episode in islice(view.episodes.values(), _BATCH_ENDS[-1]):
        (given,) = ablated_inputs(view.folder, view.runner.tagger, [(episode, view.chosen.ablation)])
        if given.text.changes:
            return episode
    return None
