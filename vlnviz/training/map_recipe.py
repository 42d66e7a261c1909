"""The recipe of duet-mini, which starts from two shipped minis and learns on its own maps (DAgger)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision
from vlnviz.agents.mapping import MapDecision
from vlnviz.agents.minis.duet import CUES, DuetMini, DuetMiniConfig
from vlnviz.agents.minis.transformers import HamtMini, PrevalentMini, PrevalentMiniConfig
from vlnviz.agents.network import Network
from vlnviz.datasets.catalogue import score_path
from vlnviz.datasets.episode import Episode
from vlnviz.metrics.indoor import SUCCESS_RADIUS
from vlnviz.navigation.maps import MapRollouts
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.stepping import Rollouts
from vlnviz.training.courses import caption_course, caption_traits, hold_out_houses
from vlnviz.training.loop import Course, Schedule

_IMPATIENCES = (-0.1, 0.0, 0.1, 0.25, 0.5)
_PRIORS = (
    {"gain": 2.0, "is_near": 3.0},
    {"last": 2.0, "is_visited": -2.0},
    {"odds": 1.0, "progress": 2.0, "stop": 2.0},
)
"""The first weights of the global, the local and the ending's prior. With them it walks much as its guide."""


def _inherit(agent: DuetMini, guide: PrevalentMini, reader: HamtMini) -> None:
    """hamt-mini gives its reading of the text, which stays fixed, and the first weights of both branches."""
    agent.guide.load_state_dict(guide.state_dict())
    for ours, theirs in ((agent.embeddings, reader.embeddings), (agent.text_layers, reader.layers)):
        ours.requires_grad_(False).load_state_dict(theirs.state_dict())
    agent.aids.requires_grad_(False).load_state_dict(reader.aids.state_dict())
    agent.aids.candidates.requires_grad_(True)
    agent.images[0].load_state_dict(reader.img_embeddings.img_linear.state_dict())
    for branch in (agent.global_branch, agent.local_branch):
        branch.layers.load_state_dict(reader.x_layers.state_dict(), strict=False)  # less the text's half


def _trust_the_guide(agent: DuetMini) -> None:
    for head in (agent.global_branch.head, agent.local_branch.head, agent.fusion, agent.ending):
        for parameter in head[-1].parameters():
            nn.init.zeros_(parameter)
    for parameter in (*agent.nearness.parameters(), *agent.priors.parameters()):
        nn.init.zeros_(parameter)
    for embedding in (agent.visits, agent.panorama_encoder.kinds):
        nn.init.normal_(embedding.weight, std=0.1)
    agent.priors.weight.data += torch.tensor([[prior.get(cue, 0.0) for cue in CUES] for prior in _PRIORS])


def _ending_loss(rollouts: Rollouts, decision: Decision) -> Tensor:
    """Teaches which of the visited nodes would count as a success."""
    assert isinstance(rollouts, MapRollouts) and isinstance(decision, MapDecision)
    visited, succeeds = rollouts.maps.visits > 0, (rollouts.metres_to_goal() < SUCCESS_RADIUS).float()
    loss = nn.functional.binary_cross_entropy_with_logits(decision.endings, succeeds, reduction="none")
    return loss[visited].sum() / 2


def _thrifty_success_on(runner: Runner, episodes: Sequence[Episode]) -> Callable[[Network], float]:
    """Two parts SR and one part SPL. By SR alone, the agent that explores for ever would be best."""

    def check(agent: Network) -> float:
        traces = runner.rollouts(agent, [Job(episode) for episode in episodes], keep_steps=False)
        scores = [score_path(runner.folder, trace.episode, trace.path) for trace in traces]
        return fmean((2 * score["sr"] + score["spl"]) / 3 for score in scores)

    return check


def duet(runner: Runner) -> tuple[Network, Course, Schedule]:
    guide, reader = runner.agent("prevalent-mini"), runner.agent("hamt-mini")
    assert isinstance(guide, PrevalentMini) and isinstance(reader, HamtMini)
    assert isinstance(guide.config, PrevalentMiniConfig)
    config = DuetMiniConfig(
        features=128, width=64, heads=4, inner=128, positions=80, max_tokens=80, text_layers=1,
        panorama_layers=1, cross_layers=1, history=16, dropout=0.15, guide=guide.config, return_cost=0.01,
    )  # fmt: skip
    traits = caption_traits("duet-mini", "DUET", "caption views and advised by prevalent-mini")
    agent = DuetMini(traits, config, guide.vocabulary)
    _inherit(agent, guide, reader)
    _trust_the_guide(agent)
    course = replace(
        caption_course(runner, agent.to(runner.device)),
        check=_thrifty_success_on(runner, hold_out_houses(runner.episodes("r2r", "train"))[1]),
        measure="⅔ SR + ⅓ SPL",
        impatiences=_IMPATIENCES,
        rollouts=MapRollouts,
        further_loss=_ending_loss,
    )
    schedule = Schedule(
        updates=3_000, batch_size=48, learning_rate=2e-3, weight_decay=0.1, own_steps=10, led=False,
        feature_dropout=0.15, averaging=0.995, checks=6,
    )  # fmt: skip
    return agent, course, schedule
