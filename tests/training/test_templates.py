import math
import re
from itertools import pairwise

from vlnviz.training.templates import templated_episodes
from vlnviz.world.views import bearings, wrap


def test_templates_describe_fresh_shortest_paths_truly(tiny_lab):
    made = templated_episodes(tiny_lab.folder, tiny_lab.episodes("r2r", "train"), 80)
    assert len(made) == 80 and {episode.scan for episode in made} == {"house1", "house2"}
    said_any = False
    for episode in made:
        house = tiny_lab.folder.house(episode.scan)
        nodes = house.nodes(episode.path)
        assert 2.5 * (len(nodes) - 1) == house.distances[nodes[0], nodes[-1]] >= 5
        headings = [episode.heading, *bearings(house.positions[nodes[1:]] - house.positions[nodes[:-1]])[0]]
        turns = [wrap(after - before) for before, after in pairwise(headings)]
        taken = iter("right" if turn > 0 else "left" for turn in turns if abs(turn) > math.radians(25))
        said = re.findall(r"(?<!your )\b(left|right)", episode.instruction)
        assert all(side in taken for side in said)  # in order, though some are left unsaid
        said_any |= bool(said)
    assert said_any
