"""How good is it? The dataset's metrics, and success in each slice of the episodes."""

import math
from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, Unit, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import Section
from vlnviz.metrics.names import DISTANCES, metric_label
from vlnviz.studies.estimates import Estimate
from vlnviz.studies.tables.slices import SLICINGS, with_shapes

_FAILED = "that it fails"


def success(evidence: Evidence) -> Measure:
    if estimates := evidence.vanilla.estimates():
        return _estimated("success", "Success", "sr", estimates["sr"], evidence)
    failed = evidence.cases(evidence.failed)
    return measured("success", "Success", "rate", evidence.observed(evidence.solved), failed, _FAILED)


def _unit(metric: str) -> Unit:
    return cast(Unit, DISTANCES.get(metric, "rate"))


def _estimated(key: str, label: str, metric: str, estimate: Estimate, evidence: Evidence) -> Measure:
    """It has no value, and so is tested against nothing."""
    failed = evidence.cases(evidence.failed)
    return Measure(
        key=key,
        label=f"{label} (estimate)",
        unit=_unit(metric),
        value=math.nan,
        low=math.nan,
        high=math.nan,
        estimate=estimate,
        observed=evidence.observed(np.full(len(evidence.ids), math.nan)),
        cases=failed,
        cases_are="that it surely fails",
        example=next(iter(failed), None),
    )


def _scores(evidence: Evidence) -> Iterator[Section]:
    failed, vanilla, scores = evidence.cases(evidence.failed), evidence.vanilla, []
    for metric in vanilla.metrics:
        if (has_it := vanilla.has(metric)).any():
            observed = evidence.observed(vanilla.means(metric), has_it)
            scores.append(
                measured(f"scores/{metric}", metric_label(metric), _unit(metric), observed, failed, _FAILED)
            )
    for metric, estimate in vanilla.estimates().items():
        scores.append(_estimated(f"scores/{metric}", metric_label(metric), metric, estimate, evidence))
    yield Section("scores", "Scores", scores)


def _slices(name: str, evidence: Evidence) -> Iterator[Section]:
    """Of success or, where that is not known, of nDTW."""
    slicing, facts = SLICINGS[name], evidence.vanilla.facts
    if not slicing.is_stored:
        facts = with_shapes(facts, evidence.folder, evidence.episodes)
    title, key, values = "Success", f"by_{name}", evidence.solved.astype(float)
    if not evidence.vanilla.knows_success:  # under other keys, so that it is never set against a success
        title, key, values = "nDTW", f"by_{name}/ndtw", evidence.vanilla.means("ndtw")
    slices = []
    for part in slicing.slices(facts):
        members = np.asarray(part.members(facts), bool)
        observed = evidence.observed(values, members)
        failed = evidence.cases(members & evidence.failed)
        slices.append(measured(f"{key}/{part.label}", part.label, "rate", observed, failed, _FAILED))
    if len(slices) > 1:
        yield Section(f"by_{name}", f"{title} by {slicing.title}", slices)


QUESTION = Question(
    "quality",
    "How good is it?",
    [
        Part("scores", "the scores", _scores),
        *(
            Part(f"by_{name}", f"slices by {it.title}", partial(_slices, name))
            for name, it in SLICINGS.items()
        ),
    ],
)
