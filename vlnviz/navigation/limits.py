"""Agents read a limited number of tokens, and RxR's instructions often have more."""

from collections.abc import Iterable

from vlnviz.agents.interface import Agent, Instruction
from vlnviz.navigation.trace import Trace


def count_cut(agent: Agent, traces: Iterable[Trace]) -> int:
    """How many of these runs' instructions the agent did not read to the end."""
    cut = 0
    for trace in traces:
        spans = agent.token_spans(Instruction(trace.text.text, not trace.text.literal))
        cut += max((span[1] for span in spans if span), default=0) <= trace.text.spans[-1][0]
    return cut


def cut_note(agent: Agent, cut: int, total: int) -> str:
    return f"The length limit of {agent.traits.name} cuts the end off {cut:,} of the {total:,} instructions."
