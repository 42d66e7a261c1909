import dataclasses

import pytest

from vlnviz import Ablation, Job
from vlnviz.export.views import open_link
from vlnviz.navigation.replay import replay
from vlnviz.navigation.story import ending, succeeded, tell
from vlnviz.navigation.trace import parting_step
from vlnviz.session.opening import telling_episode


def test_the_sentence_says_where_the_runs_part_and_end(tiny_lab):
    episode, masked = tiny_lab.episodes("r2r", "val_unseen")[0], Ablation(words="mask-direction")

    def told(path, agent="mine"):
        first = replay(tiny_lab, "mine", episode, Ablation(), episode.path)
        return tell(tiny_lab.folder, first, replay(tiny_lab, agent, episode, masked, path), tiny_lab.tagger)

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


def told(lab, link):
    view = open_link(lab, link)
    return tell(lab.folder, *view.runs(), lab.tagger)


@pytest.mark.parametrize(
    "edit", ["words=mask-numeric", "masked=500", "words=mask-object&rate=0", "vision=flip&rate=0"]
)
def test_an_edit_that_finds_nothing_is_not_said_to_have_masked(tiny_lab, edit):
    sentence = told(tiny_lab, f"episode=2_0&agent=shortest&{edit}")
    assert sentence.endswith(
        "changed nothing: there was nothing to mask or edit. The agent ends at the goal."
    )
    assert "masked" not in sentence


def test_only_the_idle_part_of_an_ablation_is_left_out(tiny_lab):
    assert told(tiny_lab, "episode=2_0&agent=shortest&words=mask-numeric&vision=no-vision").startswith(
        "In this episode mask-numeric changed nothing: there was nothing to mask or edit. "
        f"With {Ablation(vision='no-vision').describe()}, the agent takes the same path"
    )
    assert "With 1 chosen word masked" in told(tiny_lab, "episode=2_0&agent=shortest&masked=0,500")


@pytest.mark.parametrize(("setting", "is_idle"), [(lambda text: text[:20], False), (lambda text: text, True)])
def test_a_users_setting_is_idle_only_if_it_gives_the_text_back(tiny_lab, setting, is_idle):
    agent, episode = tiny_lab.agent("shortest"), tiny_lab.episodes("r2r", "val_unseen")[0]
    runs = [tiny_lab.rollout(agent, episode, it) for it in (Ablation(), Ablation.named(setting))]
    assert ("changed nothing" in tell(tiny_lab.folder, *runs, tiny_lab.tagger)) == is_idle


def test_the_step_limit_is_named(tiny_lab):
    episode, agent = tiny_lab.episodes("r2r", "val_unseen")[0], tiny_lab.agent("shortest")
    (cut,) = tiny_lab.rollouts(agent, [Job(episode)], max_steps=2)
    assert ending(tiny_lab.folder, cut) == "is stopped by the step limit 2.5 m from the goal"


def test_real_routes_name_the_step_limit_and_do_not_part_for_a_turn_on_the_spot(real_lab):
    link = "dataset=touchdown&agent=arc-mini&words=mask-numeric&episode="
    assert "is stopped by the step limit 37 nodes from the goal" in told(real_lab, link + "8094")
    assert "takes the same path" in told(real_lab, link + "9865")
    assert parting_step(*open_link(real_lab, link + "9865").runs()) is None


def test_real_data_opens_on_the_best_shipped_agent(real_lab):
    assert open_link(real_lab, "dataset=r2r").chosen.agent == "duet-mini"
