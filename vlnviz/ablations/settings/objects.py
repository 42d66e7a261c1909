"""Masking objects in the views, each mask with a control that takes as many at random.

Captions also name things that have no box, such as doors and kinds of room. These are masked by their words.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from vlnviz.ablations.setting import Sight, ViewEdit, VisualSetting
from vlnviz.text.caption_words import concepts_for, named_objects
from vlnviz.text.nouns import head_concept

if TYPE_CHECKING:
    from vlnviz.datasets.scenes import SceneObject

_ANY_BOXES = ("foreground", "objects", "captions")

_Members = tuple[list[str], Iterable[str]]
"""The ids of a setting's objects, and the concepts that it masks where they have no box."""


@lru_cache(maxsize=2**12)
def _count_unboxed(objects: Sequence["SceneObject"], captions: Sequence[str]) -> Mapping[str, int]:
    by_view = [set(named_objects(caption)) for caption in captions]
    for box in (box for thing in objects for box in thing.boxes if box.caption):
        by_view[box.view] |= named_objects(box.caption)
    boxed = {head_concept(thing.name) for thing in objects}
    return Counter(sorted(concept for named in by_view for concept in named - boxed))


def _unboxed(sight: Sight) -> Mapping[str, int]:
    """What captions name and no box shows, with the number of views that name it."""
    return _count_unboxed(sight.objects, sight.captions) if sight.captions else {}


def _foreground(sight: Sight) -> _Members:
    return [thing.id for thing in sight.objects if thing.source == "foreground"], ()


def _mentioned(sight: Sight) -> _Members:
    ids = [thing.id for thing in sight.objects if head_concept(thing.name) in sight.mentioned]
    return ids, sorted(_unboxed(sight).keys() & set().union(*map(concepts_for, sight.mentioned)))


def _visible(sight: Sight) -> _Members:
    return [thing.id for thing in sight.objects], _unboxed(sight)


def _as_often_named(sight: Sight, concepts: Sequence[str]) -> list[str]:
    """Random concepts that views name as often as these. As many would be less: most are named once."""
    counts, chosen = _unboxed(sight), []
    wanted = sum(counts[concept] for concept in concepts)
    draw = sight.ablation.draws(sight.viewpoint, "as often").random
    for concept in sorted(counts, key=lambda _: draw()):
        if counts[concept] <= wanted:
            chosen.append(concept)
            wanted -= counts[concept]
    return chosen


def _mask(members: Callable[[Sight], _Members], sight: Sight, anywhere: bool = False) -> ViewEdit:
    (ids, named), sample = members(sight), sight.ablation.sample
    pool, concepts = [thing.id for thing in sight.objects] if anywhere else ids, list(named)
    if anywhere and concepts:
        concepts = _as_often_named(sight, concepts)
    return ViewEdit(
        hidden=frozenset(sample(pool, len(ids), sight.viewpoint)),
        unnamed=frozenset(sample(concepts, len(concepts), sight.viewpoint, "unboxed")),
    )


_control = partial(VisualSetting, is_control=True, is_random=True)
SETTINGS = (
    VisualSetting(
        name="mask-visible",
        meaning="all visible objects masked",
        edit=partial(_mask, _visible),
        boxes=_ANY_BOXES,
        authors_name="all_visible",
    ),
    VisualSetting(
        name="mask-foreground",
        meaning="objects within 3 m masked",
        edit=partial(_mask, _foreground),
        control="control-foreground",
        boxes=("foreground",),
        authors_name="foreground",
    ),
    _control(
        name="control-foreground",
        meaning="as many random objects masked as lie within 3 m",
        edit=partial(_mask, _foreground, anywhere=True),
        boxes=("foreground",),
        authors_name="foreground_controlled_trial",
    ),
    VisualSetting(
        name="mask-mentioned",
        meaning="the objects that the instruction names masked",
        edit=partial(_mask, _mentioned),
        control="control-mentioned",
        boxes=_ANY_BOXES,
        needs_tagger=True,
    ),
    _control(
        name="control-mentioned",
        meaning="as many random objects masked as the instruction names",
        edit=partial(_mask, _mentioned, anywhere=True),
        boxes=_ANY_BOXES,
        needs_tagger=True,
    ),
)
