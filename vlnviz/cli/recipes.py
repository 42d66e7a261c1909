"""How each shipped agent is made: `vlnviz train NAME` follows its recipe."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vlnviz.agents.network import Network
    from vlnviz.navigation.runner import Runner
    from vlnviz.training.loop import Course, Schedule

Recipe = Callable[["Runner"], tuple["Network", "Course", "Schedule"]]

RECIPES = {
    "envdrop-mini": "vlnviz.training.caption_recipes:envdrop",
    "recbert-mini": "vlnviz.training.caption_recipes:recbert",
    "prevalent-mini": "vlnviz.training.caption_recipes:prevalent",
    "hamt-mini": "vlnviz.training.caption_recipes:hamt",
    "duet-mini": "vlnviz.training.map_recipe:duet",
    "long-mini": "vlnviz.training.long_recipe:recipe",
    "rcm": "vlnviz.training.baseline:recipe",
    "rcm-mini": "vlnviz.training.caption_recipes:rcm",
    "objects-mini": "vlnviz.training.objects_mini:recipe",
    "rconcat-mini": "vlnviz.training.street_recipes:rconcat_mini",
    "arc-mini": "vlnviz.training.street_recipes:arc_mini",
    "vlntrans-mini": "vlnviz.training.street_recipes:vlntrans_mini",
    "arc": "vlnviz.training.street_recipes:arc",
    "demo-mini": "vlnviz.demo.learning.agents:demo_mini",
    "demo-colour-mini": "vlnviz.demo.learning.agents:demo_colour_mini",
}


def find_recipe(name: str) -> Recipe:
    return resolve_name(RECIPES[name])
