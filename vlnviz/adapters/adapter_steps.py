"""Records what DUET or HAMT saw and chose at each decision, in the form that result files have."""

from __future__ import annotations

import math
from typing import Any

VIEWS = 36
_DECIMALS = 5


class Latest:
    """Keeps the arguments and the output of a network module's latest call."""

    inputs: tuple[Any, ...]
    output: Any

    def __init__(self, module: Any) -> None:
        module.register_forward_hook(self._keep)

    def _keep(self, module: Any, inputs: tuple[Any, ...], output: Any) -> None:
        self.inputs, self.output = inputs, output


class LastLayer:
    """The attention of an encoder's last cross-modal layer, as [episode, head, query, key].

    The layers return no probabilities, but pass them through a dropout, which does nothing in evaluation.
    """

    def __init__(self, encoder: Any) -> None:
        layer = encoder.x_layers[-1]
        self._on_words = Latest(layer.visual_attention.att.dropout)
        self._on_views = Latest(layer.visn_self_att.self.dropout)

    def on_words(self, episode: int, query: int, observation: dict[str, Any]) -> list[list[float]]:
        """[head][token], without the batch's padding."""
        return self._on_words.output[episode, :, query, : len(observation["instr_encoding"])].tolist()

    def on_views(self, episode: int, query: int, views: dict[int, int]) -> list[list[float]]:
        """[head][view]. `views` gives the view of each key that has one; candidates may share theirs."""
        heads = []
        for weights in self._on_views.output[episode, :, query].tolist():
            heads.append([0.0] * VIEWS)
            for key, view in views.items():
                heads[-1][view] += weights[key]
        return heads


def views_in_order(observation: dict[str, Any]) -> tuple[list[int], list[int]]:
    """The candidates' views, and the others, as both programs line them up."""
    taken = [it["pointId"] for it in observation["candidate"]]
    return taken, [view for view in range(VIEWS) if view not in taken]


def probabilities(actions: list[str], logits: list[float]) -> dict[str, float]:
    """Of the actions that the agent may choose. `logits` may go on past them, with padding."""
    allowed = {action: logit for action, logit in zip(actions, logits) if logit != -math.inf}
    highest = max(allowed.values())
    weights = {action: math.exp(logit - highest) for action, logit in allowed.items()}
    total = sum(weights.values())
    return {action: round(weight / total, _DECIMALS + 1) for action, weight in weights.items()}


def add_step(walk: dict[str, Any], observation: dict[str, Any], step: dict[str, Any], heads: bool) -> None:
    """Keeps a step in the program's own record of a walk, unless that only waits for its batch to end."""
    steps = walk.setdefault("vlnviz_steps", [])
    if steps and steps[-1]["choice"] == "stop":
        return
    for name in ("word_attention", "view_attention"):
        rows = step[name]
        mean = [sum(weights) / len(rows) for weights in zip(*rows)]
        step[name] = [_rounded(row) for row in rows] if heads else _rounded(mean)
    walk["token_ids"] = observation["instr_encoding"]
    steps.append({"viewpoint": observation["viewpoint"], **step})


def _rounded(weights: list[float]) -> list[float]:
    return [round(weight, _DECIMALS) for weight in weights]
