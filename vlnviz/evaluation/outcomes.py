"""Which episodes of a split succeed, without and with the selection's ablation."""

from collections import defaultdict
from collections.abc import Hashable

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.words import has_number
from vlnviz.evaluation.explorer import Explorer
from vlnviz.evaluation.imported import successes
from vlnviz.evaluation.story import succeeded
from vlnviz.navigation import progress
from vlnviz.navigation.lab import BATCH_SIZE
from vlnviz.navigation.rollout import Job

OUTCOMES = {
    (True, True): "succeeds in both",
    (False, False): "fails in both",
    (True, False): "flips to failure",
    (False, True): "flips to success",
}


def outcome_note(view: Explorer) -> str:
    (agent, _), (other, ablation) = view.whole_split.sides
    return f"Outcomes compare {agent} unchanged and {other} with {ablation.describe()}."


class Outcomes:
    """Keeps what it measures batch by batch, so that a run that is interrupted goes on later."""

    def __init__(self) -> None:
        self._measured: defaultdict[Hashable, dict[str, bool]] = defaultdict(dict)

    def _known(self, view: Explorer, agent: str, ablation: Ablation) -> dict[str, bool]:
        return self._measured[view.lab, view.chosen.dataset, view.chosen.split, agent, ablation]

    def of(self, view: Explorer) -> dict[str, str]:
        """One of `OUTCOMES` for every episode, measured here or stored. Empty while any is unknown."""
        found = []
        for agent, ablation in view.whole_split.sides:
            known = self._known(view, agent, ablation)
            stored = None if len(known) == len(view.episodes) else view.stored_run(agent, ablation)
            found.append(known if stored is None else successes(stored))
        before, after = found
        if after and view.chosen.ablation.is_numeric:  # a study leaves out what has no number to edit
            plain = (key for key in before if not has_number(view.episodes[key].instruction))
            after = {key: before[key] for key in plain} | after
        if min(len(before), len(after)) < len(view.episodes):
            return {}
        return {key: OUTCOMES[before[key], after[key]] for key in view.episodes}

    def measure(self, view: Explorer) -> None:
        by_house = sorted(view.episodes.values(), key=lambda episode: episode.scan)
        size = min(BATCH_SIZE, len(by_house) // 10 + 1)
        for first in range(0, len(by_house), size):
            for side, (agent, ablation) in enumerate(view.whole_split.sides):
                known = self._known(view, agent, ablation)
                jobs = [Job(it, ablation) for it in by_house[first : first + size] if it.id not in known]
                with progress.part(2 * first + side * size, 2 * len(by_house), size):
                    traces = view.lab.rollouts(view.load(agent), jobs, keep_steps=False)
                known.update((trace.episode.id, succeeded(view.folder, trace)) for trace in traces)
