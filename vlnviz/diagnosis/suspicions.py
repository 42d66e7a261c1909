"""The defects that a diagnosis looks for: each with its test, its sentence and the success at stake.

What is at stake is, by the first of these that fits:

| the defect | at stake |
|---|---|
| an oracle can mend it | the oracle's gain |
| the text is ignored, or left and right are read backwards | every failure of an episode that this touches |
| a kind of mistake | those episodes, solved as often as all others are |
| a weak skill, or an unused input | the same, for the share of the mistakes that it may explain |
| a weak slice | what the slice would add if it were as good as the rest |

docs/diagnosis.md gives the reasons.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, Observed, measured, written
from vlnviz.diagnosis.questions.gains import TRUE_FIRST_STEP
from vlnviz.diagnosis.questions.mistakes import first_move_chances, mistake_key
from vlnviz.diagnosis.questions.uses import NO_INSTRUCTION, NO_VISION, SWAPPED_SIDES
from vlnviz.metrics.mistakes import (
    NO_ANSWER,
    OUT_OF_STEPS,
    PASSED_THE_GOAL,
    STOPPED_EARLY,
    WRONG_FIRST_STEP,
    WRONG_TURN,
)
from vlnviz.metrics.names import is_rate
from vlnviz.metrics.statistics import SIGNIFICANT, Clusters, holm
from vlnviz.studies.tables.scores import Mask

_MOST = 0.5
_NEARLY_ALL = 0.9
_WEAK_SKILL = 0.5  # as told three times in four, where the twin's outcome is the only other
_NO_SKILL = 0.25
_NEAR_CHANCE = 0.1
_SLIGHT = 0.1  # of the episodes
_CLEAR = 0.01  # a p-value at which one test speaks against a suspicion

_WRONG_MOVES = (WRONG_FIRST_STEP, WRONG_TURN)
_WRONG_STOPS = (STOPPED_EARLY, PASSED_THE_GOAL)


class _Skill(NamedTuple):
    """What a skill means for an agent's routes."""

    doing: str  # completes "It does not …"
    words: str = ""  # a pattern for the instructions that call for it, if not all do
    mistakes: Sequence[str] = _WRONG_MOVES  # that a lack of it can cause


_SKILLS = {
    "turn": _Skill("turn to the side that is named", r"\b(left|right)\b"),
    "around": _Skill("turn around when told to", r"\baround\b"),
    "stairs": _Skill("go up or down the stairs as told", r"stair|\bsteps\b"),
    "object": _Skill("head for the object that is named"),
    "room": _Skill("head for the room that is named", r"room\b|\b(kitchen|hall|hallway|office|closet)\b"),
    "order": _Skill("take two turns in the order given", r"\bleft\b.*\bright\b|\bright\b.*\bleft\b"),
    "distance": _Skill(
        "walk as far as it is told", r"\b(meters?|metres?|feet|foot|yards?|paces)\b", _WRONG_STOPS
    ),
    "stop": _Skill("stop where the instruction ends", mistakes=_WRONG_STOPS),
    "count": _Skill("count junctions", r"\b(first|second|third|fourth|1st|2nd|3rd|4th|next|two|three)\b"),
}
_SLICED = {
    "by_length": "routes of {}",
    "by_turns": "routes with {}",
    "by_stairs": "routes that lead {}",
    "by_words": "instructions of {}",
}
_UNUSED = {
    NO_VISION: ("ignores_vision", "what it sees", "every view blank", ()),
    "mask-object": ("ignores_object_words", "object words", "them masked", ("skill_object", "skill_room")),
    "mask-direction": (
        "ignores_direction_words",
        "direction words",
        "them masked",
        ("skill_turn", "skill_order"),
    ),
}
_LOST = (
    "first_step",
    "later_wrong_turn",
    "stopped_early",
    "out_of_steps",
    "slice",
    "ignores_direction_words",
)
"""What shows in an agent that does not get the way from its instruction."""


@dataclass(frozen=True, kw_only=True)
class Suspicion:
    """One test for a defect. A topic may have several, of which the first that holds is stated."""

    topic: str
    claim: str  # completes "It …"
    text: str  # the finding's sentence
    measure: Measure
    p: float
    fits: bool  # the number lies on the defect's side, and nothing else speaks against it
    stake: float
    touches: float  # the share of the episodes in which the defect shows
    higher_is_worse: bool = True
    symptoms: Sequence[str] = ()  # topics, or how they begin
    related: Sequence[str] = ()  # keys of measures


