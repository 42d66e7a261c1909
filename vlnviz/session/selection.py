"""A selection: everything that a page shows depends on, in a form that fits a URL."""

from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode

import msgspec

from vlnviz.ablations.ablation import Ablation, MaskStyle
from vlnviz.ablations.forced import parse_forced
from vlnviz.ablations.setting import VANILLA
from vlnviz.datasets.episode import Episode
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.text.words import split_words
from vlnviz.world.views import whole_degrees

NO_GOAL = "none"

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_LISTS = ("masked", "objects", "forced")
_OF_AN_EPISODE: dict[str, Any] = {"text": "", "masked": (), "objects": (), "forced": (), "step": 1}
_OF_A_HOUSE: dict[str, Any] = {"start": "", "heading": 0, "goal": ""}
_OF_AN_AGENT: dict[str, Any] = {"layer": 0, "head": 0}


class Selection(msgspec.Struct, frozen=True):
    """Field names are URL parameters. An empty name leaves the choice to the explorer."""

    dataset: str = ""
    split: str = ""
    episode: str = ""
    agent: str = ""
    versus: str = ""  # a second agent, which then runs under the ablation
    words: str = VANILLA
    vision: str = VANILLA
    moves: str = VANILLA
    rate: float = 1.0
    seed: _Count = 0
    style: MaskStyle = "token"
    text: str = ""  # the retyped instruction
    masked: tuple[_Count, ...] = ()  # clicked words
    objects: tuple[str, ...] = ()  # clicked objects
    forced: tuple[str, ...] = ()  # clicked moves, as `ForcedMove.in_link` writes them
    # Free play, which stands in the place of `episode`:
    play: str = ""  # the house
    start: str = ""
    heading: Annotated[int, msgspec.Meta(ge=-360, le=360)] = 0  # in degrees from north, turning right
    told: str = ""  # the instruction
    goal: str = ""  # a viewpoint; or `NO_GOAL`, which takes the goal from a dataset's episode too
    step: _Count = 1
    layer: _Count = 0  # from 1; 0 is the last of the agent's own
    head: _Count = 0  # from 1; 0 is the mean of all
    outlined: bool = False  # Panorama shows what lies under the masks
    cause: Literal["", "words", "views", "objects", "edit"] = ""  # Walkthrough's analysis
    tool: Literal["lost", "all", "split", "verify"] = "lost"  # of Landmarks
    # Episodes:
    search: str = ""
    house: str = ""
    outcome: str = ""
    sort: str = ""  # a column; downwards with "-" before it
    zoom: bool = False
    jumps: bool = False  # only those in which the first agent jumps
    # Results:
    table: str = ""
    measured: str = ""  # how a split's fingerprint starts, where that is not the split above
    earlier: str = ""  # the mark of a version that is no longer current, to show in place of the current runs
    metric: str = ""
    columns: Literal["agent", "house", "path_length", "words"] = "agent"
    sliced: str = ""  # the agent whose episodes the columns divide
    cluster: Literal["path", "house"] = "path"
    published: bool = True
    seeds: _Count = 0  # how many of a random setting's count, from seed 0; 0 is all that are stored
    agents: str = ""  # those ticked for a table of one's own, with | between
    settings: str = ""
    cell: str = ""  # whose episodes are listed
    listed: Literal["lost", "won"] = "lost"  # which of them
    # Compare, which also takes `metric` and `cluster`:
    a: str = ""  # agents, with commas between
    b: str = ""
    a_under: str = ""  # a setting, as tables label it
    b_under: str = ""
    by: Literal["length", "turns", "stairs", "house", "words"] = "length"
    part: str = ""  # the number whose episodes are listed
    side: Literal["a", "b"] = "a"  # whose wins or failures
    # Diagnosis, which also takes `cluster`:
    against: str = ""  # an agent
    question: Literal["findings", "quality", "mistakes", "gains", "uses", "skills", "method"] = "findings"
    number: str = ""  # the key of the one whose episodes are listed
    came_from: str = "walkthrough"  # on a page without slides: the last one with some

    @property
    def ablation(self) -> Ablation:
        return Ablation(
            words=self.words,
            vision=self.vision,
            moves=self.moves,
            rate=self.rate,
            seed=self.seed,
            mask_style=self.style,
            text=self.text or None,
            masked_words=frozenset(self.masked),
            masked_objects=frozenset(self.objects),
            forced=tuple(map(parse_forced, self.forced)),
        )

    def under(self, ablation: Ablation) -> "Selection":
        return msgspec.structs.replace(self, **ablation_fields(ablation))

    def of_episode(self, episode: Episode) -> "Selection":
        """With the choices that name an episode, be it a dataset's or the user's own."""
        chosen = self.changed(dataset=episode.dataset, split=episode.split)
        if not episode.is_own:
            return chosen.changed(episode=episode.id, goal="" if episode.has_goal else NO_GOAL)
        return chosen.changed(
            play=episode.scan,
            start=episode.path[0],
            heading=whole_degrees(episode.heading),
            told=episode.instruction,
            goal=episode.path[-1] if episode.has_goal else "",
        )

    def parameters(self) -> dict[str, str]:
        """Those that differ from their defaults."""
        defaults = msgspec.structs.asdict(Selection())
        return {
            name: ",".join(map(str, value))
            if name in _LISTS
            else str(int(value) if isinstance(value, bool) else value)
            for name, value in msgspec.structs.asdict(self).items()
            if value != defaults[name]
        }

    @property
    def query(self) -> str:
        return urlencode(self.parameters(), safe=",:@")

    def changed(self, **changes: Any) -> "Selection":
        """Also drops whatever belonged to a choice that changes, unless `changes` gives it."""
        split = (changes.get("dataset", self.dataset), changes.get("split", self.split))
        # An episode that is chosen comes as its dataset gives it, even if it is the present one.
        if "episode" in changes or split != (self.dataset, self.split):
            changes = {"play": "", "goal": "", "forced": ()} | changes
        differing = {name for name, value in changes.items() if getattr(self, name) != value}
        dropped: dict[str, Any] = {}
        if "text" in differing:
            dropped |= {"masked": ()}
        if differing & {"agent", "versus"}:
            dropped |= _OF_AN_AGENT
        if differing & {"dataset", "split", "episode", "play", "start", "heading", "told"}:
            dropped |= _OF_AN_EPISODE
        if "play" in differing:
            dropped |= _OF_A_HOUSE if changes["play"] else _OF_A_HOUSE | {"told": ""}
        if differing & {"dataset", "split"}:
            dropped |= {"episode": "", "measured": "", "earlier": "", "house": ""}
        if "dataset" in differing:
            dropped |= {
                "split": "",
                "metric": "",
                "sliced": "",
                "a": "",
                "b": "",
                "a_under": "",
                "b_under": "",
                "against": "",
            }
        return msgspec.structs.replace(self, **(dropped | changes))


