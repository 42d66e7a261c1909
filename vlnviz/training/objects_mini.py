"""The recipe of objects-mini: prevalent-mini, taught to do without captions."""

from dataclasses import replace

from vlnviz.agents.network import Network, read_agent
from vlnviz.agents.registry import WEIGHTS
from vlnviz.navigation.runner import Runner
from vlnviz.training.courses import caption_course
from vlnviz.training.loop import Course, Schedule
from vlnviz.training.templates import templated_episodes
from vlnviz.vision.box_views import BoxViews
from vlnviz.vision.opening import BOXES


def recipe(runner: Runner) -> tuple[Network, Course, Schedule]:
    agent = read_agent(WEIGHTS / "prevalent-mini.safetensors").to(runner.device)
    stand_in = "prevalent-mini trained further on box views, and no published agent"
    agent.traits = replace(agent.traits, name="objects-mini", sees=BOXES, stand_in=stand_in)
    course = caption_course(runner, agent, BoxViews, word_dropout=0.1)
    made_up = templated_episodes(runner.folder, course.episodes, 3 * len(course.episodes))
    course = replace(
        course,
        episodes=[*course.episodes] * 3 + made_up,
        description=f"{course.description}; as often, {len(made_up)} from templates",
    )
    schedule = Schedule(
        updates=900,
        batch_size=48,
        learning_rate=1e-3,
        own_steps=8,
        weight_decay=0.1,
        feature_dropout=0.15,
        checks=3,
    )
    return agent, course, schedule
