"""Which agent this is, and what it can do: all that is known of one before it is loaded.

Every kind of agent has one: a shipped network, a checkpoint, a function, a language model, an outside command
or a set of result files. Other code asks what it can do, and never which kind it is.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from vlnviz.datasets.dataset import WorldKind
from vlnviz.storage.cache import Stamp, content_key, stamp
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent
    from vlnviz.vision.features.for_program import ProgramFeatures


@dataclass(frozen=True, kw_only=True)
class AgentSpec:
    name: str  # in tables, links and stored runs
    source: str = ""  # what `--agent` takes for it, if anything does
    aliases: tuple[str, ...] = ()  # other names by which a link may ask for it
    world: WorldKind | None = None  # None: any
    sees: str | None = None
    load: Callable[[], "Agent"] | None = field(default=None, compare=False)
    command: tuple[str, ...] = ()  # an outside program that walks a file of episodes
    features: "ProgramFeatures | None" = None  # writes the feature file that it reads, if any
    repeats: str = ""  # which of an id's differing results to keep from it, if any
    missing: str = ""  # why it cannot be loaded, and how to mend that

    identity: tuple[str | Path, ...] = ()  # what is known to decide its walks: weights, source, a prompt
    is_pinned: bool = False  # nothing else decides them, as its code is vlnviz's own
    is_held: bool = False  # by the calling program, which may change it unseen
    loaded_from: object = None  # tells apart the objects that one name has stood for

    costly: bool = False
    keeps_answers: bool = False  # so that walking an episode again costs nothing
    uses_seed: bool = False  # it may walk otherwise under another seed, though its input is the same
    is_baseline: bool = False  # it has learnt nothing

    @property
    def can_walk(self) -> bool:
        """Whether vlnviz can step it through any episode."""
        return self.load is not None

    @property
    def can_rerun(self) -> bool:
        """Whether new runs of it can be made. If not, there are only its stored runs."""
        return self.can_walk or bool(self.command)

    @property
    def is_portable(self) -> bool:
        """Whether another process may load it and run it beside others."""
        return self.can_walk and bool(self.source) and not (self.is_held or self.costly)

    @property
    def version(self) -> str:
        """A digest of its identity, with the files as they now are."""
        return _digest(self.stamps)

    @property
    def stamps(self) -> tuple[str | Stamp, ...]:
        """Its identity, with each file's size and time. It tells a change at once, within one process."""
        try:
            return tuple(stamp(it) if isinstance(it, Path) else it for it in self.identity)
        except OSError as error:
            raise InputError(
                f"{error.filename}: cannot be read ({error.strerror}). Check the path."
            ) from error


@lru_cache(maxsize=256)
def _digest(parts: tuple[str | Stamp, ...]) -> str:
    return content_key(it.path if isinstance(it, Stamp) else it for it in parts)
