"""Divisions that no person made: cut by clause, or Landmark-RxR's equal and random controls."""

import re

from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode

_VERBS = "go|walk|turn|stop|wait|take|enter|exit|continue|head|make|stand|proceed|move|pass|keep|veer|climb"
_CLAUSE_END = re.compile(
    rf"\w[.!?]+\s+(?=\w)|\w(?<!\band)(?<!\bthen),?\s+(?=(?:and then|and|then)\s+(?:{_VERBS})\b)"
    rf"|\w,\s+(?=(?:{_VERBS})\b)",
    re.IGNORECASE,
)


def by_clause(episode: Episode) -> Division:
    """Cuts the text before each new command, and the path in proportion to the text."""
    text, edges = episode.instruction, len(episode.path) - 1
    ends = (*(match.end() for match in _CLAUSE_END.finditer(text)), len(text))
    return Division(episode, ends, tuple(round(edges * end / len(text)) for end in ends))
