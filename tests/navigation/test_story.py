import dataclasses

from vlnviz import Ablation
from vlnviz.navigation.replay import replay
from vlnviz.navigation.story import succeeded, tell
from vlnviz.session.opening import telling_episode


def test_the_sentence_says_where_the_runs_part_and_end(tiny_lab):
    episode, masked = tiny_lab.episodes("r2r", "val_unseen")[0], Ablation(words="mask-direction")

    def told(path, agent="mine"):
        first = replay(tiny_lab, "mine", episode, Ablation(), episode.path)
        return tell(tiny_lab.folder, first, replay(tiny_lab, agent, episode, masked, path))

    assert told("abed") == (
        "With direction words masked, the agent turns left at step 2 and ends 5.0 m from the goal. "
        "Otherwise it ends at the goal."
    )
    assert told("abcf") == "With direction words masked, the agent takes the same path and ends at the goal."
    assert told("abc", "other").startswith(
        "With direction words masked, other stops at step 3 and ends 2.5 m from the goal. "
        "With nothing changed, mine ends"
    )


def test_where_none_is_spoilt_the_opening_episode_is_one_that_the_ablation_edits(tiny_lab):
    episodes, agent = tiny_lab.episodes("r2r", "val_unseen"), tiny_lab.agent("shortest")
    plain = dataclasses.replace(episodes[0], instruction="Walk to the door.")
    assert (
        telling_episode(tiny_lab, agent, [plain, *episodes[3:]], Ablation(words="mask-direction"))
        == episodes[3]
    )


def test_the_opening_episode_is_one_that_the_ablation_spoils(real_lab):
    agent, masked = real_lab.agent("envdrop-mini"), Ablation(words="mask-direction")
    episode = telling_episode(real_lab, agent, real_lab.episodes("r2r", "val_unseen"), masked)
    outcomes = [
        succeeded(real_lab.folder, real_lab.rollout(agent, episode, it)) for it in (Ablation(), masked)
    ]
    assert outcomes == [True, False]
