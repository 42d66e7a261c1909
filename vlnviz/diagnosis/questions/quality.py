"""How good is it? The dataset's metrics, and success in each slice of the episodes."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, Unit, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import Section
from vlnviz.metrics.names import DISTANCES, metric_label
from vlnviz.studies.tables.slices import SLICINGS, with_shapes

_FAILED = "that it fails"


def success(evidence: Evidence) -> Measure:
    failed = evidence.cases(~evidence.solved)
    return measured("success", "Success", "rate", evidence.observed(evidence.solved), failed, _FAILED)


def _scores(evidence: Evidence) -> Iterator[Section]:
    failed, scores = evidence.cases(~evidence.solved), []
    for metric in evidence.vanilla.metrics:
        unit = cast(Unit, DISTANCES.get(metric, "rate"))
        observed = evidence.observed(evidence.vanilla.means(metric))
        scores.append(measured(f"scores/{metric}", metric_label(metric), unit, observed, failed, _FAILED))
    yield Section("scores", "Scores", scores)


def _slices(name: str, evidence: Evidence) -> Iterator[Section]:
    slicing, facts = SLICINGS[name], evidence.vanilla.facts
    if not slicing.is_stored:
        facts = with_shapes(facts, evidence.folder, evidence.episodes)
    slices = []
    for part in slicing.slices(facts):
        members = np.asarray(part.members(facts), bool)
        observed = evidence.observed(evidence.solved, members)
        failed = evidence.cases(members & ~evidence.solved)
        slices.append(measured(f"by_{name}/{part.label}", part.label, "rate", observed, failed, _FAILED))
    if len(slices) > 1:
        yield Section(f"by_{name}", f"Success by {slicing.title}", slices)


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
