"""How each shipped agent is made: `vlnviz train NAME` follows its recipe."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.storage.errors import unknown_name

if TYPE_CHECKING:
    from vlnviz.agents.network import Network
    from vlnviz.navigation.lab import Lab
    from vlnviz.training.loop import Course, Schedule

Recipe = Callable[["Lab"], tuple["Network", "Course", "Schedule"]]

RECIPES = {
    "envdrop-mini": "vlnviz.training.envdrop_mini:recipe",
    "recbert-mini": "vlnviz.training.transformer_minis:recbert",
    "prevalent-mini": "vlnviz.training.transformer_minis:prevalent",
    "hamt-mini": "vlnviz.training.transformer_minis:hamt",
    "rcm": "vlnviz.training.baseline:recipe",
    "rcm-mini": "vlnviz.training.rcm_mini:recipe",
    "rconcat-mini": "vlnviz.training.street_recipes:rconcat_mini",
    "arc-mini": "vlnviz.training.street_recipes:arc_mini",
    "vlntrans-mini": "vlnviz.training.street_recipes:vlntrans_mini",
    "arc": "vlnviz.training.street_recipes:arc",
}


def find_recipe(name: str) -> Recipe:
    if name.lower() not in RECIPES:
        raise unknown_name("agent to train", name, RECIPES)
    return resolve_name(RECIPES[name.lower()])
