"""Where does it first go wrong? The first mistakes of the episodes that it fails, and its habits."""

from collections.abc import Iterator

import numpy as np

from vlnviz.diagnosis.evidence import PATHS, Evidence
from vlnviz.diagnosis.measure import Measure, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import Section
from vlnviz.metrics.mistakes import MISTAKES, NO_ANSWER, WANDERING

_TURN_NOTE = (
    "The named turn is the route's first, where that is to the side which the instruction names first and "
    "the agent got there. Its score is the share that turns as written minus the share that turns the "
    "other way."
)


def mistake_key(kind: str) -> str:
    return f"mistakes/{kind.replace(' ', '_')}"


def _first_mistakes(evidence: Evidence) -> Iterator[Section]:
    shares = []
    for kind in MISTAKES:
        members = evidence.fails_by(kind)
        if kind != NO_ANSWER or members.any():
            observed, cases = evidence.observed(members), evidence.cases(members)
            shares.append(
                measured(mistake_key(kind), kind.capitalize(), "rate", observed, cases, "that end so")
            )
    note = "Shares of all episodes, by the mistake that cost each. A detour that it mended is no mistake."
    yield Section("mistakes", "First mistakes", shares, [note])


def _habits(evidence: Evidence) -> Iterator[Section]:
    habits = [_first_move(evidence), *_named_turn(evidence), _running_out(evidence), _wandering(evidence)]
    notes = [_TURN_NOTE] if len(habits) == 4 else []
    yield Section("habits", "Habits", habits, [*notes, f"Wandering: {WANDERING[0].lower()}{WANDERING[1:]}"])


def first_move_chances(evidence: Evidence) -> list[float]:
    """How often a move at random would be the right first one."""
    return [1 / max(walk.first_moves, 1) for walk in evidence.walks]


def _first_move(evidence: Evidence) -> Measure:
    is_right = np.array([walk.starts_right for walk in evidence.walks])
    return measured(
        "habits/first_move",
        "The first move is the route's",
        "rate",
        evidence.observed(is_right),
        evidence.cases(~is_right),
        "that start with another move",
        {"by chance": float(np.mean(first_move_chances(evidence)))},
    )


def _named_turn(evidence: Evidence) -> Iterator[Measure]:
    turns = np.array([walk.turn for walk in evidence.walks], float)
    if (counted := ~np.isnan(turns)).any():
        yield measured(
            "habits/named_turn",
            "It takes the named turn",
            "score",
            evidence.observed(turns, counted),
            evidence.cases(turns == -1),
            "in which it turns the other way",
            {
                "as written": float((turns[counted] == 1).mean()),
                "other way": float((turns[counted] == -1).mean()),
            },
        )


def _running_out(evidence: Evidence) -> Measure:
    ran_out = np.array([walk.ran_out for walk in evidence.walks])
    observed, cases = evidence.observed(ran_out), evidence.cases(ran_out)
    return measured(
        "habits/never_stops", "It walks until its steps run out", "rate", observed, cases, "that end so"
    )


def _wandering(evidence: Evidence) -> Measure:
    retraced = np.array([walk.retraced for walk in evidence.walks])
    observed, cases = evidence.observed(retraced), evidence.cases(retraced > 0)
    return measured("habits/wandering", "Wandering", "rate", observed, cases, "in which it retraces a link")


QUESTION = Question(
    "mistakes",
    "Where does it first go wrong?",
    [Part("mistakes", "first mistakes", _first_mistakes, PATHS), Part("habits", "habits", _habits, PATHS)],
)
