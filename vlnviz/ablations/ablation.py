"""An ablation: a small frozen value that says what an agent may not read or see, or must do."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from vlnviz.ablations.combining import combined
from vlnviz.ablations.forced import ForcedMove, in_order
from vlnviz.ablations.registry import (
    MOVE_SETTINGS,
    SETTINGS,
    VISUAL_SETTINGS,
    WORD_SETTINGS,
    get_setting,
    open_setting,
)
from vlnviz.ablations.setting import (
    VANILLA,
    MoveEdit,
    MoveSetting,
    Setout,
    Setting,
    VisualSetting,
    WordSetting,
)
from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.text.wording import plural
from vlnviz.text.words import has_number

if TYPE_CHECKING:  # it loads numpy
    from vlnviz.world.terrain import Terrain

T = TypeVar("T")
MaskStyle = Literal["token", "literal"]

MASK_STYLES: tuple[MaskStyle, ...] = ("token", "literal")


@dataclass(frozen=True, kw_only=True)
class Ablation:
    words: str = VANILLA
    vision: str = VANILLA
    moves: str = VANILLA
    rate: float = 1.0  # the share of the words, objects, viewpoints or episodes that the settings touch
    seed: int = 0
    mask_style: MaskStyle = "token"
    text: str | None = None  # takes the instruction's place before any other edit
    masked_words: frozenset[int] = frozenset()  # by position
    masked_objects: frozenset[str] = frozenset()  # by id
    blank_views: frozenset[tuple[str, int]] = frozenset()  # by viewpoint and view
    forced: tuple[ForcedMove, ...] = ()  # each wins over the move setting at its step
    own: tuple[Setting, ...] = field(default=(), repr=False)
    """The user's settings that it was made with, since another function may take their names later."""

    def __post_init__(self) -> None:
        for side in ("words", "vision"):
            if callable(given := getattr(self, side)):
                object.__setattr__(self, side, open_setting(given).name)
        sides = (self.word_setting, self.visual_setting, self.move_setting)
        object.__setattr__(self, "own", tuple(setting for setting in sides if setting.is_own))
        object.__setattr__(self, "forced", in_order(self.forced))
        if self.mask_style not in MASK_STYLES:
            raise unknown_name("mask style", self.mask_style, MASK_STYLES)
        if not 0 <= self.rate <= 1:
            raise InputError(f"The rate is {self.rate}. Give a share from 0 to 1.")
        if self.text is not None:
            check_instruction(self.text, "Retyped text")

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds no function, and finds a user's setting by its name."""
        return vars(self) | {"own": ()}

    @classmethod
    def named(
        cls, setting: str | Callable[..., Any], rate: float = 1.0, seed: int = 0, mask_style: str = "token"
    ) -> "Ablation":
        """The ablation of a setting of any kind, by its name or its function."""
        sides = (get_setting(setting) if isinstance(setting, str) else open_setting(setting)).sides
        return cls(**sides._asdict(), rate=rate, seed=seed, mask_style=mask_style)  # type: ignore[arg-type]

    @property
    def word_setting(self) -> WordSetting:
        for setting in self.own:
            if isinstance(setting, WordSetting) and setting.name == self.words:
                return setting
        return WORD_SETTINGS[self.words]

    @property
    def visual_setting(self) -> VisualSetting:
        for setting in self.own:
            if isinstance(setting, VisualSetting) and setting.name == self.vision:
                return setting
        return VISUAL_SETTINGS[self.vision]

    @property
    def move_setting(self) -> MoveSetting:
        return MOVE_SETTINGS[self.moves]

    @property
    def edits_words(self) -> bool:
        return self.words != VANILLA or self.text is not None or bool(self.masked_words)

    @property
    def edits_views(self) -> bool:
        return self.vision != VANILLA or bool(self.masked_objects or self.blank_views)

    @property
    def edits_moves(self) -> bool:
        return self.moves != VANILLA or bool(self.forced)

    @property
    def edits_anything(self) -> bool:
        return self.edits_words or self.edits_views or self.edits_moves

    @property
    def settings(self) -> list[Setting]:
        """Those that are on."""
        sides = (self.word_setting, self.visual_setting, self.move_setting)
        return [it for it in sides if it.name != VANILLA]

    @property
    def setting(self) -> Setting:
        """Those that are on, as one."""
        return reduce(combined, self.settings or [SETTINGS[VANILLA]])

    @property
    def is_numeric(self) -> bool:
        """Such a setting covers only the instructions that have a number."""
        return self.word_setting.numbers_only

    def covers(self, episode: Episode) -> bool:
        return not self.is_numeric or has_number(episode.instruction)

    @property
    def needs_boxes(self) -> bool:
        return bool(self.visual_setting.boxes)

    @property
    def needs_tagger(self) -> bool:
        return self.word_setting.needs_tagger or self.visual_setting.needs_tagger

    @property
    def is_random(self) -> bool:
        """Whether the seed matters."""
        return any(self.rate < 1 or setting.is_random for setting in self.settings)

    def move_edit(self, episode: Episode, terrain: "Terrain") -> MoveEdit | None:
        """The move that its setting forces in an episode, if any."""
        edit = self.move_setting.edit(Setout(episode, self, terrain))
        return edit if edit and self.strikes(episode.id, "moves") else None

    def strikes(self, *about: str) -> bool:
        """True with the rate as its chance."""
        return self.rate == 1 or self.draws(*about).random() < self.rate

    def draws(self, *about: str) -> random.Random:
        """Random numbers that depend on the seed and on `about` alone, never on a batch."""
        return random.Random("/".join((str(self.seed), *about)))

    def sample(self, pool: Sequence[T], of: int, *about: str) -> list[T]:
        """The rate's share of `of` items from `pool`. A higher rate adds to a lower one's choice."""
        count = int(self.rate * of + 1e-9)  # 0.29 × 100 is 28.999…
        if count in (0, len(pool)):
            return list(pool[:count])
        draw = self.draws(*about).random
        return [item for _, item in sorted([(draw(), item) for item in pool], key=itemgetter(0))[:count]]

    def describe(self) -> str:
        """Words that complete "With …"."""
        share = f" (rate {self.rate:g})" if self.rate < 1 else ""
        parts = ["the instruction retyped"] if self.text is not None else []
        parts += [setting.meaning + share for setting in self.settings]
        for chosen, noun in (
            (self.masked_words, "word"),
            (self.masked_objects, "object"),
            (self.blank_views, "view"),
        ):
            if chosen:
                parts.append(f"{len(chosen)} chosen {plural(noun, len(chosen))} masked")
        if len(self.forced) == 1:
            parts.append(f"step {self.forced[0].step} forced")
        elif self.forced:
            parts.append(f"{len(self.forced)} steps forced")
        return " and ".join(parts) or SETTINGS[VANILLA].meaning
