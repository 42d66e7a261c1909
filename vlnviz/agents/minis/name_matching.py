"""A fixed rule by which an agent that never learnt to choose objects can answer on REVERIE."""

import re
from collections.abc import Sequence

from vlnviz.datasets.scenes import SceneObject
from vlnviz.text.nouns import concept, head_concept


class NameMatching:
    object_rule = "matching the instruction's words to the true names of the objects where it stops"

    def choose_object(self, instruction: str, objects: Sequence[SceneObject]) -> str:
        """The one that is named first, and among equals the one that looks largest."""
        words = [concept(word) for word in re.findall(r"\w+", instruction)]

        def rank(thing: SceneObject) -> tuple[int, int]:
            head = head_concept(thing.name)
            place = words.index(head) if head in words else len(words)
            return place, -max(box.width * box.height for box in thing.boxes)

        return min(objects, key=rank).id
