"""Taking away a whole modality, which bounds what any other setting can cost."""

from vlnviz.ablations.setting import Reading, Sight, StreetEdit, ViewEdit, VisualSetting, WordSetting
from vlnviz.text.words import split_words
from vlnviz.world.views import VIEWS


def _mask_all(read: Reading) -> dict[int, str]:
    count = len(split_words(read.text))
    return dict.fromkeys(read.ablation.sample(range(count), count, read.episode, "instruction"), read.mask)


def _blank_all(sight: Sight) -> ViewEdit:
    return ViewEdit(blank=frozenset(sight.ablation.sample(range(VIEWS), VIEWS, sight.viewpoint)))


SETTINGS = (
    WordSetting(name="no-instruction", meaning="every word masked", edit=_mask_all),
    VisualSetting(
        name="no-vision",
        meaning="every view blank",
        edit=_blank_all,
        on_street=StreetEdit(blank=True),
        only_blanks=True,
    ),
)
