"""What a table must say about the split that its figures are of. A split is known by its content."""

from collections.abc import Iterable

from vlnviz.agents.namesakes import NAMESAKES
from vlnviz.studies.provenance import Data
from vlnviz.world.kinds import WORLDS

_VELMA = "The Touchdown routes are VELMA's unseen dev split, not the split that vlnviz fetches."
_KEPT_FROM_TRAINING = {
    "8fc76dd09af5b9459d0eb641": _VELMA,
    "d8c1f61c990738290cc82288": _VELMA,  # from its start headings
    "c87bbb86bfd8cd6e410bd985": "",  # map2seq's unseen_dev
    "399c245f19ea4160080587d1": "",  # and its unseen_test
}
"""By fingerprint: the splits whose streets no mini trained on, and what to say of each."""


def split_note(data: Data, agents: Iterable[str] = ()) -> str:
    note = _KEPT_FROM_TRAINING.get(data.whole or data.fingerprint)
    if WORLDS[data.world].has_houses or not any(agent in NAMESAKES for agent in agents):
        return note or ""
    if note is None:
        return f"The minis may have trained on the streets of {data.split_label}."
    return note and f"{note} The minis may have trained on that one's streets."
