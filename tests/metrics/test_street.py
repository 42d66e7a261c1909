import json
import math

import pytest

from tests.street_world import way, write_street_folder
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.street import edit_distance, street_scores


def test_a_swap_of_neighbours_is_one_edit():
    assert edit_distance([1, 2, 3, 4], [1, 3, 2, 4]) == 1
    assert edit_distance([3, 1], [1, 2, 3]) == 3  # a swapped pair is never edited again
    assert edit_distance([1], [2, 3]) == 2


def test_stopping_next_to_the_goal_completes_the_task(tmp_path):
    graph, route = DataFolder(write_street_folder(tmp_path)).streets, way((5, 2), (5, 5))
    coverage = (3 + math.exp(-1)) / 4
    assert street_scores(graph, route, route[:-1]) == pytest.approx(
        {
            "tc": 1,
            "spd": 1,
            "sed": 3 / 4,
            "ndtw": math.exp(-1 / 4),
            "sdtw": math.exp(-1 / 4),
            "cls": coverage * 4 * coverage / (8 * coverage - 3),
        }
    )
    short = street_scores(graph, route, route[:-2])
    assert (short["tc"], short["spd"], short["sed"], short["sdtw"]) == (0, 2, 0, 0)


def test_scores_match_the_reference(real_runner, golden):
    for case in json.loads((golden / "street" / "metrics.json").read_text())["cases"]:
        expected = {name.lower(): value for name, value in case["metrics"].items() if name != "DTW"}
        scores = street_scores(real_runner.folder.streets, case["route_panoids"], case["trajectory"])
        assert scores == pytest.approx(expected, rel=1e-6, abs=1e-12), case["kind"]