class Suspicions:
    """All that can be tested with one agent's measures. Causes come before their symptoms."""

    def __init__(self, evidence: Evidence, measures: Mapping[str, Measure]) -> None:
        self._evidence, self._measures = evidence, measures
        self._success = float(evidence.solved.mean())
        self._skills = {
            key.removeprefix("skills/"): it for key, it in measures.items() if key.startswith("skills/")
        }

    def __iter__(self) -> Iterator[Suspicion]:
        yield from self._mirrors()
        yield from self._ignores_text()
        yield from self._stop()
        yield from self._first_step()
        yield from self._mistakes()
        yield from self._unused_inputs()
        yield from self._weak_skills()
        yield from self._weak_slices()

    def _mirrors(self) -> Iterator[Suspicion]:
        stake = float((self._calling_for("turn") & ~self._evidence.solved).mean())
        tests = (
            ("skills/turn", -1, "told to turn one way, it scores {} on a scale from −1 to 1"),
            (f"uses/{SWAPPED_SIDES}", 1, "with the two words swapped, success changes by {}"),
            (
                "habits/named_turn",
                -1,
                "at the first turn that is named, it scores {} on a scale from −1 to 1",
            ),
        )
        for key, sign, clause in tests:
            if measure := self._measures.get(key):
                yield Suspicion(
                    topic="mirrors_left_right",
                    claim="mirrors left and right",
                    text=f"It mirrors left and right: {clause.format(measure.text)}.",
                    measure=measure,
                    p=measure.p,
                    fits=sign * measure.value > 0,
                    stake=stake,
                    touches=1,
                    higher_is_worse=sign > 0,
                    symptoms=(*_LOST, "ignores_text", "skill_turn", "skill_order"),
                    related=list(self._keys("skills/")) if key == "skills/turn" else [key],
                )

    def _ignores_text(self) -> Iterator[Suspicion]:
        evidence = self._evidence
        if f"uses/{NO_INSTRUCTION}" not in self._measures:
            return
        shows_a_skill = any(p < SIGNIFICANT for p in holm([it.p for it in self._skills.values()]))
        is_possible = not shows_a_skill and self._lost_beyond_help() >= _SLIGHT
        vanilla, masked = evidence.vanilla, evidence.ablated[NO_INSTRUCTION]
        metrics = [name for name in vanilla.metrics if name in masked.metrics]
        # Equal scores stand for equal paths, which shipped runs do not keep.
        is_same = np.all([np.isclose(masked.means(it), vanilla.means(it)) for it in metrics], axis=0)
        cases = evidence.cases_under(NO_INSTRUCTION, (is_same & ~evidence.solved)[None])
        label, cases_are = "The same walk with every word masked", "that it fails in the same way"
        same = measured("same_walk", label, "rate", evidence.observed(is_same), cases, cases_are)
        by_walks = Suspicion(
            topic="ignores_text",
            claim="ignores the text of its instruction",
            text=f"It ignores the text: with every word masked, {same.text} of its walks stay the same.",
            measure=same,
            p=same.p_against(_MOST),
            fits=is_possible and same.value >= _NEARLY_ALL,
            stake=1 - self._success,
            touches=1,
            symptoms=(*_LOST, "ignores_object_words", "skill_"),
            related=list(self._keys("uses/")),
        )
        yield by_walks
        if not self._skills:
            return
        # An agent that draws at random walks otherwise each time, but no better or worse without the text.
        clusters, skill = Clusters(evidence.clusters), self._all_skills()
        changes = (clusters.paired(masked.means(it), vanilla.means(it), is_rate(it)) for it in metrics)
        yield replace(
            by_walks,
            text=f"It ignores the text: over all skill tests it scores {skill.text}, where 0 is chance.",
            measure=skill,
            p=skill.p_against(_NO_SKILL),
            fits=is_possible and abs(skill.value) < _NEAR_CHANCE and not any(it.p < _CLEAR for it in changes),
            higher_is_worse=False,
            related=list(self._keys("skills/")),
        )

    def _lost_beyond_help(self) -> float:
        """The share that neither a first move nor a stop mends. Only there could the text be of use."""
        evidence = self._evidence
        mended = evidence.solved | evidence.fails_by(PASSED_THE_GOAL)
        if TRUE_FIRST_STEP in evidence.ablated:
            return float((~mended & (evidence.success_under(TRUE_FIRST_STEP) == 0)).mean())
        return float((~mended & ~evidence.fails_by(WRONG_FIRST_STEP)).mean())

    def _all_skills(self) -> Measure:
        scores = [it.observed for it in self._skills.values()]
        starts = [f"{at}/{start}" for at, it in enumerate(scores) for start in it.clusters.tolist()]
        observed = Observed(
            [episode for it in scores for episode in it.episodes],
            np.unique(starts, return_inverse=True)[1],
            np.concatenate([it.values for it in scores]),
        )
        first = next(iter(self._skills.values()))
        return measured("all_skills", "All skill tests", "score", observed, first.cases, first.cases_are)

    def _stop(self) -> Iterator[Suspicion]:
        gain, endless = self._measures.get("gains/stop"), self._measures.get("habits/never_stops")
        if not (gain and endless):
            return
        is_endless = endless.value > _MOST
        lead = "It walks past the goal"
        if is_endless:
            lead = "It never stops" if endless.value == 1 else "It hardly ever stops"
            lead = lead if endless.value >= _NEARLY_ALL else "It mostly does not stop"
        by_gain = Suspicion(
            topic="stop",
            claim="walks past the goal",
            text=f"{lead}: a stop once it is at the goal would add {_points(gain)} of success.",
            measure=gain,
            p=gain.p,
            fits=gain.value > 0,
            stake=gain.value,
            touches=gain.value,
            symptoms=("out_of_steps", "skill_distance", "skill_stop") if is_endless else (),
            related=list(self._keys("gains/")),
        )
        yield by_gain
        yield replace(
            by_gain,
            text=f"{lead}: it walks until its steps run out in {endless.text} of episodes.",
            measure=endless,
            p=endless.p_against(_MOST),
            fits=is_endless,
            touches=endless.value,
            related=list(self._keys("habits/")),
        )

    def _first_step(self) -> Iterator[Suspicion]:
        evidence = self._evidence
        share, first_move = (
            self._measures.get(mistake_key(WRONG_FIRST_STEP)),
            self._measures.get("habits/first_move"),
        )
        if not (share and first_move):
            return
        chances = first_move_chances(evidence)
        chance = float(np.mean(chances))
        is_blind = first_move.value < chance + _NEAR_CHANCE
        lead = (
            "Its first step is no better than a random one" if is_blind else "It often starts the wrong way"
        )
        of_moves = [f"skill_{key}" for key in self._skills if _SKILLS[key].mistakes == _WRONG_MOVES]
        by_episodes = Suspicion(
            topic="first_step",
            claim="takes a wrong first step",
            text=f"{lead}: it loses {share.text} of episodes to a wrong first step.",
            measure=share,
            p=share.p_against(0),
            fits=share.value > 0,
            stake=self._if_mended(share.value),
            touches=share.value,
            symptoms=of_moves if is_blind else (),
            related=list(self._keys("mistakes/")),
        )
        if gain := self._measures.get("gains/first_step"):
            by_episodes = replace(by_episodes, stake=max(gain.value, 0), touches=gain.value)
            yield replace(
                by_episodes,
                text=f"{lead}: the true first step would add {_points(gain)} of success.",
                measure=gain,
                p=gain.p,
                fits=gain.value > 0,
                related=list(self._keys("gains/")),
            )
        yield by_episodes
        yield replace(
            by_episodes,
            text=f"{lead}: it is right in {first_move.text} of episodes, and chance in {chance:.0%}.",
            measure=first_move,
            p=first_move.p_against(min(chance + _NO_SKILL, 1)),
            fits=is_blind and first_move.value < _NEARLY_ALL,
            touches=1 - first_move.value,
            higher_is_worse=False,
            related=list(self._keys("habits/")),
        )

    def _mistakes(self) -> Iterator[Suspicion]:
        recovery = self._measures.get("recovery/wrong_step")
        recovers = f", and it recovers from {recovery.value:.0%} of forced wrong moves" if recovery else ""
        kinds = (
            (WRONG_TURN, "takes a wrong turn on the way", f"that costs it {{}} of episodes{recovers}"),
            (STOPPED_EARLY, "stops too early", "it ends on the way, short of the goal, in {} of episodes"),
            (OUT_OF_STEPS, "runs out of steps", "the limit ends it on the way in {} of episodes"),
            (NO_ANSWER, "gives answers that name no move", "that ends it on the way in {} of episodes"),
        )
        for kind, claim, clause in kinds:
            if share := self._measures.get(mistake_key(kind)):
                yield Suspicion(
                    topic=kind.replace(" ", "_"),
                    claim=claim,
                    text=f"It {claim}: {clause.format(share.text)}.",
                    measure=share,
                    p=share.p_against(0),
                    fits=share.value > 0,
                    stake=self._if_mended(share.value),
                    touches=share.value,
                    related=list(self._keys("mistakes/")),
                )

    def _unused_inputs(self) -> Iterator[Suspicion]:
        evidence = self._evidence
        for setting, (topic, what, masked, symptoms) in _UNUSED.items():
            if not (change := self._measures.get(f"uses/{setting}")):
                continue
            left, edited = evidence.success_under(setting), evidence.ablated[setting].edited
            members = np.ones(len(left), bool) if edited is None else edited.any(axis=0)
            most = _NEARLY_ALL * evidence.solved[members]
            kept = Clusters(evidence.clusters[members]).paired(left[members], most)
            # An unused input counts as a skill with a score of 0.
            touches = float((members & evidence.fails_by(*_WRONG_MOVES)).mean()) / 2
            yield Suspicion(
                topic=topic,
                claim=f"gains little from {what}",
                text=f"It gains little from {what}: with {masked}, success changes by {change.text}.",
                measure=change,
                p=kept.p,
                fits=kept.value > 0,
                stake=self._if_mended(touches),
                touches=touches,
                symptoms=symptoms,
                related=list(self._keys("uses/")),
            )

    def _weak_skills(self) -> Iterator[Suspicion]:
        for key, score in self._skills.items():
            skill = _SKILLS[key]
            failures = float((self._calling_for(key) & self._evidence.fails_by(*skill.mistakes)).mean())
            touches = failures * (1 - score.value) / 2
            lead = (
                f"It does not reliably {skill.doing}"
                if score.high > _NEAR_CHANCE
                else f"It does not {skill.doing}"
            )
            yield Suspicion(
                topic=f"skill_{key}",
                claim=f"does not reliably {skill.doing}",
                text=f"{lead}: it scores {score.text}, where 0 is chance and 1 is always as told.",
                measure=score,
                p=score.p_against(_WEAK_SKILL),
                fits=score.value < _WEAK_SKILL,
                stake=self._if_mended(touches),
                touches=touches,
                higher_is_worse=False,
                related=list(self._keys("skills/")),
            )

    def _weak_slices(self) -> Iterator[Suspicion]:
        evidence, found = self._evidence, []
        for section, wording in _SLICED.items():
            for key in (keys := list(self._keys(f"{section}/"))):
                part = self._measures[key]
                if (share := part.n / len(evidence.ids)) > _MOST:
                    continue
                members = np.isin(evidence.ids, part.observed.episodes)
                # The mean of these is the slice's share times its gap to the rest.
                costs = (self._success - evidence.solved) * (members - share) / (1 - share)
                where = wording.format(part.label).replace("that lead no", "with no")
                label = f"Success lost on {where}"
                cost = measured(
                    f"{key}/cost", label, "points", evidence.observed(costs), part.cases, part.cases_are
                )
                rest = evidence.solved[~members].mean()
                gap = f"it solves {part.value:.0%} of them and {rest:.0%} of the others"
                found.append(
                    Suspicion(
                        topic="slice",
                        claim="is weaker on some kind of route or instruction",
                        text=f"It is weak on {where}: {gap}, which costs {_points(cost)} of success.",
                        measure=cost,
                        p=cost.p,
                        fits=cost.value > 0,
                        stake=cost.value,
                        touches=cost.value,
                        related=keys,
                    )
                )
        yield from sorted(found, key=lambda suspicion: -suspicion.stake)

    def _if_mended(self, share: float) -> float:
        """What is gained if a share of the episodes, all failures, were solved as often as all others are."""
        return 0.0 if math.isclose(share, 1) else share * self._success / (1 - share)

    def _calling_for(self, skill: str) -> Mask:
        words = re.compile(_SKILLS[skill].words, re.DOTALL)
        return np.array([bool(words.search(text)) for text in self._texts])

    @cached_property
    def _texts(self) -> list[str]:
        return [episode.instruction.lower() for episode in self._evidence.episodes]

    def _keys(self, start: str) -> Iterator[str]:
        return (key for key in self._measures if key.startswith(start))


def _points(measure: Measure) -> str:
    return written(measure.interval, measure.unit, signed=False)
