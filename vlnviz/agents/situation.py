"""The observation of a plain agent. It holds nothing that leads to the goal."""

from dataclasses import dataclass, field

from vlnviz.vision.projection import Size
from vlnviz.vision.skybox import Pixels
from vlnviz.vision.surroundings import NearbyObject, Neighbour, ObjectBox, Surroundings
from vlnviz.world.views import HEIGHT, WIDTH, Floats


@dataclass(slots=True)
class Situation:
    instruction: str  # masked words read "[MASK]"
    step: int  # from 0
    scan: str
    viewpoint: str
    heading: float  # absolute, in radians
    history: tuple[str, ...]  # every viewpoint walked through before this one, the start first
    seed: int  # for random draws; fixed by the episode and the ablation's seed
    _around: Surroundings = field(repr=False)
    _asks_for_object: bool = field(default=False, repr=False)

    @property
    def position(self) -> tuple[float, ...]:
        """x, y and z in metres."""
        return self._around.folder.terrain(self.scan).position(self.viewpoint)

    @property
    def candidates(self) -> list[Neighbour]:
        return list(self._around.neighbours)

    def captions(self) -> list[str]:
        """One for each of the 36 views."""
        return self._around.captions()

    def boxes(self) -> list[list[ObjectBox]]:
        """Those of each view."""
        return self._around.boxes()

    def objects(self) -> list[NearbyObject]:
        """Those that it may choose among here. There are none unless the dataset asks for an object."""
        return self._around.objects() if self._asks_for_object else []

    def images(self, size: Size = (WIDTH, HEIGHT)) -> Pixels:
        """[view, height, width, 3]"""
        return self._around.images(size)

    def features(self, encoder: str) -> Floats:
        """[view, feature]"""
        return self._around.features(encoder)
