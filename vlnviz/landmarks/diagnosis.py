"""Where an agent got lost in one episode: on the whole instruction, and pair by pair."""

from dataclasses import dataclass

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.division import Division
from vlnviz.landmarks.alignment import Alignment, align
from vlnviz.landmarks.legs import Leg, agent_legs
from vlnviz.navigation.lab import Lab
from vlnviz.navigation.trace import Trace
from vlnviz.storage.memo import kept


@dataclass(frozen=True)
class Diagnosis:
    whole: Trace
    alignment: Alignment
    legs: list[Leg]


@kept(64)
def diagnose_run(lab: Lab, agent: Agent, division: Division, ablation: Ablation) -> Diagnosis:
    whole = lab.rollout(agent, division.episode, ablation)
    return Diagnosis(whole, align(division, whole), agent_legs(lab, agent, [division], ablation)[0])
