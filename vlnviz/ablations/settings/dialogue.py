"""Dropping turns of a dialogue. The target always stays."""

from collections.abc import Callable
from functools import partial

from vlnviz.ablations.setting import Reading, WordSetting
from vlnviz.text.dialogue import ANSWER, QUESTION, TARGET, Turn, turns_of

Pick = Callable[[list[Turn]], list[Turn]]

_DROPS: dict[str, tuple[str, Pick]] = {
    "drop-questions": ("the questions", lambda turns: [it for it in turns if it.tag == QUESTION]),
    "drop-answers": ("the answers", lambda turns: [it for it in turns if it.tag == ANSWER]),
    "drop-earlier-turns": ("all but the last turn", lambda turns: turns[:-1]),
    "drop-dialogue": ("all but the target", list),
}


def _drop(pick: Pick, read: Reading) -> dict[int, str]:
    turns = [it for it in turns_of(read.text) if it.tag != TARGET]
    dropped = pick(turns) if read.ablation.strikes(read.episode) else []
    return {at: "" for turn in dropped for at in turn.words}


SETTINGS = tuple(
    WordSetting(name=name, meaning=f"{what} dropped", edit=partial(_drop, pick), only_on="ndh")
    for name, (what, pick) in _DROPS.items()
)
