"""Turns evidence into a diagnosis: corrects all of its tests together, and ranks what holds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vlnviz.diagnosis.answering import QUESTIONS, answer
from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure
from vlnviz.diagnosis.questions.quality import success
from vlnviz.diagnosis.result import Answer, Diagnosis, Finding
from vlnviz.diagnosis.sharing import shareable
from vlnviz.diagnosis.suspicions import instruction, walking, weaknesses
from vlnviz.diagnosis.suspicions.suspicion import Facts, Suspicion
from vlnviz.metrics.statistics import SIGNIFICANT, Clusters, holm
from vlnviz.studies import estimates
from vlnviz.studies.runs.findings import Say
from vlnviz.studies.tables.notes import run_notes
from vlnviz.text.wording import plural

SUSPECTED = (
    instruction.mirrors_left_and_right,
    instruction.ignores_the_text,
    walking.does_not_stop,
    walking.starts_wrong,
    walking.makes_mistakes,
    weaknesses.leaves_inputs_unused,
    weaknesses.lacks_skills,
    weaknesses.is_weak_in_slices,
)
"""Each gives its tests. Causes come before their symptoms."""

MOST_FINDINGS = 5
_LEAST_STAKE = 0.01  # unless no finding has as much
_WORTH_SAYING = 0.02  # of the episodes
_SMALL_SAMPLE = 100  # episodes


class Concluded(NamedTuple):
    diagnosis: Diagnosis
    measures: dict[str, Measure]  # all, with those that only a suspicion uses
    evidence: Evidence


def conclude(evidence: Evidence, say: Say) -> Concluded:
    answers = [answer(question, evidence, say) for question in QUESTIONS]
    measures = {it.key: it for part in answers for section in part.sections for it in section.measures}
    suspicions = [it for suspect in SUSPECTED for it in suspect(Facts(evidence, measures))]
    measures = {it.measure.key: it.measure for it in suspicions} | measures

    # A suspicion that uses a measure's own test adds none.
    uncorrected = [it for it in measures.values() if math.isnan(it.p_holm)]
    tests = [(it.key, it.p) for it in uncorrected] + [(it.measure.key, it.p) for it in suspicions]
    tests = [test for test in dict.fromkeys(tests) if not math.isnan(test[1])]
    corrected = dict(zip(tests, holm([p for _, p in tests]), strict=True))
    for measure in uncorrected:
        measures[measure.key] = replace(measure, p_holm=corrected.get((measure.key, measure.p), math.nan))

    held: dict[str, tuple[Suspicion, Finding]] = {}
    for it in sorted(suspicions, key=lambda suspicion: not _is_worth_saying(suspicion)):
        p_holm = corrected.get((it.measure.key, it.p), math.nan)
        if it.fits and p_holm < SIGNIFICANT and it.topic not in held:
            held[it.topic] = it, _finding(it, measures[it.measure.key], p_holm)
    ranked = _ranked(list(held.values()))
    causes = [it for it in ranked if _is_worth_saying(held[it.topic][0]) and not it.follows_from]
    least = _LEAST_STAKE if any(it.stake >= _LEAST_STAKE for it in causes) else 0
    findings = [it for it in causes if it.stake >= least or held[it.topic][0].is_outright][:MOST_FINDINGS]

    overall = success(evidence)
    diagnosis = Diagnosis(
        agent=shareable(evidence.vanilla.agent, evidence.folder),
        data=evidence.data,
        success=overall,
        findings=findings,
        further=[it for it in ranked if it not in findings],
        not_shown=list(dict.fromkeys(it.claim for it in suspicions if it.topic not in held)),
        tests=len(tests),
        no_finding="" if findings else _why_no_finding(evidence, len(tests)),
        answers=with_measures(answers, lambda measure: measures[measure.key]),
        method=_method(evidence, len(tests)),
        caveats=caveats_of(evidence),
    )
    return Concluded(diagnosis, measures | {overall.key: overall}, evidence)


def with_measures(answers: Sequence[Answer], changed: Callable[[Measure], Measure]) -> list[Answer]:
    """The same answers, with each measure changed."""
    return [
        part._replace(
            sections=[it._replace(measures=list(map(changed, it.measures))) for it in part.sections]
        )
        for part in answers
    ]


def _finding(suspicion: Suspicion, measure: Measure, p_holm: float) -> Finding:
    return Finding(
        topic=suspicion.topic,
        text=suspicion.text,
        measure=measure,
        stake=suspicion.stake,
        stake_is=suspicion.stake_is,
        p_holm=p_holm,
        higher_is_worse=suspicion.higher_is_worse,
        related=suspicion.related,
    )


def _ranked(held: Sequence[tuple[Suspicion, Finding]]) -> list[Finding]:
    """Outright faults first, and then by what is at stake. A cause has at least its symptoms' stake."""
    findings = {finding.topic: finding for _, finding in held}
    for suspicion, cause in held:
        if findings[cause.topic].follows_from or not _is_worth_saying(suspicion):
            continue
        unexplained = (it for it in findings.values() if not it.follows_from)
        symptoms = [it for it in unexplained if it.topic.startswith(tuple(suspicion.symptoms))]
        findings |= {it.topic: replace(it, follows_from=cause.topic) for it in symptoms}
        if (most := max((it.stake for it in symptoms), default=0)) > cause.stake:
            findings[cause.topic] = replace(cause, stake=most, stake_is="estimated")
    ranks = {it.topic: (not it.is_outright, -findings[it.topic].stake, -it.touches) for it, _ in held}
    return sorted(findings.values(), key=lambda finding: ranks[finding.topic])


