import numpy as np
import pytest
import torch

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.indoor.rcm import RCM, RCMConfig
from vlnviz.agents.interface import Instruction, Traits
from vlnviz.agents.layers.sight import view_angles
from vlnviz.agents.minis.recurrent import RCMMini
from vlnviz.agents.network import save_agent
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.stepping import Rollouts
from vlnviz.storage.errors import InputError
from vlnviz.training.courses import word_vocabulary


def small(runner, mini=False):
    torch.manual_seed(0)
    config = RCMConfig(features=12, angles=8, words=12, hidden=10, key=6)
    return (RCMMini if mini else RCM)(
        Traits(name="rcm", sees="captions"), config, word_vocabulary(runner.episodes("r2r", "train"))
    ).eval()


@torch.no_grad()
def test_two_steps_follow_equations_1_to_4(tiny_runner):
    agent, episodes = small(tiny_runner), tiny_runner.episodes("r2r", "train")[:1]
    world, views = tiny_runner.world(episodes), tiny_runner.views(agent)
    rollouts = Rollouts(agent, world, views, episodes, [Instruction("turn left")], [ViewPlan()])
    ids = torch.tensor([agent.vocabulary.index(word) for word in ("<BOS>", "turn", "left", "<EOS>")])
    words, (last, cell) = agent.encoder(agent.embedding(ids))
    attended, cell, action = agent.first_state(last[0]).tanh(), cell[0], torch.zeros(20)
    w_h1, w_v = (layer.weight for layer in agent.view_query)
    for _ in range(2):
        observation = rollouts.observe()
        decision = agent.decide(rollouts.state, observation)
        panorama = torch.cat([observation.views[0], view_angles(observation, 8)[0]], dim=1)
        on_views = (panorama @ w_v @ (w_h1 @ attended)).softmax(0)
        hidden, cell = agent.decoder(torch.cat([on_views @ panorama, action]), (attended, cell))
        on_words = (words @ agent.word_query.weight @ hidden).softmax(0)
        torch.testing.assert_close(decision.view_attention[0, 0, 0], on_views)
        torch.testing.assert_close(decision.word_attention[0, 0, 0], on_words)
        attended = agent.merge(torch.cat([on_words @ words, hidden])).tanh()
        action = decision.state["rows"][0, 0]
        rollouts.move(decision, observation, torch.tensor([0]))


@pytest.mark.parametrize("mini", [False, True])
def test_a_batch_gives_what_each_episode_gives_alone(tiny_runner, mini):
    agent, episodes = small(tiny_runner, mini), tiny_runner.episodes("r2r", "val_unseen")[::3]
    for episode, batched in zip(
        episodes, tiny_runner.rollouts(agent, [Job(e) for e in episodes]), strict=True
    ):
        for one, other in zip(tiny_runner.rollout(agent, episode).steps, batched.steps, strict=True):
            odds = ([candidate.probability for candidate in step.candidates] for step in (one, other))
            np.testing.assert_allclose(*odds, atol=1e-5)


def test_rcm_is_the_users_own_checkpoint(tiny_data, tiny_runner):
    with pytest.raises(InputError, match=r"no published checkpoint.*vlnviz train rcm"):
        Runner(tiny_data, device="cpu").agent("rcm")
    save_agent(small(tiny_runner), tiny_data / "checkpoints" / "rcm.safetensors", {})
    assert Runner(tiny_data, device="cpu").agent("rcm").config.hidden == 10


@pytest.mark.gpu
def test_cuda_walks_as_the_cpu_does(tiny_runner):
    runners = (tiny_runner, Runner(tiny_runner.folder, device="cuda"))
    jobs = [Job(episode) for episode in tiny_runner.episodes("r2r", "val_unseen")]
    on_cpu, on_cuda = (
        [run.path for run in runner.rollouts(runner.agent("rcm-mini"), jobs)] for runner in runners
    )
    assert on_cpu == on_cuda
