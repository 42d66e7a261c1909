"""Faults in how it walks: its stop, its first step, and its other first mistakes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vlnviz.diagnosis.questions.mistakes import first_move_chances, mistake_key
from vlnviz.diagnosis.suspicions.suspicion import (
    CHANCE_MARGIN,
    MOST,
    NEAR_CHANCE,
    NEARLY_ALL,
    Facts,
    Suspicion,
    points,
)
from vlnviz.diagnosis.suspicions.weaknesses import SKILLS_OF_MOVING, SKILLS_OF_STOPPING
from vlnviz.metrics.mistakes import NO_ANSWER, OUT_OF_STEPS, STOPPED_EARLY, WRONG_FIRST_STEP, WRONG_TURN

_MISTAKES = {
    WRONG_TURN: ("takes wrong turns on the way", "they cost it {} of all episodes"),
    STOPPED_EARLY: ("stops too early", "it ends on the way, short of the goal, in {} of all episodes"),
    OUT_OF_STEPS: ("runs out of steps", "the limit ends it on the way in {} of all episodes"),
    NO_ANSWER: ("gives answers that name no move", "one ends it on the way in {} of all episodes"),
}


def does_not_stop(facts: Facts) -> Iterator[Suspicion]:
    gain, endless = facts.measures.get("gains/stop"), facts.measures.get("habits/never_stops")
    if not gain:
        return
    ran_out = endless.value if endless else 0.0
    # A dead end stops even an agent that would go on, so it also counts how often it leaves the goal again.
    leaves_goal = gain.value / (gain.value + facts.success) if gain.value else 0.0
    title, is_endless = _title_of_stop(ran_out, leaves_goal), max(ran_out, leaves_goal) > MOST
    by_gain = Suspicion(
        topic="stop",
        claim="walks past the goal",
        text=f"{title}: stopping there would add {points(gain)} of success.",
        measure=gain,
        p=gain.p,
        fits=gain.value > 0,
        stake=gain.value,
        stake_is="measured",
        touches=gain.value,
        is_outright=is_endless,
        symptoms=("out_of_steps", *SKILLS_OF_STOPPING) if is_endless else (),
        related=facts.keys_of("gains"),
    )
    yield by_gain
    if not endless:
        return
    yield replace(
        by_gain,
        text=f"{title}: it walks until its steps run out in {endless.text} of all episodes.",
        measure=endless,
        p=endless.p_against(MOST),
        fits=endless.value > MOST,
        touches=endless.value,
        related=facts.keys_of("habits"),
    )


def _title_of_stop(ran_out: float, leaves_goal: float) -> str:
    if ran_out == 1:
        return "It never stops, even at the goal"
    if ran_out >= NEARLY_ALL:
        return "It almost never stops, even at the goal"
    if ran_out > MOST:
        return "It mostly does not stop, even at the goal"
    return (
        "It mostly fails to stop when it reaches the goal" if leaves_goal > MOST else "It walks past the goal"
    )


def starts_wrong(facts: Facts) -> Iterator[Suspicion]:
    share, first_move = (
        facts.measures.get(mistake_key(WRONG_FIRST_STEP)),
        facts.measures.get("habits/first_move"),
    )
    if not (share and first_move):
        return
    chance = float(np.mean(first_move_chances(facts.evidence)))
    is_blind = first_move.value < min(chance + NEAR_CHANCE, NEARLY_ALL)
    title = (
        "Its first step is hardly better than a random one"
        if is_blind
        else "It loses episodes at its first step"
    )
    by_episodes = Suspicion(
        topic="first_step",
        claim="loses episodes at its first step",
        text=f"{title}: a wrong one costs it {share.text} of all episodes.",
        measure=share,
        p=share.p_against(0),
        fits=share.value > 0,
        stake=facts.if_mended(share.value),
        touches=share.value,
        is_outright=is_blind,
        symptoms=SKILLS_OF_MOVING if is_blind else (),
        related=facts.keys_of("mistakes"),
    )
    if gain := facts.measures.get("gains/first_step"):
        by_episodes = replace(by_episodes, stake=max(gain.value, 0), stake_is="measured", touches=gain.value)
        yield replace(
            by_episodes,
            text=f"{title}: the true first step would add {points(gain)} of success.",
            measure=gain,
            p=gain.p,
            fits=gain.value > 0,
            related=facts.keys_of("gains"),
        )
    yield by_episodes
    yield replace(
        by_episodes,
        text=f"{title}: it is right in {first_move.text} of all episodes, and chance in {chance:.0%}.",
        measure=first_move,
        p=first_move.p_against(min(chance + CHANCE_MARGIN, 1)),
        fits=is_blind,
        touches=1 - first_move.value,
        higher_is_worse=False,
        related=facts.keys_of("habits"),
    )


def makes_mistakes(facts: Facts) -> Iterator[Suspicion]:
    for kind, (claim, clause) in _MISTAKES.items():
        if not (share := facts.measures.get(mistake_key(kind))):
            continue
        yield Suspicion(
            topic=kind.replace(" ", "_"),
            claim=claim,
            text=f"It {claim}: {clause.format(share.text)}.",
            measure=share,
            p=share.p_against(0),
            fits=share.value > 0,
            stake=facts.if_mended(share.value),
            touches=share.value,
            related=facts.keys_of("mistakes"),
        )
