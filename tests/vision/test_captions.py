"""Caption views mask arrays, and pictures and plain agents mask text. Both must leave the same words."""

from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.text.caption_words import content_words
from vlnviz.vision.captions import CaptionViews
from vlnviz.vision.shown import shown_views

WORDS = ["chair", "chairs", "armchair", "seat", "kitchen", "cabinet", "cupboard", "blue", "wall", "rug"]
VIEWS = st.sampled_from([0, 1, 13, 35])
TEXTS = st.lists(st.sampled_from([*WORDS, "A", "Chair", "unknown"]), max_size=4).map(" ".join)
BOXES = st.lists(st.builds(Box, VIEWS, *[st.just(9)] * 4, TEXTS), min_size=1, max_size=3).map(tuple)
IDS = st.sampled_from("abc")
SCENES = st.builds(
    Scene,
    st.lists(st.builds(SceneObject, IDS, TEXTS, st.just("detected"), BOXES), max_size=5).map(tuple),
    st.lists(TEXTS, min_size=4, max_size=4).map(lambda texts: tuple(texts * 9)),
)
EDITS = st.builds(
    ViewEdit,
    hidden=st.frozensets(IDS),
    blank=st.frozensets(VIEWS),
    flip=st.booleans(),
    repaint=st.none(),
    unnamed=st.frozensets(st.sampled_from(["kitchen", "rug", "chair", "unknown"])),
)


@given(SCENES, st.lists(EDITS, min_size=3, max_size=3))
def test_a_view_holds_the_known_words_of_what_is_shown(tiny_runner, scene, edits):
    views = CaptionViews(tiny_runner.folder, WORDS, nn.Embedding(len(WORDS), 1))
    for edit in edits:
        shown = [content_words(" ".join(view.texts)) for view in shown_views(scene, edit)]
        slots = [[at for at, word in enumerate(WORDS) if word in words] for words in shown]
        bag = views.pack(scene, edit)
        assert bag.words.tolist() == [word for slot in slots for word in slot]
        assert bag.counts.tolist() == list(map(len, slots))
