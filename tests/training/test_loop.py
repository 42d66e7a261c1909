import json
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import save_file

from tests.small_agents import small_agent
from vlnviz import InputError, Job, Traits
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.header import HEADER_KEY, read_header
from vlnviz.agents.indoor.envdrop import EnvDropConfig
from vlnviz.agents.layers.recurrent import _run_gated, _run_packed
from vlnviz.agents.minis.recurrent import EnvDropMini
from vlnviz.agents.network import read_agent
from vlnviz.agents.registry import WEIGHTS
from vlnviz.navigation.stepping import observe
from vlnviz.training import loop
from vlnviz.training.courses import caption_course, caption_vocabulary, hold_out_houses, success_on
from vlnviz.training.loop import Schedule, train
from vlnviz.training.mirror import mirror_observation, mirror_text


def test_training_teaches_an_agent_that_a_file_brings_back(tiny_runner, tmp_path):
    torch.manual_seed(0)
    config = EnvDropConfig(features=16, angles=8, words=16, hidden=32, pose=8)
    agent = EnvDropMini(
        Traits(name="pupil", sees="captions", revisits=False), config, caption_vocabulary(tiny_runner)
    )
    check = success_on(tiny_runner, tiny_runner.episodes("r2r", "val_unseen"))
    assert check(agent.eval()) < 1
    schedule = Schedule(updates=80, learning_rate=0.02, checks=2, feature_dropout=0.1)
    reports = list(train(agent, caption_course(tiny_runner, agent), schedule, tmp_path / "pupil.safetensors"))
    assert [report.update for report in reports] == [40, 80] and reports[1].loss < reports[0].loss
    assert check(tiny_runner.agent(str(tmp_path / "pupil.safetensors"))) == 1


@pytest.mark.parametrize("name", ["envdrop-mini", "prevalent-mini"])
def test_the_command_follows_the_shipped_agents_recipe(cli, tiny_data, tmp_path, monkeypatch, name):
    from vlnviz.training import caption_recipes, word_vectors

    monkeypatch.setattr(word_vectors, "_embed", lambda words: torch.randn(len(words), 384).tolist())
    monkeypatch.setattr(caption_recipes, "_SPEAKER_UPDATES", 2)
    done = cli("train", name, "--data", tiny_data, "--updates", 2, "--out", tmp_path / "a.safetensors")
    trained, shipped = map(read_header, (tmp_path / "a.safetensors", WEIGHTS / f"{name}.safetensors"))
    assert done.code == 0 and trained.config == shipped.config
    assert Schedule(**trained.training["schedule"]) == Schedule(
        **shipped.training["schedule"] | {"updates": 2}
    )


def test_checkpoints_are_chosen_on_houses_that_are_not_trained_on(real_runner):
    parts = (
        *hold_out_houses(real_runner.episodes("r2r", "train")),
        real_runner.episodes("r2r", "val_unseen"),
    )
    houses = [{episode.scan for episode in part} for part in parts]
    assert list(map(len, houses)) == [55, 6, 11] and len(set().union(*houses)) == 72


def test_a_mirrored_move_still_points_at_its_own_view(tiny_runner):
    agent, episodes = tiny_runner.agent("envdrop-mini"), tiny_runner.episodes("r2r", "val_unseen")[:1]
    world = tiny_runner.world(episodes)
    seen = observe(agent, world, tiny_runner.views(agent), world.start(episodes), [ViewPlan()], 0)
    mirrored = mirror_observation(seen)
    assert torch.equal(mirrored.views[0, mirrored.moves.facing[0]], seen.views[0, seen.moves.facing[0]])
    assert (mirrored.facing, mirrored.moves.heading.tolist()) == (21, (-seen.moves.heading).tolist())
    assert (
        mirror_text("Left, rightmost, bright. Stop right there.")
        == "right, leftmost, bright. Stop right there."
    )


@pytest.mark.parametrize("bidirectional", [False, True])
def test_gating_the_padding_equals_packing(bidirectional):
    torch.manual_seed(0)
    lstm, inputs = torch.nn.LSTM(5, 7, batch_first=True, bidirectional=bidirectional), torch.randn(3, 6, 5)
    real = torch.arange(6) < torch.tensor([[2], [6], [1]])
    torch.testing.assert_close(_run_gated(lstm, inputs, real), _run_packed(lstm, inputs, real))


def test_impatience_makes_an_agent_stop_sooner(tiny_runner):
    agent = read_agent(WEIGHTS / "envdrop-mini.safetensors").eval()
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    lengths = []
    for impatience in (100.0, -100.0):
        agent.traits = replace(agent.traits, impatience=impatience, revisits=True)
        lengths.append(len(tiny_runner.rollouts(agent, [Job(episode, forced=(0,) * 4)])[0].path))
    assert lengths == [5, agent.traits.max_steps + 1]


@pytest.mark.parametrize(
    ("metadata", "cause"), [({}, "not an agent file"), ({HEADER_KEY: json.dumps({"version": 2})}, "Upgrade")]
)
def test_a_foreign_or_newer_file_is_refused(tmp_path, metadata, cause):
    save_file({"weight": torch.zeros(1)}, tmp_path / "a.safetensors", metadata)
    with pytest.raises(InputError, match=cause):
        read_agent(tmp_path / "a.safetensors")


def test_shipped_weights_are_small():
    sizes = [file.stat().st_size for file in WEIGHTS.glob("*.safetensors")]
    assert sizes and max(sizes) <= 8_000_000


def test_an_interrupted_run_resumes_to_the_same_weights(tiny_runner, tmp_path):
    def run(out, resume=False, **changes):
        agent, schedule = small_agent("envdrop-mini"), Schedule(updates=6, batch_size=4, checks=3, **changes)
        course = replace(caption_course(tiny_runner, agent), check=lambda _: next(scores), impatiences=())
        return train(agent, course, schedule, tmp_path / out, resume)

    scores = count()
    whole = [report.loss for report in run("whole")]
    first = next(run("parted"))
    with pytest.raises(InputError, match="another agent, data or schedule"):
        next(run("parted", resume=True, seed=1))
    assert [first.loss, *(report.loss for report in run("parted", resume=True))] == whole
    torch.testing.assert_close(*(read_agent(tmp_path / it).state_dict() for it in ("whole", "parted")))
    with pytest.raises(InputError, match="no run to resume"):
        next(run("parted", resume=True))


def test_a_time_limit_hurries_the_schedule_to_its_end(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=count(step=10).__next__, process_time=float))
    agent, schedule = small_agent("envdrop-mini"), Schedule(updates=600, batch_size=4, checks=2, minutes=1)
    reports = train(agent, caption_course(tiny_runner, agent), schedule, tmp_path / "a")
    assert [report.update for report in reports] == [3, 6]


def test_the_learning_rate_follows_one_cycle():
    optimizer = torch.optim.SGD([torch.zeros(1)])
    pace = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, 201, pct_start=0.05, final_div_factor=2)
    for done in range(200):
        assert loop.learning_rate(Schedule(updates=200), done) == pytest.approx(pace.get_last_lr()[0])
        optimizer.step()
        pace.step()
