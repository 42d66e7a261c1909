"""What a question is: parts that each say what they need, and turn it into numbers."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.result import LeftOut, Section


class Part(NamedTuple):
    """What can be left out of a diagnosis alone. Sections with one key are joined into one table."""

    key: str
    title: str  # as it stands within a sentence
    measure: Callable[[Evidence], Iterable[Section | LeftOut]]
    needs: str = ""  # a setting, or one of the names in `evidence`
    control: str = ""  # a setting that it uses where it is there


class Question(NamedTuple):
    key: str
    text: str
    parts: Sequence[Part]
