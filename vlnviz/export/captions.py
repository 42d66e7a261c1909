"""What an exported figure says of itself: its episode, each run's agent and ablation, and its command."""

import shlex
from collections.abc import Sequence

from vlnviz.ablations.ablation import Ablation
from vlnviz.navigation.story import effective_ablation
from vlnviz.session.explorer import Explorer

Side = tuple[str, Ablation]
"""A run's agent and ablation."""


def episode_caption(view: Explorer) -> str:
    return f"{view.data.label}, episode {view.episode.id}."


def changes_nothing(view: Explorer, side: Side) -> bool:
    """Whether a run has an ablation that finds nothing to edit."""
    left, _ = effective_ablation(view.folder, view.run(*side), view.runner.tagger)
    return side[1].edits_anything and not left.edits_anything


def _run(view: Explorer, agent: str, ablation: Ablation) -> str:
    if not ablation.edits_anything:
        return f"{agent} with no ablation"
    details = [setting.label for setting in ablation.settings]
    details += ["literal masks"] * (ablation.mask_style == "literal" and ablation.edits_words)
    details += [f"seed {ablation.seed}"] * ablation.is_random
    named = f"{agent} with {ablation.describe()}" + f" ({', '.join(details)})" * bool(details)
    return named + ", which changes nothing in this episode" * changes_nothing(view, (agent, ablation))


def caption(view: Explorer, sides: Sequence[Side]) -> str:
    return f"{episode_caption(view)} {'; '.join(_run(view, *side) for side in sides)}."


def command(view: Explorer, figure: str, *options: str) -> str:
    """What makes a file again, given the same data folder. That folder's place stays out of the file."""
    offers = (view.offers.get(agent) for agent in dict.fromkeys(agent for agent, _ in view.sides))
    own = [f"--agent={offer.source}" for offer in offers if offer and offer.source in view.own_agents]
    own += [f"--setting={target}" for target in view.chosen.ablation.setting.targets if target]
    tagger = f"--tagger={view.runner.tagger.name}"
    return shlex.join(["vlnviz", "export", figure, "--view", view.chosen.query, *own, tagger, *options])
