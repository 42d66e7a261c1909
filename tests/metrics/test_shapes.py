import numpy as np

from vlnviz.metrics.shapes import indoor_shape
from vlnviz.world.house import House


def test_a_routes_turns_and_stairs():
    spots = np.array([(0, 0, 0), (0.1, -2, 0), (-0.1, -4, 0.3), (2, -4, 1.5), (2, -2, 3)])
    house = House("house", tuple("abcde"), spots, None, None)
    assert indoor_shape(house, "abc") == (0, "no stairs")  # south, across the angles' seam
    assert indoor_shape(house, "abcde") == (2, "upstairs")
    assert indoor_shape(house, "edc") == (1, "downstairs")
