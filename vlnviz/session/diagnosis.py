"""The selection's runs on one episode's pairs, and a sentence on where each got lost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.division import Division
from vlnviz.landmarks.alignment import words_of_pair
from vlnviz.landmarks.legs import Diagnosis, diagnose_run
from vlnviz.navigation.story import ending
from vlnviz.session.explorer import Explorer, original_and_ablated
from vlnviz.text.wording import listing

_MOST_LISTED = 4


def masked_words(view: Explorer, division: Division) -> frozenset[int]:
    """Clicked words count positions in the text that they were clicked in."""
    is_same = (view.chosen.text or view.episode.instruction) == division.episode.instruction
    return frozenset(view.chosen.masked if is_same else ())


def _listed(pairs: Sequence[int]) -> str:
    return f"sub-instruction{'s' * (len(pairs) > 1)} {listing(pair + 1 for pair in pairs)}"


def _story(view: Explorer, run: Diagnosis) -> str:
    step, ends = run.alignment.departure, ending(view.folder, run.whole)
    if step is None:
        whole = f"keeps to the path and {ends}"
    elif step == len(run.whole.episode.path) - 1:
        whole = f"follows the path, walks on past the goal and {ends}"
    else:
        deed = "stops early" if run.whole.steps[step].chosen.viewpoint is None else "leaves the path"
        whole = f"{deed} at step {step + 1}, on {_listed(run.alignment.due[step])}, and {ends}"
    lost = [pair for pair, leg in enumerate(run.legs) if leg.lost]
    if len(lost) > _MOST_LISTED:
        return f"{whole}. In turn, it gets lost {len(lost)} times, first on {_listed(lost[:1])}."
    return f"{whole}. In turn, it {f'gets lost on {_listed(lost)}' if lost else 'never gets lost'}."


def _subject(division: Division, ablation: Ablation) -> str:
    whole = [pair for pair in range(len(division)) if words_of_pair(division, pair) <= ablation.masked_words]
    rest = replace(
        ablation,
        masked_words=ablation.masked_words.difference(*(words_of_pair(division, at) for at in whole)),
    )
    edits = [f"{_listed(whole)} masked"] if whole else []
    edits += [rest.describe()] * rest.edits_anything
    return f"With {' and '.join(edits)}, it"


def diagnosed_ablation(view: Explorer, division: Division) -> Ablation:
    return replace(view.chosen.ablation, text=None, masked_words=masked_words(view, division))


def diagnose(view: Explorer, division: Division) -> list[Diagnosis]:
    """The original run and, if the selection edits anything, the ablated one."""
    ablation = diagnosed_ablation(view, division)
    return original_and_ablated(partial(diagnose_run, view.runner, view.agent, division), ablation)


def stories(view: Explorer, division: Division, runs: Sequence[Diagnosis]) -> list[str]:
    subjects = [view.chosen.agent, *(_subject(division, run.whole.ablation) for run in runs[1:])]
    return [f"{subject} {_story(view, run)}" for subject, run in zip(subjects, runs, strict=True)]
