"""Sets one agent's diagnosis against another's: does each number differ, and did a fix help?"""

import math
from dataclasses import replace

from vlnviz.diagnosis.concluding import Concluded, with_measures
from vlnviz.diagnosis.measure import Measure, Versus, difference_unit, written
from vlnviz.diagnosis.result import Diagnosis, Finding
from vlnviz.metrics.statistics import SIGNIFICANT, Difference, Interval, tested_together

_METHOD = (
    "A difference is {} minus {}, paired by episode. Holm's correction covers the differences in both "
    "agents' findings as one family, and all other differences as another."
)


def set_against(own: Concluded, other: Concluded) -> Diagnosis:
    mine, theirs = own.diagnosis, other.diagnosis
    if mine.agent == theirs.agent:
        mine, theirs = replace(mine, agent=f"A: {mine.agent}"), replace(theirs, agent=f"B: {theirs.agent}")
    shared = [key for key in own.measures if key in other.measures]
    led = {finding.measure.key for finding in (*mine.findings, *theirs.findings)}
    differences: dict[str, Difference] = {}
    for family in ([key for key in shared if key in led], [key for key in shared if key not in led]):
        tested = tested_together([own.measures[key].minus(other.measures[key]) for key in family])
        differences |= zip(family, tested, strict=True)

    def compared(measure: Measure) -> Measure:
        if measure.key not in differences:
            return measure
        return replace(measure, versus=Versus(other.measures[measure.key].interval, differences[measure.key]))

    def judged(finding: Finding) -> Finding:
        measure = compared(finding.measure)
        return replace(finding, measure=measure, versus=_verdict(finding, measure, theirs.agent))

    held, mended = {finding.topic for finding in (*mine.findings, *mine.further)}, []
    for finding in theirs.findings:
        if finding.topic not in held and finding.measure.key in differences:
            measure = compared(own.measures[finding.measure.key])
            if differences[measure.key].is_significant and not _is_worse(finding, differences[measure.key]):
                mended.append(replace(finding, versus=_now(measure, mine.agent), mended_to=measure))
    return replace(
        mine,
        against=theirs.agent,
        success=compared(mine.success),
        findings=list(map(judged, mine.findings)),
        further=list(map(judged, mine.further)),
        mended=mended,
        answers=with_measures(mine.answers, compared),
        method=[*mine.method, _METHOD.format(mine.agent, theirs.agent)],
        caveats=list(dict.fromkeys([*mine.caveats, *theirs.caveats])),
    )


def _is_worse(finding: Finding, difference: Difference) -> bool:
    return (difference.value > 0) == finding.higher_is_worse


def _gap(measure: Measure) -> str:
    assert measure.versus
    return written(measure.versus.difference.interval, difference_unit(measure.unit))


def _verdict(finding: Finding, measure: Measure, other: str) -> str:
    if not measure.versus or math.isnan(measure.versus.difference.p):
        return f"This could not be measured for {other}."
    theirs, difference = measure.versus
    is_signed = measure.unit == "score" or measure.text in finding.text
    both = f"{other}, which has {written(Interval(theirs.value), measure.unit, is_signed)}"
    if difference.is_significant:
        verdict = "worse" if _is_worse(finding, difference) else "better"
        return f"Here it is {verdict} than {both}: the gap is {_gap(measure)}."
    corrected = " after correction" if difference.p < SIGNIFICANT else ""
    return f"It is not shown{corrected} to differ from {both}: the gap is {_gap(measure)}."


def _now(measure: Measure, agent: str) -> str:
    return f"{agent} has {measure.text}: the gap is {_gap(measure)}."
