"""An agent's original and ablated runs on one episode's pairs, and a sentence on where each got lost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.landmarks.alignment import align, words_of_pair
from vlnviz.landmarks.legs import Diagnosis, diagnose_run
from vlnviz.navigation import progress
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import ending
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.text.wording import listing

_MOST_LISTED = 4


def ablation_on_pairs(ablation: Ablation, episode: Episode, division: Division) -> Ablation:
    """What is left of an episode's ablation for the text of its pairs.

    A retyped text has no pairs. Clicked words are positions in the text that they were clicked in, so they
    stay only if the pairs have that text.
    """
    is_same_text = (ablation.text or episode.instruction) == division.episode.instruction
    return replace(ablation, text=None, masked_words=ablation.masked_words if is_same_text else frozenset())


def ablations_on_pairs(ablation: Ablation, episode: Episode, division: Division) -> list[Ablation]:
    """That of the original run and, if it edits anything, the ablation."""
    original, on_pairs = Ablation(seed=ablation.seed), ablation_on_pairs(ablation, episode, division)
    return [original, on_pairs] if on_pairs.edits_anything else [original]


def diagnose(
    runner: Runner, agent: Agent, episode: Episode, division: Division, ablation: Ablation
) -> list[Diagnosis]:
    ablations = ablations_on_pairs(ablation, episode, division)
    return progress.in_turn(partial(diagnose_run, runner, agent, division), ablations)


def diagnose_imported(division: Division, trace: Trace) -> Diagnosis:
    """Of a run that was made outside vlnviz, on the whole instruction."""
    if trace.text.source != division.episode.instruction:
        raise InputError(
            f"{trace.agent} read another text than these sub-instructions', so its steps cannot be set "
            "against them. Undo the edit of the text, or choose an agent that can run here."
        )
    return Diagnosis(trace, align(division, trace), legs=[])


def _listed(pairs: Sequence[int]) -> str:
    noun = "sub-instructions" if len(pairs) > 1 else "sub-instruction"
    return f"{noun} {listing(pair + 1 for pair in pairs)}"


def _story(folder: DataFolder, run: Diagnosis) -> str:
    step, ends = run.alignment.departure, ending(folder, run.whole)
    if step is None:
        whole = f"keeps to the path and {ends}"
    elif step == len(run.whole.episode.path) - 1:
        whole = f"follows the path, walks on past the goal and {ends}"
    else:
        deed = "stops early" if run.whole.steps[step].chosen.viewpoint is None else "leaves the path"
        whole = f"{deed} at step {step + 1}, on {_listed(run.alignment.due[step])}, and {ends}"
    if not run.legs:
        return f"{whole}."
    lost = [pair for pair, leg in enumerate(run.legs) if leg.lost]
    in_turn = "In turn, with no move forced" if run.whole.ablation.edits_moves else "In turn"
    if len(lost) > _MOST_LISTED:
        return f"{whole}. {in_turn}, it gets lost {len(lost)} times, first on {_listed(lost[:1])}."
    return f"{whole}. {in_turn}, it {f'gets lost on {_listed(lost)}' if lost else 'never gets lost'}."


def _ablated_subject(division: Division, ablation: Ablation) -> str:
    whole = [pair for pair in range(len(division)) if words_of_pair(division, pair) <= ablation.masked_words]
    rest = replace(
        ablation,
        masked_words=ablation.masked_words.difference(*(words_of_pair(division, at) for at in whole)),
    )
    edits = [f"{_listed(whole)} masked"] if whole else []
    if rest.edits_anything:
        edits.append(rest.describe())
    return f"With {' and '.join(edits)}, it"


def stories(folder: DataFolder, agent: str, division: Division, runs: Sequence[Diagnosis]) -> list[str]:
    subjects = [agent, *(_ablated_subject(division, run.whole.ablation) for run in runs[1:])]
    return [f"{subject} {_story(folder, run)}" for subject, run in zip(subjects, runs, strict=True)]
