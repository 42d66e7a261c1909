"""What a user did with the newest release. `record.py` did it then, and the tests do it again."""

from dataclasses import replace
from unittest.mock import patch

from vlnviz.agents.indoor.envdrop import EnvDropConfig
from vlnviz.agents.minis.recurrent import EnvDropMini
from vlnviz.cli.recipes import RECIPES
from vlnviz.training import courses, loop

ENDPOINT = "http://127.0.0.1:9/v1"
"""Kept answers are keyed by an address, so it is a fixed one. Nothing ever connects to it."""
LAB = "--data data --tagger offline --device cpu"

_MASKED = "study --setting mask-direction --seeds 1"
_MODEL = f"--agent llm:made-up --endpoint {ENDPOINT}"
_SAMPLE = "--dataset r2r --limit 4"

REUSED_STUDIES = {
    "houses": "study table-4 table-6 --dataset r2r --agent envdrop-mini --seeds 2",
    "photos": "study --setting flip --dataset r2r --agent demo-colour-mini",
    "streets": f"{_MASKED} --mask-style literal --dataset touchdown --agent arc-mini --metric spd",
    "reverie": "study --setting mask-object --seeds 1 --dataset reverie --agent objects-mini --metric tl",
    "ndh": f"{_MASKED} --dataset ndh --agent duet-mini",
    "r2r-back": f"{_MASKED} --dataset r2r-back --agent fast-mini --metric tl",
    "checkpoint": f"{_MASKED} --dataset r2r --agent agent.safetensors",
    "sample": f"{_MASKED} {_SAMPLE} --agent hamt-mini",
    "module": f"{_MASKED} --dataset r2r --agent own_agents:turner",
}
OTHER_STUDIES = {
    "function": "study --setting own_settings:no_left --dataset r2r --agent prevalent-mini",
    "word-list": "study --mask-words words.txt --seeds 1 --dataset r2r --agent recbert-mini",
    "command": f"{_MASKED} --dataset r2r --command 'python own_program.py {{in}} {{out}}' --save-as program",
    "imported-set": "study table-6 --dataset r2r --agent set --seeds 2",
}
PAID_STUDIES = {
    "model": f"{_MASKED} {_SAMPLE} {_MODEL} --metric ne",
    "function": f"{_MASKED} {_SAMPLE} --agent own_agents:oracle",
    "class": f"{_MASKED} {_SAMPLE} --agent own_agents:Adviser",
}
PAID_RUNS = {
    "model": f"run {_SAMPLE} {_MODEL}",
    "function": f"run {_SAMPLE} --agent own_agents:oracle",
    "class": f"run {_SAMPLE} --agent own_agents:Adviser",
}

_R2R = "dataset=r2r&split=val_unseen"
EXPORTS = {
    "counts": f"export table-4 --view {_R2R}",
    "houses": f"export table-6 --view {_R2R} --agent envdrop-mini",
    "module": f"export table-6 --view {_R2R} --agent own_agents:turner",
    "command": f"export table-6 --view {_R2R} --agent program",
    "imported-set": f"export table-6 --view {_R2R} --agent set",
    "function": f"export custom --view {_R2R} --agent prevalent-mini",
    "word-list": f"export custom --view {_R2R} --agent recbert-mini",
    "label": f"export custom --view {_R2R} --agent labelled",
    "convention": "export baselines --view dataset=reverie&split=val_unseen&metric=sr --agent finder",
}

TRAIN = "train rcm-mini --data data --device cpu"


def small_recipe(lab):
    config = EnvDropConfig(features=8, angles=4, words=8, hidden=8, pose=4)
    agent = EnvDropMini(
        courses.caption_traits("rcm-mini", "EnvDrop"), config, courses.caption_vocabulary(lab)
    )
    course = replace(courses.caption_course(lab, agent), impatiences=(0.25,))
    return agent, course, loop.Schedule(updates=60, learning_rate=0.03, own_steps=0, checks=2)


def training_small():
    """Makes `TRAIN` train a far smaller agent, whose files are of a size to commit."""
    return patch.dict(RECIPES, {"rcm-mini": f"{__name__}:small_recipe"})
