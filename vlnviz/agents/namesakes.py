"""The published agent that each shipped mini stands in for."""

from typing import NamedTuple


class Namesake(NamedTuple):
    agent: str
    trained: str = ""  # minis that were trained alike share a sentence under a table


_INDOORS, _OUTDOORS = "on caption views", "on generated routes and on map2seq's seen splits"
NAMESAKES = {
    **{f"{name}-mini": Namesake(name, _INDOORS) for name in ("envdrop", "hamt", "prevalent", "recbert")},
    **{f"{name}-mini": Namesake(name, _OUTDOORS) for name in ("arc", "rconcat", "vlntrans")},
    **{f"{name}-mini": Namesake(name) for name in ("duet", "fast", "rcm")},
}
