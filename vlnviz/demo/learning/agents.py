"""The recipes of demo-mini and demo-colour-mini: one agent, trained alike behind two encoders."""

from functools import partial

from vlnviz.agents.indoor.envdrop import EnvDropConfig
from vlnviz.agents.interface import Traits
from vlnviz.agents.minis.recurrent import EnvDropMini
from vlnviz.agents.network import Network
from vlnviz.demo.learning.renders import training_folder
from vlnviz.navigation.runner import Runner
from vlnviz.training.courses import success_on, word_vocabulary
from vlnviz.training.loop import Course, Schedule
from vlnviz.vision.encoders import get_encoder


def _recipe(name: str, encoder: str, given: Runner) -> tuple[Network, Course, Schedule]:
    """Whatever data `given` has, these agents learn in generated houses."""
    runner = Runner(training_folder(), tagger="offline", device=given.device.type)
    episodes = runner.episodes("r2r", "train")
    held_out = [episode for episode in runner.episodes("r2r", "held_out") if episode.id.endswith("_0")]
    traits = Traits(
        name=name,
        sees=encoder,
        revisits=False,
        stand_in="a small EnvDrop trained in generated houses, not a published agent",
    )
    config = EnvDropConfig(
        features=get_encoder(encoder).width, angles=16, words=48, hidden=96, pose=32, dropout=0.1
    )
    agent = EnvDropMini(traits, config, word_vocabulary(episodes)).to(runner.device)
    description = f"Generated houses: {len(episodes)} instructions, and {len(held_out)} held out"
    course = Course(
        episodes, runner.world(episodes), runner.views(agent), success_on(runner, held_out), description
    )
    return agent, course, Schedule(updates=1_400, learning_rate=6e-3, own_steps=0, checks=4)


demo_mini = partial(_recipe, "demo-mini", "demo-cnn")
demo_colour_mini = partial(_recipe, "demo-colour-mini", "demo-colour")
