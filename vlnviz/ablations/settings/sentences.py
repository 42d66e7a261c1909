"""Dropping and shuffling sentences. An instruction of one sentence stays as it is."""

import re
from functools import lru_cache, partial
from itertools import accumulate, pairwise

from vlnviz.ablations.setting import Reading, WordSetting
from vlnviz.text.words import split_words

_BETWEEN = re.compile(r"(?<=[.!?])\s+(?=\W*\w)")


@lru_cache(maxsize=2**15)
def _sentences(text: str) -> list[range]:
    """The positions of each one's words."""
    ends = accumulate((len(split_words(sentence)) for sentence in _BETWEEN.split(text)), initial=0)
    return [range(*both) for both in pairwise(ends) if both[0] < both[1]]


def _drop(at: int | None, read: Reading) -> dict[int, str]:
    sentences = _sentences(read.text)
    if len(sentences) < 2 or not read.ablation.strikes(read.episode):
        return {}
    dropped = read.ablation.draws(read.episode, "sentence").choice(sentences) if at is None else sentences[at]
    return dict.fromkeys(dropped, "")


def _shuffle(read: Reading) -> str:
    sentences = _BETWEEN.split(read.text.strip())
    shuffled = read.ablation.draws(read.episode, "order").sample(sentences, len(sentences))
    if shuffled == sentences or not read.ablation.strikes(read.episode):
        return read.text
    return " ".join(it if it.endswith((".", "!", "?")) else f"{it}." for it in shuffled)


_setting = partial(WordSetting, not_on="ndh")  # a dialogue has turns instead

SETTINGS = (
    *(
        _setting(
            name=f"drop-{which}-sentence",
            meaning=f"the {which} sentence dropped",
            edit=partial(_drop, at),
            control="control-sentence",
        )
        for which, at in (("last", -1), ("first", 0))
    ),
    _setting(
        name="control-sentence",
        meaning="a random sentence dropped",
        edit=partial(_drop, None),
        is_control=True,
        is_random=True,
    ),
    _setting(name="shuffle-sentences", meaning="the sentences shuffled", edit=_shuffle, is_random=True),
)
