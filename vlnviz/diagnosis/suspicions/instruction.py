"""Faults in how it reads its instruction. Most other defects can follow from these."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, Observed, measured
from vlnviz.diagnosis.questions.gains import TRUE_FIRST_STEP
from vlnviz.diagnosis.questions.uses import NO_INSTRUCTION, SWAPPED_SIDES
from vlnviz.diagnosis.suspicions.suspicion import (
    CHANCE_MARGIN,
    MOST,
    NEAR_CHANCE,
    NEARLY_ALL,
    Facts,
    Suspicion,
)
from vlnviz.diagnosis.suspicions.weaknesses import calling_for
from vlnviz.metrics.mistakes import PASSED_THE_GOAL, WRONG_FIRST_STEP
from vlnviz.metrics.names import is_rate
from vlnviz.metrics.statistics import SIGNIFICANT, Clusters, holm
from vlnviz.studies.tables.scores import Mask

_LEAST_LOST = 0.1  # of the episodes
_CLEAR = 0.01  # a p-value at which one test speaks against a suspicion
_SLIGHT = 0.05  # a change in a rate

_LOST = (
    "first_step",
    "later_wrong_turn",
    "stopped_early",
    "out_of_steps",
    "slice",
    "ignores_direction_words",
)
"""What shows in an agent that does not get the way from its instruction."""

_OF_MIRRORING = (
    ("skills/turn", -1, "told to turn one way, it scores {}, where −1 is always the other way"),
    (f"uses/{SWAPPED_SIDES}", 1, "with the two words swapped, success changes by {}"),
    (
        "habits/named_turn",
        -1,
        "at the first turn that is named it scores {}, where −1 is always the other way",
    ),
)
"""Each measure that can show it, with the sign that it then has."""


def mirrors_left_and_right(facts: Facts) -> Iterator[Suspicion]:
    stake = float((calling_for("turn", facts.evidence) & ~facts.evidence.solved).mean())
    for key, sign, clause in _OF_MIRRORING:
        if measure := facts.measures.get(key):
            yield Suspicion(
                topic="mirrors_left_right",
                claim="mirrors left and right",
                text=f"It mirrors left and right: {clause.format(measure.text)}.",
                measure=measure,
                p=measure.p,
                fits=sign * measure.value > 0,
                stake=stake,
                stake_is="an upper bound",
                touches=1,
                is_outright=True,
                higher_is_worse=sign > 0,
                symptoms=(*_LOST, "ignores_text", "skill_turn", "skill_order"),
                related=facts.keys_of(key.partition("/")[0]),
            )


def ignores_the_text(facts: Facts) -> Iterator[Suspicion]:
    evidence = facts.evidence
    if f"uses/{NO_INSTRUCTION}" not in facts.measures:
        return
    shows_a_skill = any(p < SIGNIFICANT for p in holm([it.p for it in facts.skills.values()]))
    is_possible = not shows_a_skill and _lost_beyond_help(evidence) >= _LEAST_LOST
    is_same = _walks_the_same(evidence, NO_INSTRUCTION)
    same = measured(
        "same_walk",
        "The same walk with every word masked",
        "rate",
        evidence.observed(is_same),
        evidence.cases_under(NO_INSTRUCTION, (is_same & ~evidence.solved)[None]),
        "that it fails in the same way",
    )
    by_walks = Suspicion(
        topic="ignores_text",
        claim="ignores the text of its instruction",
        text=f"It ignores the text: with every word masked, {same.text} of its walks stay the same.",
        measure=same,
        p=same.p_against(MOST),
        fits=is_possible and same.value >= NEARLY_ALL,
        stake=1 - facts.success,
        stake_is="an upper bound",
        touches=1,
        is_outright=True,
        symptoms=(*_LOST, "ignores_object_words", "skill_"),
        related=facts.keys_of("uses"),
    )
    yield by_walks
    if facts.skills:
        skill = _all_skills(facts)
        yield replace(
            by_walks,
            text=f"It ignores the text: over all skill tests it scores {skill.text}, where 0 is chance.",
            measure=skill,
            p=skill.p_against(CHANCE_MARGIN),
            fits=is_possible and abs(skill.value) < NEAR_CHANCE and _differs_by_chance_alone(evidence),
            higher_is_worse=False,
            related=facts.keys_of("skills"),
        )


def _shared_metrics(evidence: Evidence, setting: str) -> list[str]:
    """Those that both runs have in every episode."""
    vanilla, ablated = evidence.vanilla, evidence.ablated[setting]
    shared = (name for name in vanilla.metrics if name in ablated.metrics)
    return [name for name in shared if (vanilla.has(name) & ablated.has(name)).all()]


def _walks_the_same(evidence: Evidence, setting: str) -> Mask:
    """Equal scores stand for equal paths, which shipped runs do not keep."""
    vanilla, ablated = evidence.vanilla, evidence.ablated[setting]
    equal = [
        np.isclose(ablated.means(name), vanilla.means(name)) for name in _shared_metrics(evidence, setting)
    ]
    return np.asarray(np.all(equal, axis=0))


def _lost_beyond_help(evidence: Evidence) -> float:
    """The share that neither a first move nor a stop mends. Only there is the text sure to be missed."""
    mended = evidence.solved | evidence.fails_by(PASSED_THE_GOAL)
    if TRUE_FIRST_STEP in evidence.ablated:
        return float((~mended & (evidence.success_under(TRUE_FIRST_STEP) == 0)).mean())
    return float((~mended & ~evidence.fails_by(WRONG_FIRST_STEP)).mean())


def _differs_by_chance_alone(evidence: Evidence) -> bool:
    """Whether its walks without the text may be other ones only because it draws at random."""
    vanilla, masked = evidence.vanilla, evidence.ablated[NO_INSTRUCTION]
    clusters = Clusters(evidence.clusters)
    changes = {
        name: clusters.paired(masked.means(name), vanilla.means(name), is_rate(name))
        for name in _shared_metrics(evidence, NO_INSTRUCTION)
    }
    if any(change.p < _CLEAR for change in changes.values()):
        return False
    # To force the move that it makes anyway changes nothing, unless it draws at random on the way.
    starts_right = np.array([walk.starts_right for walk in evidence.walks], bool)
    if TRUE_FIRST_STEP in evidence.ablated and starts_right.any():
        return bool(_walks_the_same(evidence, TRUE_FIRST_STEP)[starts_right].mean() < NEARLY_ALL)
    return all(max(-it.low, it.high) < _SLIGHT for name, it in changes.items() if is_rate(name))


def _all_skills(facts: Facts) -> Measure:
    skills = list(facts.skills.values())
    starts = [f"{skill.key}/{start}" for skill in skills for start in skill.observed.clusters.tolist()]
    observed = Observed(
        [episode for skill in skills for episode in skill.observed.episodes],
        np.unique(starts, return_inverse=True)[1],
        np.concatenate([skill.observed.values for skill in skills]),
    )
    cases = [case for skill in skills for case in skill.cases]
    pooled = measured("all_skills", "All skill tests", "score", observed, cases, skills[0].cases_are)
    return replace(pooled, example=skills[0].example)
