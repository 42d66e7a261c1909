"""What would help most? The success that an oracle's help adds, and its recovery from a wrong move."""

from collections.abc import Iterator

import numpy as np

from vlnviz.diagnosis.evidence import NEEDS_SUCCESS, PATHS, Evidence
from vlnviz.diagnosis.measure import Measure, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import LeftOut, Section
from vlnviz.metrics.intervals import Doubles
from vlnviz.metrics.mistakes import PASSED_THE_GOAL

TRUE_FIRST_STEP, WRONG_STEP = "true-first-step", "wrong-step"

_STOP = "the stop's gain"
_MENDED = "that this help mends"


def _gains(gain: Measure) -> Section:
    return Section("gains", "Success that one kind of help adds", [gain])


def _with_help(helped: Doubles) -> dict[str, float]:
    return {"success with it": float(helped.mean())}


def _first_step(evidence: Evidence) -> Iterator[Section]:
    helped = evidence.success_under(TRUE_FIRST_STEP)
    cases = evidence.cases_under(TRUE_FIRST_STEP, evidence.ablated[TRUE_FIRST_STEP].solved & ~evidence.solved)
    observed = evidence.observed(helped - evidence.solved)
    label = "The first move is the route's"
    yield _gains(measured("gains/first_step", label, "points", observed, cases, _MENDED, _with_help(helped)))


def _stop(evidence: Evidence) -> Iterator[Section | LeftOut]:
    """From the walks or, for Habitat's scores alone, from the failures that oracle success counts."""
    vanilla = evidence.vanilla
    if not vanilla.knows_success:
        yield LeftOut("stop", _STOP, *NEEDS_SUCCESS)
        return
    if evidence.has(PATHS):
        passed = evidence.fails_by(PASSED_THE_GOAL)
    elif not vanilla.is_shipped and "osr" in vanilla.metrics and vanilla.has("osr").all():
        passed = (vanilla.means("osr") > 0) & evidence.failed
    else:
        yield LeftOut("stop", _STOP, *evidence.lacks[PATHS])
        return
    observed, cases = evidence.observed(passed), evidence.cases(passed)
    helped = _with_help((evidence.solved | passed).astype(float))
    yield _gains(
        measured("gains/stop", "It stops once it is at the goal", "points", observed, cases, _MENDED, helped)
    )


def _recovery(evidence: Evidence) -> Iterator[Section | LeftOut]:
    misled = evidence.ablated[WRONG_STEP]
    was_forced = np.ones_like(misled.solved) if misled.edited is None else misled.edited
    tries = was_forced.sum(axis=0)
    counted = evidence.solved & (tries > 0)
    if not counted.any():
        yield LeftOut("recovery", "recovery", "It solves no episode in which a wrong move can be forced.")
        return
    kept = (misled.solved & was_forced).sum(axis=0) / np.maximum(tries, 1)
    recovery = measured(
        "recovery/wrong_step",
        "Still solved after one wrong move",
        "rate",
        evidence.observed(kept, counted),
        evidence.cases_under(WRONG_STEP, was_forced & ~misled.solved & evidence.solved),
        "that it loses to the wrong move",
    )
    note = "Of the episodes that it solves unaided. One move off the route is forced, at a seeded step."
    yield Section("recovery", "Recovery", [recovery], [note])


QUESTION = Question(
    "gains",
    "What would help most?",
    [
        Part("first_step", "the first step's gain", _first_step, TRUE_FIRST_STEP),
        Part("stop", _STOP, _stop),
        Part("recovery", "recovery", _recovery, WRONG_STEP),
    ],
)
