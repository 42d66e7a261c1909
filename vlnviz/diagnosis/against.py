"""Sets one agent's diagnosis against another's: does each number differ, and did a fix help?"""

import math
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace

from vlnviz.diagnosis.concluding import Concluded, caveats_of, with_measures
from vlnviz.diagnosis.measure import Measure, Versus, difference_unit, written, written_gap
from vlnviz.diagnosis.result import Diagnosis, Finding, better_or_worse, verdict_on
from vlnviz.metrics.names import OF_ONE_PROGRAM
from vlnviz.metrics.statistics import Difference, Interval, tested_together

_METHOD = (
    "A difference is {} minus {}, paired by episode. Holm's correction covers the differences in "
    "success and in both agents' findings as one family, and all other differences as another."
)


def set_against(own: Concluded, other: Concluded) -> Diagnosis:
    mine, theirs = own.diagnosis, other.diagnosis
    if mine.agent == theirs.agent:
        mine, theirs = replace(mine, agent=f"A: {mine.agent}"), replace(theirs, agent=f"B: {theirs.agent}")
    led = {mine.success.key, *(finding.measure.key for finding in (*mine.findings, *theirs.findings))}
    differences = _differences(own.measures, other.measures, led)

    def compared(measure: Measure) -> Measure:
        if measure.key not in differences:
            return measure
        return replace(measure, versus=Versus(other.measures[measure.key].interval, differences[measure.key]))

    def judged(finding: Finding) -> Finding:
        measure = compared(finding.measure)
        return replace(finding, measure=measure, versus=_verdict(finding, measure, mine.agent, theirs.agent))

    # A symptom of a graver fault can shrink without being mended.
    symptoms = [finding for finding in mine.further if finding.follows_from]
    stated, mended = {finding.topic for finding in (*mine.findings, *symptoms)}, []
    for finding in theirs.findings:
        difference = differences.get(finding.measure.key, Difference())
        if finding.topic not in stated and _is_better(finding, difference):
            now = compared(own.measures[finding.measure.key])
            gap = written_gap(difference, now.unit)
            sentence = f"For {mine.agent} it is {_as_in(finding, now.interval)}, which is better ({gap})."
            mended.append(replace(finding, versus=sentence, mended_to=now))
    return replace(
        mine,
        against=theirs.agent,
        success=compared(mine.success),
        findings=list(map(judged, mine.findings)),
        further=list(map(judged, mine.further)),
        mended=mended,
        answers=with_measures(mine.answers, compared),
        method=[*mine.method, _METHOD.format(mine.agent, theirs.agent)],
        caveats=caveats_of(own.evidence, other.evidence),
        other_left_out=theirs.left_out,
    )


def _differences(
    own: Mapping[str, Measure], other: Mapping[str, Measure], led: Set[str]
) -> dict[str, Difference]:
    """Tests each number that both have. One that shows twice, as the stop's gain does, is one test."""
    tests: dict[tuple[object, ...], list[str]] = defaultdict(list)
    shared = (own.keys() & other.keys()) - {f"scores/{metric}" for metric in OF_ONE_PROGRAM}
    for key in sorted(shared, key=lambda key: (key not in led, key)):
        a, b = own[key].observed, other[key].observed
        tests[
            difference_unit(own[key].unit), tuple(a.episodes), a.values.tobytes(), b.values.tobytes()
        ].append(key)
    differences: dict[str, Difference] = {}
    for is_led in (True, False):
        family = [keys for keys in tests.values() if (keys[0] in led) == is_led]
        tested = tested_together([own[keys[0]].minus(other[keys[0]]) for keys in family])
        differences |= {key: found for keys, found in zip(family, tested, strict=True) for key in keys}
    return differences


def _is_better(finding: Finding, difference: Difference) -> bool:
    return difference.is_significant and better_or_worse(difference, finding.higher_is_worse) == "better"


def _as_in(finding: Finding, interval: Interval) -> str:
    """Writes another agent's number as the finding's sentence writes its own."""
    return written(
        interval, finding.measure.unit, signed=None if finding.measure.text in finding.text else False
    )


def _verdict(finding: Finding, measure: Measure, agent: str, other: str) -> str:
    if not measure.versus or math.isnan(measure.versus.difference.p):
        return f"This could not be measured for {other}."
    theirs, difference = measure.versus
    verdict = verdict_on(agent, difference, finding.higher_is_worse)
    gap = written_gap(difference, measure.unit)
    return f"For {other} it is {_as_in(finding, Interval(theirs.value))}: {verdict} ({gap})."
