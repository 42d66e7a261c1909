"""What does it use? What each ablation costs, beside its control, and the words and objects that matter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import get_setting
from vlnviz.attribution.importances import Importance
from vlnviz.diagnosis.evidence import OBJECTS, WORDS, Evidence
from vlnviz.diagnosis.measure import Case, Measure, Observed, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import LeftOut, Section
from vlnviz.metrics.statistics import holm
from vlnviz.studies.tables.reach import why_doubted, why_unreached

NO_INSTRUCTION, NO_VISION, SWAPPED_SIDES = "no-instruction", "no-vision", "swap-left-right"

_OF_WORDS = (NO_INSTRUCTION, "mask-object", "mask-direction", "mask-numeric", SWAPPED_SIDES)
_OF_VIEWS = (NO_VISION, "mask-visible", "mask-foreground", "mask-mentioned", "flip")
_CONTROL_NOTE = (
    "A control takes as much away at random, so only the change beyond it is due to what was chosen."
)


def _ablation(setting: str, evidence: Evidence) -> Iterator[Section | LeftOut]:
    kind, ablated = get_setting(setting), evidence.ablated[setting]
    # A program that has walked the skill tests does read the file that it is given.
    if why := why_unreached(ablated) or ("" if evidence.skills else why_doubted(ablated, evidence.vanilla)):
        yield LeftOut(setting, setting, f"No effect is given: {why}.")
        return
    covered, success = evidence.covered_by(ablated), evidence.success_under(setting)
    lost = evidence.cases_under(setting, ~ablated.solved & evidence.solved[covered])
    change = partial(measured, unit="points", cases=lost, cases_are="that it then loses")
    observed = evidence.observed(success - evidence.solved, covered)
    left = {"success": float(success[covered].mean())}
    changes, notes = (
        [change(f"uses/{setting}", f"With {kind.meaning}", observed=observed, details=left)],
        [],
    )
    if kind.control in evidence.ablated:
        controlled = evidence.success_under(kind.control)
        observed = evidence.observed(success - controlled, covered)
        left = {"success under the control": float(controlled[covered].mean())}
        changes.append(
            change(f"uses/{setting}/control", "… beyond its control", observed=observed, details=left)
        )
        notes.append(_CONTROL_NOTE)
    yield Section("uses", "Change in success under each ablation", changes, notes)


def _importances(of: str, evidence: Evidence) -> Iterator[Section]:
    found = evidence.importances[of]
    effects = [_importance(of, evidence, item) for item in found.items]
    # They lead to no finding, so they are a family of tests of their own.
    corrected = holm([effect.p for effect in effects])
    effects = [replace(effect, p_holm=p) for effect, p in zip(effects, corrected, strict=True)]
    note = (
        "How far masking each lowers the probability of the agent's own choice, at the step where that "
        f"changes most. From a sample of {found.episodes:,} episodes."
    )
    yield Section(of, f"{of.capitalize()} that matter", effects, [note])


def _importance(of: str, evidence: Evidence, item: Importance) -> Measure:
    episodes, example = evidence.vanilla.episodes, item.example
    clusters = np.unique(item.clusters, return_inverse=True)[1]
    unchanged = Ablation()
    cases = [Case(episodes[key].dataset, episodes[key].split, key, unchanged) for key in item.episodes]
    effect = measured(
        f"{of}/{item.name}",
        item.name,
        "points",
        Observed(item.episodes, clusters, np.array(item.effects)),
        cases,
        "that have it",
        {} if item.attention is None else {"share of the attention": item.attention},
    )
    masked = Ablation(
        masked_words=frozenset(() if example.word is None else [example.word]),
        masked_objects=frozenset(example.objects),
    )
    typical = cases[item.episodes.index(example.episode)]
    return replace(effect, example=typical._replace(ablation=masked, step=example.step))


def _ablation_part(setting: str) -> Part:
    return Part(setting, setting, partial(_ablation, setting), setting, get_setting(setting).control)


QUESTION = Question(
    "uses",
    "What does it use?",
    [
        *map(_ablation_part, (*_OF_WORDS, *_OF_VIEWS)),
        Part(WORDS, "the words that matter", partial(_importances, WORDS), WORDS),
        Part(OBJECTS, "the objects that matter", partial(_importances, OBJECTS), OBJECTS),
    ],
)
