"""One instruction and the route that it describes."""

from dataclasses import dataclass, replace
from html import escape
from textwrap import shorten

from vlnviz.storage.errors import InputError
from vlnviz.world.route import Route

MAX_WORDS = 2_000
MAX_CHARACTERS = 20_000


@dataclass(frozen=True)
class Episode(Route):
    id: str
    path_id: str  # shared by the instructions of one route, which statistics take as one cluster
    instruction: str
    dataset: str
    split: str
    has_goal: bool = True  # test splits give the start alone
    target: str = ""  # the id of the object to find, if there is one
    alias: str = ""  # another id that result files may give it
    midpoint: str = ""  # where a round trip turns back
    goal_region: tuple[str, ...] = ()  # where a dialogue's target is; `path` may end short of it
    player_path: tuple[str, ...] = ()  # what the person who held the dialogue walked next
    is_own: bool = False  # the user made it up; `dataset` and `split` only lend it their object words

    @property
    def on_graph(self) -> "Episode":
        """The episode that an agent on the graph walks for this one."""
        return self

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells whether a stored run was of this very episode."""
        return self.id, self.scan, self.path, round(self.heading, 4), self.instruction

    def without_goal(self) -> "Episode":
        """The same start and instruction with nothing to score against, as in a test split."""
        return replace(
            self, path=self.path[:1], has_goal=False, target="", midpoint="", goal_region=(), player_path=()
        )

    @property
    def _source(self) -> str:
        return "your own" if self.is_own else f"{self.dataset} {self.split}"

    def __repr__(self) -> str:
        start = shorten(self.instruction, 60, placeholder="…")
        return f"<Episode {self.id} of {self._source}: {start}>"

    def _repr_html_(self) -> str:
        route = f"{len(self.path)} viewpoints" if self.has_goal else "no goal"
        about = escape(f"{self._source}, {self.scan}, {route}")
        text = f"<b>{escape(self.id)}</b> <small>{about}</small><br>{escape(self.instruction)}"
        return f'<p class="tex2jax_ignore mathjax_ignore" style="max-width: 60em">{text}</p>'


def check_instruction(text: str, place: str) -> None:
    if not text.strip():
        raise InputError(f"{place}: the instruction is empty. Write at least one word.")
    if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS:
        raise InputError(
            f"{place}: the instruction has {len(text.split()):,} words and {len(text):,} characters; the "
            f"limits are {MAX_WORDS:,} and {MAX_CHARACTERS:,}. Shorten it."
        )
