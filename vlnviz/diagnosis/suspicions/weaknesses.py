"""What it is weak at: inputs from which it gains little, skills that it lacks, and kinds of episode."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, measured
from vlnviz.diagnosis.questions.uses import NO_VISION
from vlnviz.diagnosis.suspicions.suspicion import CHANCE_MARGIN, MOST, NEARLY_ALL, Facts, Suspicion, points
from vlnviz.metrics.mistakes import PASSED_THE_GOAL, STOPPED_EARLY, WRONG_FIRST_STEP, WRONG_TURN
from vlnviz.metrics.statistics import Clusters
from vlnviz.studies.tables.scores import Mask

_WEAK_SKILL = 0.5  # as told three times in four, where the twin's outcome is the only other
_WRONG_MOVES = (WRONG_FIRST_STEP, WRONG_TURN)
_WRONG_STOPS = (STOPPED_EARLY, PASSED_THE_GOAL)


class _Skill(NamedTuple):
    """What a skill means for an agent's routes."""

    doing: str  # completes "It does not …"
    words: str = ""  # a pattern for the instructions that call for it, if not all do
    mistakes: Sequence[str] = _WRONG_MOVES  # that a lack of it can cause


class _Input(NamedTuple):
    topic: str
    name: str
    masked: str  # completes "With …"
    symptoms: Sequence[str] = ()


_SKILLS = {
    "turn": _Skill("turn to the side that is named", r"\b(left|right)\b"),
    "around": _Skill("turn around when told to", r"\baround\b"),
    "stairs": _Skill("go up or down the stairs as told", r"stair|\bsteps\b"),
    "object": _Skill("head for the object that is named"),
    "room": _Skill("head for the room that is named", r"room\b|\b(kitchen|hall|hallway|office|closet)\b"),
    "order": _Skill("take two turns in the order given", r"\bleft\b.*\bright\b|\bright\b.*\bleft\b"),
    "distance": _Skill("walk as far as it is told", r"\b(meters?|metres?|feet|yards?|paces)\b", _WRONG_STOPS),
    "stop": _Skill("stop where the instruction ends", mistakes=_WRONG_STOPS),
    "count": _Skill("count junctions", r"\b(first|second|third|fourth|1st|2nd|3rd|4th|next|two|three)\b"),
}
SKILLS_OF_MOVING = tuple(f"skill_{key}" for key, it in _SKILLS.items() if it.mistakes == _WRONG_MOVES)
SKILLS_OF_STOPPING = tuple(f"skill_{key}" for key, it in _SKILLS.items() if it.mistakes == _WRONG_STOPS)

_INPUTS = {
    NO_VISION: _Input("ignores_vision", "what it sees", "every view blank", ("skill_object", "skill_room")),
    "mask-object": _Input(
        "ignores_object_words", "object words", "them masked", ("skill_object", "skill_room")
    ),
    "mask-direction": _Input(
        "ignores_direction_words", "direction words", "them masked", ("skill_turn", "skill_order")
    ),
}
_SLICED = {
    "by_length": "routes of {}",
    "by_turns": "routes with {}",
    "by_stairs": "routes that lead {}",
    "by_words": "instructions of {}",
}


def calling_for(skill: str, evidence: Evidence) -> Mask:
    """The episodes whose instructions call for a skill."""
    words = re.compile(_SKILLS[skill].words, re.DOTALL)
    return np.array([bool(words.search(episode.instruction.lower())) for episode in evidence.episodes])


def leaves_inputs_unused(facts: Facts) -> Iterator[Suspicion]:
    evidence = facts.evidence
    for setting, unused in _INPUTS.items():
        if not (change := facts.measures.get(f"uses/{setting}")):
            continue
        left, edited = evidence.success_under(setting), evidence.ablated[setting].edited
        members = np.ones(len(left), bool) if edited is None else edited.any(axis=0)
        kept = Clusters(evidence.clusters[members]).paired(
            left[members], NEARLY_ALL * evidence.solved[members]
        )
        touches = _explained(members & evidence.fails_by(*_WRONG_MOVES), score=0)
        yield Suspicion(
            topic=unused.topic,
            claim=f"gains little from {unused.name}",
            text=f"It gains little from {unused.name}: with {unused.masked}, success moves by {change.text}.",
            measure=change,
            p=kept.p,
            fits=kept.value > 0,
            stake=facts.if_mended(touches),
            touches=touches,
            symptoms=unused.symptoms,
            related=facts.keys_of("uses"),
        )


def lacks_skills(facts: Facts) -> Iterator[Suspicion]:
    for key, score in facts.skills.items():
        skill = _SKILLS[key]
        failures = calling_for(key, facts.evidence) & facts.evidence.fails_by(*skill.mistakes)
        stake = facts.if_mended(_explained(failures, score.value))
        has_none = score.low <= 0 and score.high < CHANCE_MARGIN
        title = f"It does not {skill.doing}" if has_none else f"It does not reliably {skill.doing}"
        yield Suspicion(
            topic=f"skill_{key}",
            claim=f"does not reliably {skill.doing}",
            text=f"{title}: in that skill test it scores {score.text}, where 0 is chance and 1 is "
            "always as told.",
            measure=score,
            p=score.p_against(_WEAK_SKILL),
            fits=score.value < _WEAK_SKILL,
            stake=stake,
            touches=(1 - score.value) / 2 if facts.success < 1 else 0,  # of its own test's episodes
            higher_is_worse=False,
            related=facts.keys_of("skills"),
        )


def _explained(failures: Mask, score: float) -> float:
    """The share of the episodes that a skill may have cost, by how often it picks the wrong one of two."""
    return float(failures.mean()) * (1 - score) / 2


def is_weak_in_slices(facts: Facts) -> Iterator[Suspicion]:
    """The costliest is first."""
    if not facts.evidence.vanilla.knows_success:
        return
    found = []
    for section, wording in _SLICED.items():
        keys = facts.keys_of(section)
        for part in (facts.measures[key] for key in keys):
            if part.n <= MOST * len(facts.evidence.ids):
                where = wording.format(part.label).replace("that lead no", "with no")
                found.append(_weak_slice(facts, part, where, keys))
    yield from sorted(found, key=lambda suspicion: -suspicion.stake)


def _weak_slice(facts: Facts, part: Measure, where: str, related: Sequence[str]) -> Suspicion:
    evidence = facts.evidence
    members = np.isin(evidence.ids, part.observed.episodes)
    share, rest = members.mean(), evidence.solved[~members].mean()
    # The mean of these is the slice's share times its gap to the rest.
    costs = evidence.observed((facts.success - evidence.solved) * (members - share) / (1 - share))
    cost = measured(
        f"{part.key}/cost", f"Success lost on {where}", "points", costs, part.cases, part.cases_are
    )
    gap = f"it solves {part.value:.0%} of them and {rest:.0%} of the others"
    return Suspicion(
        topic="slice",
        claim="is weaker on some kind of route or instruction",
        text=f"It is weak on {where}: {gap}, which costs {points(cost)} of success.",
        measure=cost,
        p=cost.p,
        fits=cost.value > 0,
        stake=cost.value,
        touches=cost.value,
        related=related,
    )
