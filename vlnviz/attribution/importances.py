"""What the words or the objects of a split do to an agent, as plain data. `importance.py` measures it."""

import msgspec


class Example(msgspec.Struct, frozen=True):
    """Where a lemma or a kind of object has a typical effect."""

    episode: str
    step: int  # from 1
    word: int | None = None  # its position
    objects: tuple[str, ...] = ()  # their ids


class Importance(msgspec.Struct, frozen=True):
    """A lemma or a kind of object, with its effect in each episode that has it."""

    name: str
    episodes: tuple[str, ...]
    clusters: tuple[str, ...]  # their paths' ids
    effects: tuple[float, ...]  # from −1 to 1: the fall in the probability of the agent's own choice
    occurrences: float  # how often a word comes in such an episode, on average. Each is masked alone.
    attention: float | None  # the mean share that falls on all of those together, if the agent has attention
    example: Example


class Importances(msgspec.Struct, frozen=True):
    episodes: int  # in the sample
    walks: int  # that it took
    items: tuple[Importance, ...]  # the largest mean effect first