def _is_worth_saying(suspicion: Suspicion) -> bool:
    return suspicion.touches >= _WORTH_SAYING


def caveats_of(*agents: Evidence) -> list[str]:
    """Names the stand-ins, each once. What holds of the skill tests alone stands under their table."""
    folder, data = agents[0].folder, agents[0].data
    scores = [it for evidence in agents for it in (evidence.vanilla, *evidence.ablated.values())]
    notes = [*folder.notes, *data.notes, *(note for it in scores for note in it.notes)]
    if data.episodes < _SMALL_SAMPLE:
        notes.append("With so few episodes, only the largest defects can show.")
    if not all(it.vanilla.knows_success for it in agents):
        notes.append(f"{estimates.METHOD} Only the episodes that fail by both have a first mistake.")
    notes += run_notes([run for it in scores for run in it.runs])
    return list(dict.fromkeys(shareable(note, folder) for note in notes))


def _why_no_finding(evidence: Evidence, tests: int) -> str:
    count = evidence.data.episodes
    episodes, more = f"{count:,} {plural('episode', count)}", "Give it more episodes."
    plainest = Clusters(evidence.clusters).paired(np.ones(count), np.zeros(count))
    if not plainest.p * max(tests, 1) < SIGNIFICANT:
        return f"A sample of {episodes} is too small for any finding. {more}"
    if count < _SMALL_SAMPLE and not evidence.solved.all():
        return (
            f"No defect is shown, but a sample of {episodes} is too small to show any but the largest. {more}"
        )
    return "These tests show no defect that costs it success."


def _method(evidence: Evidence, tests: int) -> list[str]:
    return [
        f"Brackets are 95% intervals, clustered by {evidence.cluster}, and in skill tests by start.",
        f"A finding is stated only if it holds at p < {SIGNIFICANT} after Holm's correction for all {tests} "
        f"tests, and if it shows in at least {_WORTH_SAYING:.0%} of the episodes.",
        "Findings are ranked by the points of success at stake. That is an oracle's gain where there is one, "
        "and otherwise an estimate or an upper bound. Stakes overlap, so they do not add up. A part that "
        "does not work at all, such as a first step at chance, ranks before any that is only weak.",
        "An example is the episode, of those behind a number, that is nearest to their median in where it "
        "ends, how far it walks and when it goes wrong. In a skill test it shows the commoner way to miss, "
        "and for a word the effect nearest to the mean.",
    ]
