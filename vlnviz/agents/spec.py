"""An agent as the registry lists it: what is known of it before it is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vlnviz.datasets.dataset import WorldKind
from vlnviz.storage.cache import content_key

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent


@dataclass(frozen=True)
class AgentSpec:
    name: str
    world: WorldKind | None  # None: any
    sees: str | None
    load: Callable[[], "Agent"]
    files: tuple[Path, ...] = ()  # its weights and vocabulary
    missing: str = ""  # why it cannot be loaded, and how to mend that
    code: str = ""  # a digest of whatever else decides its walks, such as a prompt
    costly: bool = False
    in_memory: bool = False  # no other process can load it by its name

    def fingerprint(self) -> str:
        """Changes whenever the weights or the user's code do."""
        return content_key([self.name, *self.files, *filter(None, [self.code])])
