"""Checks what a user's agent returns, so that its mistakes are named where they happen."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from torch import Tensor

from vlnviz.agents.interface import Agent, Decision, Instruction, Observation, State
from vlnviz.storage.errors import InputError
from vlnviz.text.words import Span
from vlnviz.world.views import VIEWS


def _describe(value: object) -> str:
    return f"shape {list(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"


def _state_fault(state: object, episodes: int) -> str:
    if not isinstance(state, dict):
        return f"returned {_describe(state)} as its state. Return a dict of tensors"
    for key, value in state.items():
        if not isinstance(value, Tensor) or value.shape[:1] != (episodes,):
            return (
                f"returned {_describe(value)} as state[{key!r}]. Use a tensor with one row for each episode"
            )
    return ""


def _decision_fault(decision: object, episodes: int) -> str:
    if not isinstance(decision, Decision):
        return f"returned {_describe(decision)}. Return a Decision"
    if not isinstance(decision.logits, Tensor):
        return f"returned {_describe(decision.logits)} as logits. Return a tensor"
    for field, last in (("word_attention", "token"), ("view_attention", VIEWS)):
        if (attention := getattr(decision, field)) is None:
            continue
        fits = isinstance(attention, Tensor) and attention.dim() == 4 and len(attention) == episodes
        if not fits or last not in ("token", attention.shape[3]):
            return f"returned {_describe(attention)} as {field}. Return [episode, layer, head, {last}]"
        if not attention.isfinite().all():
            return f"returned NaN or infinite {field}. Return finite weights, or None"
    return _state_fault(decision.state, episodes)


def guard(agent: Agent, blamed: Callable[[str], AbstractContextManager[None]]) -> Agent:
    """Wraps the agent's methods in place, so that it keeps its class."""
    begin, decide, after, token_spans = agent.begin, agent.decide, agent.after, agent.token_spans

    def refuse(method: str, fault: str) -> None:
        if fault:
            raise InputError(f"Agent {agent.traits.name}: {method} {fault}.")

    def guarded_begin(instructions: Sequence[Instruction]) -> State:
        with blamed("begin"):
            state = begin(instructions)
        refuse("begin", _state_fault(state, len(instructions)))
        return state

    def guarded_decide(state: State, observation: Observation) -> Decision:
        with blamed(f"decide, at step {observation.step + 1},"):
            decision = decide(state, observation)
        refuse("decide", _decision_fault(decision, len(observation.heading)))
        return decision

    def guarded_after(state: State, observation: Observation, action: Tensor) -> State:
        with blamed(f"after, at step {observation.step + 1},"):
            state = after(state, observation, action)
        refuse("after", _state_fault(state, len(action)))
        return state

    def guarded_spans(instruction: Instruction) -> list[Span | None]:
        with blamed("token_spans"):
            return [span and (int(span[0]), int(span[1])) for span in token_spans(instruction)]

    vars(agent).update(
        begin=guarded_begin, decide=guarded_decide, after=guarded_after, token_spans=guarded_spans
    )
    return agent
