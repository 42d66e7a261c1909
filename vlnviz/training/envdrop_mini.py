"""The recipe of envdrop-mini."""

from dataclasses import replace

from vlnviz.agents.indoor.envdrop import EnvDrop, EnvDropConfig
from vlnviz.agents.network import Network
from vlnviz.navigation.lab import Lab
from vlnviz.training.courses import caption_traits, caption_vocabulary, start_on_captions
from vlnviz.training.loop import Course, Schedule
from vlnviz.training.templates import templated_episodes


def recipe(lab: Lab) -> tuple[Network, Course, Schedule]:
    traits = caption_traits("envdrop-mini", "EnvDrop")
    config = EnvDropConfig(features=128, angles=16, words=128, hidden=192, pose=48, dropout=0.35, mini=True)
    agent = EnvDrop(traits, config, caption_vocabulary(lab))
    course = start_on_captions(lab, agent)
    made_up = templated_episodes(lab.folder, course.episodes, 3 * len(course.episodes))
    course = replace(
        course,
        episodes=[*course.episodes] * 3 + made_up,
        description=f"{course.description}; as often, {len(made_up)} from templates",
    )
    schedule = Schedule(updates=4_800, own_steps=8, weight_decay=0.2, feature_dropout=0.2, checks=4)
    return agent, course, schedule