def ablation_fields(ablation: Ablation) -> dict[str, Any]:
    """The choices that ask for this ablation, and leave nothing of an earlier one."""
    return {
        "words": ablation.words,
        "vision": ablation.vision,
        "moves": ablation.moves,
        "rate": ablation.rate,
        "seed": ablation.seed,
        "style": ablation.mask_style,
        "text": ablation.text or "",
        "masked": tuple(sorted(ablation.masked_words)),
        "objects": tuple(sorted(ablation.masked_objects)),
        "forced": tuple(it.in_link for it in ablation.forced),
    }


def carried_positions(positions: Collection[int], before: str, after: str) -> tuple[int, ...]:
    """Where the words at `positions` stand once a text is retyped. Those that were deleted are left out."""
    blocks = SequenceMatcher(None, split_words(before), split_words(after), False).get_matching_blocks()
    return tuple(new + at for old, new, size in blocks for at in range(size) if old + at in positions)


def parse_selection(parameters: Mapping[str, str]) -> tuple[Selection, list[str]]:
    """The selection in a URL, and a message for each parameter that had to be left out."""
    fields: dict[str, object] = {}
    problems = []
    for name, text in parameters.items():
        field = {name: [item for item in text.split(",") if item] if name in _LISTS else text}
        try:
            msgspec.convert(field, Selection, strict=False).ablation  # noqa: B018 (checks the value)
            fields |= field
        except (msgspec.ValidationError, InputError) as error:
            problems.append(f"The link's “{name[:40]}” cannot be used. {error}")
    return msgspec.convert(fields, Selection, strict=False), problems


def parse_link(link: str) -> Selection:
    """The selection in a link to the explorer, or in the part after its question mark."""
    chosen, problems = parse_selection(dict(parse_qsl(link.split("?", 1)[-1])))
    if problems:
        raise InputError(problems[0])
    return chosen


def selection_of(choices: Mapping[str, object]) -> Selection:
    """Of a program's keywords. Unlike a link, they may name nothing unknown."""
    if unknown := set(choices).difference(Selection.__struct_fields__):
        raise unknown_name("choice", min(unknown), Selection.__struct_fields__)
    try:
        return msgspec.convert(choices, Selection, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"A choice cannot be used. {error}.") from error
