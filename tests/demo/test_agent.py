from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.catalogue import score_path
from vlnviz.navigation.runner import Runner


def test_the_shipped_agent_finds_the_room_with_the_sofa_until_the_sofa_is_masked(demo):
    runner = Runner(demo, tagger="offline", device="cpu")
    episode = next(episode for episode in runner.episodes("r2r", "val_unseen") if episode.id == "17_0")
    assert "the room with the sofa" in episode.instruction
    sofas = {thing.id for thing in demo.scene(episode.scan, episode.path[-1]).objects if thing.name == "sofa"}
    agent = runner.agent("demo-mini")
    assert runner.rollout(agent, episode).path == episode.path
    masked = runner.rollout(agent, episode, Ablation(masked_objects=frozenset(sofas)))
    assert not score_path(demo, episode, masked.path)["sr"]
