"""Agents with a planted defect, each in several forms: around a network, a rule-follower or an oracle."""

import math
import random
import re
from copy import deepcopy
from dataclasses import replace

import torch

FIRST_FINDINGS = {
    "mirror": "mirrors_left_right",
    "deaf": "ignores_text",
    "endless": "stop",
    "random start": "first_step",
}
_BEARINGS = {"left": -math.pi / 2, "right": math.pi / 2, "around": math.pi, "straight": 0.0, "forward": 0.0}


def swapped(text):
    other = {"left": "right", "right": "left"}
    return re.sub(r"\b(left|right)\b", lambda word: other[word[0].lower()], text, flags=re.IGNORECASE)


def nearest(candidates, bearing):
    return min(candidates, key=lambda it: abs(math.remainder(it.heading - bearing, math.tau))).viewpoint


def follower(observation):
    """Takes the instruction's direction words one a step, then goes straight on. It makes four moves."""
    if observation.step == 4:
        return None
    cues = [word for word in re.findall(r"[a-z]+", observation.instruction.lower()) if word in _BEARINGS]
    bearing = _BEARINGS[cues[observation.step]] if observation.step < len(cues) else 0.0
    onward = [it for it in observation.candidates if it.viewpoint not in observation.history]
    return nearest(onward, bearing) if onward else None


def oracle(episodes):
    """Knows the route of each of these instructions. Off the route, or given another text, it stops."""
    routes = {(it.path[0], it.instruction): it.path for it in episodes}

    def act(observation):
        start = observation.history[0] if observation.history else observation.viewpoint
        route = routes.get((start, observation.instruction), ())
        if route[observation.step : observation.step + 1] != (observation.viewpoint,):
            return None
        return next(iter(route[observation.step + 1 :]), None)

    return act


def _any_move(observation):
    draws = random.Random(f"{observation.seed}/{observation.step}")
    onward = [it for it in observation.candidates if it.viewpoint not in observation.history]
    return draws.choice(onward or observation.candidates).viewpoint


def drifter(observation):
    """Reads nothing, and draws without the episode's seed, so that no two of its walks need be alike."""
    return None if observation.step == 4 else random.choice(observation.candidates).viewpoint


def in_function(act, defect):
    def planted(observation):
        if defect == "random start" and observation.step == 0:
            return _any_move(observation)
        if defect == "deaf":
            return act(replace(observation, instruction="walk"))
        chosen = act(observation)
        if defect == "endless":
            return chosen or _any_move(observation)
        if defect == "mirror" and chosen:  # in its moves, and not in its reading
            bearing = next(it.heading for it in observation.candidates if it.viewpoint == chosen)
            return nearest(observation.candidates, -bearing)
        return chosen

    return planted


def in_network(network, defect):
    planted = deepcopy(network)
    begin, decide = planted.begin, planted.decide
    edit = {"mirror": swapped, "deaf": lambda _: "walk"}.get(defect, str)

    def planted_begin(instructions):
        draws = torch.tensor([random.Random(it.seed).random() for it in instructions])
        return begin([it._replace(text=edit(it.text)) for it in instructions]) | {"draw": draws}

    def planted_decide(state, observation):
        decision = decide(state, observation)
        logits, allowed = decision.logits.clone(), observation.moves.allowed[:, :-1]
        if defect == "endless":
            logits[:, -1] = -1e4
        if defect == "random start" and observation.step == 0:
            drawn = (state["draw"] * allowed.sum(1)).long() + 1
            logits[:, :-1] += 1e4 * (allowed & (allowed.cumsum(1) == drawn[:, None]))
        return replace(decision, logits=logits)

    planted.begin, planted.decide = planted_begin, planted_decide
    planted.token_spans = lambda given: network.token_spans(given._replace(text=edit(given.text)))
    return planted
