"""One instruction and the route that it describes."""

from dataclasses import dataclass

from vlnviz.storage.errors import InputError
from vlnviz.world.route import Route

MAX_WORDS = 2_000
MAX_CHARACTERS = 20_000


@dataclass(frozen=True)
class Episode(Route):
    id: str
    path_id: str  # shared by the instructions of one route, which statistics resample together
    instruction: str
    dataset: str
    split: str
    has_goal: bool = True  # test splits give the start alone
    target: str = ""  # the id of the object to find, if there is one
    alias: str = ""  # another id that result files may give it


def check_instruction(text: str, place: str) -> None:
    if not text.strip():
        raise InputError(f"{place}: the instruction is empty. Write at least one word.")
    if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS:
        raise InputError(
            f"{place}: the instruction has {len(text.split()):,} words and {len(text):,} characters; the "
            f"limits are {MAX_WORDS:,} and {MAX_CHARACTERS:,}. Shorten it."
        )
