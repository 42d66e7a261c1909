"""The recipe of rcm-mini."""

from dataclasses import replace

from vlnviz.agents.indoor.rcm import RCM, RCMConfig
from vlnviz.agents.interface import Traits
from vlnviz.agents.network import Network
from vlnviz.landmarks.cuts import by_clause
from vlnviz.navigation.lab import Lab
from vlnviz.training.courses import caption_vocabulary, start_on_captions
from vlnviz.training.loop import Course, Schedule
from vlnviz.vision.captions import CAPTIONS

_WHOLE_REPEATS = 4
"""An instruction has about four clauses, so this gives whole instructions half of the updates."""


def recipe(lab: Lab) -> tuple[Network, Course, Schedule]:
    """An agent that has only read whole instructions walks a whole route for any clause. So it gets both."""
    traits = Traits(
        name="rcm-mini",
        sees=CAPTIONS,
        revisits=False,
        stand_in="a small Landmark-RxR baseline trained on R2R's caption views, not the published agent",
    )
    config = RCMConfig(features=128, angles=32, words=128, hidden=160, key=96, dropout=0.15, mini=True)
    agent = RCM(traits, config, caption_vocabulary(lab))
    course = start_on_captions(lab, agent)
    clauses = [
        part for whole in course.episodes for part in by_clause(whole).parts(lab.folder.house(whole.scan))
    ]
    course = replace(
        course,
        episodes=[*course.episodes] * _WHOLE_REPEATS + clauses,
        description=f"{course.description}; also their {len(clauses)} clauses, with paths cut in proportion",
    )
    return agent, course, Schedule(updates=2_700, learning_rate=4e-3, feature_dropout=0.1, checks=5)
