"""Masking and replacing an instruction's words.

A mask alone proves little: it also leaves the agent fewer words. So each class has a control that masks as
many words at random, and only the gap between the two is the class's doing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vlnviz.ablations.ablation import VANILLA, Ablation
from vlnviz.ablations.taggers import Tagger
from vlnviz.ablations.words import DIRECTION_GROUPS, NUMBERS, Span, closed_class, split_words, word_spans
from vlnviz.datasets.episode import Episode

MASK = "[MASK]"


@dataclass(frozen=True)
class EditedText:
    source: str  # the user's text, whose words the positions count
    changes: dict[int, str]  # what stands in the place of each edited word
    literal: bool = False  # lower-cased and rejoined with spaces, as the paper's code does

    @cached_property
    def _written(self) -> tuple[str, list[Span]]:
        text, spans, previous_end = "", [], 0
        for position, (start, end) in enumerate(word_spans(self.source)):
            gap, word = self.source[previous_end:start], self.source[start:end]
            if self.literal:
                gap, word = " " * bool(position), word.lower()
            elif position and not gap and (position in self.changes or position - 1 in self.changes):
                # Keeps an edit from fusing with the word beside it.
                gap = " " * (word[0].isalnum() or position in self.changes)
            word = self.changes.get(position, word)
            text += gap + word
            spans.append((len(text) - len(word), len(text)))
            previous_end = end
        return text, spans

    @property
    def text(self) -> str:
        """What the agent is given."""
        return self._written[0] if self.changes or self.literal else self.source

    @property
    def spans(self) -> list[Span]:
        """Where each of the source's words, or what replaced it, lies in `text`."""
        return self._written[1]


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
        classes = tagger.classes(source) if word_class == "object" else map(closed_class, words)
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
