"""Turns a batch's tensors into the steps of traces, with attention on the user's own words."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from vlnviz.ablations.text import EditedText
from vlnviz.agents.attention import AttentionLayer
from vlnviz.agents.interface import Agent, Decision, Observation
from vlnviz.navigation.trace import Candidate, Items, Step
from vlnviz.storage.errors import InputError
from vlnviz.text.words import Span
from vlnviz.world.moves import World
from vlnviz.world.terrain import Pose, Terrain
from vlnviz.world.views import Floats, bearings, wrap

_NAMES: dict[Items, str] = {"words": "word_attention_names", "views": "view_attention_names"}


def word_shares(tokens: Sequence[Span | None], text: EditedText) -> Floats:
    """[token, word]: pieces of a word add up, and a token that covers several words is shared among them."""
    token_spans = np.array([span or (0, 0) for span in tokens]).reshape(-1, 2)
    word_spans = np.array(text.spans).reshape(-1, 2)
    overlap = (token_spans[:, :1] < word_spans[:, 1]) & (token_spans[:, 1:] > word_spans[:, 0])
    return (overlap / overlap.sum(1, keepdims=True).clip(min=1)).astype(np.float32)


def cut_words(shares: Floats, text: EditedText) -> frozenset[int]:
    return frozenset(at for at in np.flatnonzero(~shares.any(0)).tolist() if text.changes.get(at) != "")


def layer_names(agent: Agent, steps: Sequence[Step]) -> dict[Items, list[AttentionLayer]]:
    """The names that an agent gives to its layers, checked against the attention that it returned."""
    named: dict[Items, list[AttentionLayer]] = {}
    for items, member in _NAMES.items():
        if not (names := getattr(agent, member)):
            continue
        for attention in (step.attention_on(items) for step in steps):
            if attention is not None and (isinstance(names, str) or len(names) != len(attention)):
                raise InputError(
                    f"Agent {agent.traits.name}: {member} must list a name for each layer of its "
                    f"attention on {items}, which has {len(attention)}."
                )
        named[items] = [it if isinstance(it, AttentionLayer) else AttentionLayer(str(it)) for it in names]
    return named


def far_candidate(
    terrain: Terrain, pose: Pose, viewpoint: str, length: float, probability: float = 0.0
) -> Candidate:
    """A place that is no neighbour. Its angles are the straight line's, and its distance is the way's."""
    heading, rise = bearings(np.array(terrain.position(viewpoint)) - terrain.position(pose.viewpoint))
    turn = wrap(float(heading) - pose.heading)
    return Candidate(viewpoint, probability, heading=turn, elevation=float(rise), distance=length)


def _array(attention: Tensor | None) -> Floats | None:
    return None if attention is None else attention.float().cpu().numpy()


def _on_words(attention: Floats, shares: Floats) -> Floats:
    if attention.ndim != 3 or attention.shape[2] < len(shares):
        raise InputError(
            f"The agent's word attention has shape {list(attention.shape)} for one episode. Return "
            f"[episode, layer, head, token], with the {len(shares)} tokens that `token_spans` lists."
        )
    return attention[..., : len(shares)] @ shares


def record_steps(
    world: World,
    nodes: Tensor,
    observation: Observation,
    decision: Decision,
    logits: Tensor,
    actions: Sequence[int],
    shares: Sequence[Floats],
) -> list[Step]:
    """One step for each episode of a batch that stands at `nodes`."""
    moves = observation.moves
    on_words, on_views = _array(decision.word_attention), _array(decision.view_attention)
    columns = (moves.node, moves.facing, moves.heading, moves.elevation, moves.distance, moves.allowed)
    by_move = zip(*(column.tolist() for column in (*columns, logits.softmax(1))), strict=True)
    standing = zip(
        nodes.tolist(), observation.heading.tolist(), observation.elevation.tolist(), actions, strict=True
    )
    names = world.action_names or ("",) * moves.stop
    steps = []
    for row, (listed, (node, heading, elevation, taken)) in enumerate(zip(by_move, standing, strict=True)):
        candidates = [
            Candidate(world.place(target)[1], probability, name, view, turn, rise, length, allowed)
            for name, target, view, turn, rise, length, allowed, probability in zip(
                names, *listed, strict=False
            )
            if target >= 0
        ]
        steps.append(
            Step(
                viewpoint=world.place(node)[1],
                heading=heading,
                elevation=elevation,
                candidates=(*candidates, Candidate(None, listed[-1][-1], "stop")),
                choice=min(taken, len(candidates)),
                word_attention=None if on_words is None else _on_words(on_words[row], shares[row]),
                view_attention=None if on_views is None else on_views[row],
            )
        )
    return steps
