"""Masking and replacing an instruction's words.

A mask alone proves little: it also leaves the agent fewer words. So each class has a control that masks as
many words at random, and only the gap between the two is the class's doing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from vlnviz.ablations.ablation import VANILLA, Ablation
from vlnviz.datasets.episode import Episode
from vlnviz.text.taggers import Tagger
from vlnviz.text.words import (
    DIRECTION_GROUPS,
    NUMBERS,
    Span,
    closed_class,
    closed_classes,
    split_with_gaps,
    split_words,
)

MASK = "[MASK]"


@dataclass(frozen=True)
class EditedText:
    source: str  # the user's text, whose words the positions count
    changes: dict[int, str]  # what stands in the place of each edited word
    literal: bool = False  # lower-cased and rejoined with spaces, as the paper's code does

    def _pieces(self) -> list[str]:
        """Gaps and words in turn, as the agent is given them."""
        pieces = split_with_gaps(self.source)[:-1]
        if self.literal:
            pieces[0::2] = [" " * bool(at) for at in range(len(pieces) // 2)]
            pieces[1::2] = [word.lower() for word in pieces[1::2]]
        for position, change in self.changes.items():
            at = 2 * position + 1
            # A space keeps an edit from fusing with the word beside it.
            pieces[at - 1 : at + 1] = pieces[at - 1] or " " * bool(position), change
            if at + 2 < len(pieces) and not pieces[at + 1] and pieces[at + 2][0].isalnum():
                pieces[at + 1] = " "
        return pieces

    @property
    def text(self) -> str:
        """What the agent is given."""
        return "".join(self._pieces()) if self.changes or self.literal else self.source

    @cached_property
    def spans(self) -> list[Span]:
        """Where each of the source's words, or what replaced it, lies in `text`."""
        ends = list(accumulate(map(len, self._pieces())))
        return list(zip(ends[0::2], ends[1::2], strict=True))


def edit_text(
    episode: Episode,
    ablation: Ablation,
    tagger: Tagger,
    object_words: Callable[[], Sequence[str]],
    mask: str = MASK,
) -> EditedText:
    """`object_words` gives the pool that replacements of object words are drawn from."""
    source = episode.instruction if ablation.text is None else ablation.text
    if ablation.words == VANILLA and not ablation.masked_words:
        return EditedText(source, {})
    words = split_words(source)
    everywhere = range(len(words))
    mode, _, word_class = ablation.words.partition("-")
    members: Sequence[int] = everywhere if ablation.words == "no-instruction" else []
    if mode in ("mask", "replace", "control"):
        classes = tagger.classes(source) if word_class == "object" else closed_classes(source)
        members = [position for position, found in enumerate(classes) if found == word_class]
    about = (episode.id, word_class)
    chosen = ablation.sample(everywhere if mode == "control" else members, len(members), *about)
    changes = dict.fromkeys(chosen, mask)
    if mode == "replace":
        draws = ablation.draws(*about, mode)
        pool = object_words() if word_class == "object" else ()
        drawn = {at: _replacement(words[at].lower(), pool, draws.random()) for at in members}
        changes = {position: drawn[position] for position in chosen}
    changes |= {position: mask for position in ablation.masked_words if position in everywhere}
    return EditedText(source, changes, ablation.mask_style == "literal")


def _replacement(word: str, object_words: Sequence[str], draw: float) -> str:
    match closed_class(word):
        case "direction":
            others = [other for group in DIRECTION_GROUPS if word not in group for other in group]
        case "numeric":
            kind, value = NUMBERS[word]
            others = [other for other, (its, worth) in NUMBERS.items() if its == kind and worth != value]
        case _:
            others = [other for other in object_words if other != word] or [word]
    return others[int(draw * len(others))]


def object_vocabulary(episodes: Sequence[Episode], tagger: Tagger) -> list[str]:
    """The distinct object words of some episodes, sorted."""
    tagger.prepare([episode.instruction for episode in episodes])
    return sorted({word for episode in episodes for word in words_of_objects(episode.instruction, tagger)})


def words_of_objects(text: str, tagger: Tagger) -> list[str]:
    tagged = zip(split_words(text), tagger.classes(text), strict=True)
    return [word.lower() for word, word_class in tagged if word_class == "object"]
