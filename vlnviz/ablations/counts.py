"""How much of a split's text each word class makes up: the paper's Tables 4 and 7."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from vlnviz.ablations.text import object_vocabulary
from vlnviz.datasets.episode import Episode
from vlnviz.text.taggers import Tagger
from vlnviz.text.words import has_number

INSTRUCTION_COUNTS = {
    "instructions": ("Instructions", ",.0f"),
    "viewpoints_per_path": ("Viewpoints per path", ".1f"),
    "tokens_per_instruction": ("Tokens per instruction", ".1f"),
    "unique_objects": ("Distinct object words", ",.0f"),
    "object_share": ("Object words", ".1%"),
    "direction_share": ("Direction words", ".1%"),
}
NUMERIC_COUNTS = {
    "numeric_instructions": ("Instructions with a number", ",.0f"),
    "numeric_tokens_per_instruction": ("Tokens in each of them", ".1f"),
    "numeric_share": ("Numeric words in them", ".1%"),
}
"""Each count's label and format."""


def word_counts(episodes: Sequence[Episode], tagger: Tagger) -> dict[str, float]:
    """Exact counts over `episodes`. Shares run from 0 to 1."""
    unique_objects = len(object_vocabulary(episodes, tagger))
    tagged = [tagger.classes(episode.instruction) for episode in episodes]
    classes = Counter(word_class for listed in tagged for word_class in listed)
    numeric = [
        listed for listed, episode in zip(tagged, episodes, strict=True) if has_number(episode.instruction)
    ]
    numeric_tokens = sum(map(len, numeric))
    return {
        "instructions": len(episodes),
        "viewpoints_per_path": fmean(len(episode.path) for episode in episodes),
        "tokens_per_instruction": classes.total() / len(episodes),
        "unique_objects": unique_objects,
        "object_share": classes["object"] / classes.total(),
        "direction_share": classes["direction"] / classes.total(),
        "numeric_instructions": len(numeric),
        "numeric_tokens_per_instruction": numeric_tokens / max(len(numeric), 1),
        "numeric_share": classes["numeric"] / max(numeric_tokens, 1),
    }
