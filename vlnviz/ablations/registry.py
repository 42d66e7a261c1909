"""Every setting by name. The sidebar, the commands, studies and tables read this, and only it reads names.

Two kinds of name say all about their setting, and so need no registering: `a+b` has two settings on together,
and `mask-words:title=a,b,c` masks a list of words.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, lru_cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, TypeVar

from vlnviz.ablations import settings
from vlnviz.ablations.combining import combined
from vlnviz.ablations.own import setting_of
from vlnviz.ablations.setting import (
    VANILLA,
    MoveSetting,
    Setting,
    StreetEdit,
    ViewEdit,
    VisualSetting,
    WordSetting,
)
from vlnviz.ablations.settings.word_lists import entries_of, word_class
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import read_text
from vlnviz.storage.names import unused_name
from vlnviz.storage.user_modules import is_target, load_target
from vlnviz.text.wording import first_few

Kind = TypeVar("Kind", bound=Setting)

GROUP = "vlnviz.settings"
_FIRST = ("word_classes", "objects", "flip", "nothing")  # in the paper's order
_WORD_LIST = re.compile(r"(mask|control)-(words:([\w -]{0,40})=([^+]+))")


class _Registry(dict[str, Kind]):
    """Lists the settings that have plain names, and also gives those that a name spells out."""

    def __init__(self, kind: type[Kind], title: str) -> None:
        self.kind, self._title = kind, title

    def __missing__(self, name: str) -> Kind:
        if not isinstance(found := _spelt_out(name), self.kind):
            raise unknown_name(self._title, name, self)
        return found


SETTINGS = _Registry(Setting, "setting")
WORD_SETTINGS = _Registry(WordSetting, "word setting")
VISUAL_SETTINGS = _Registry(VisualSetting, "visual setting")
MOVE_SETTINGS = _Registry(MoveSetting, "move setting")


def _register(setting: Setting) -> Setting:
    registries: list[_Registry[Any]] = [SETTINGS, WORD_SETTINGS, VISUAL_SETTINGS, MOVE_SETTINGS]
    for registry in registries:
        if isinstance(setting, registry.kind):
            registry[setting.name] = setting
        elif setting.is_own:  # a notebook may define it anew as the other kind
            registry.pop(setting.name, None)
    return setting


_register(MoveSetting(name=VANILLA, meaning="nothing changed", edit=lambda _: None))
_register(WordSetting(name=VANILLA, meaning="nothing changed", edit=lambda _: {}))
_register(
    VisualSetting(
        name=VANILLA,
        meaning="nothing changed",
        edit=lambda _: ViewEdit(),
        on_street=StreetEdit(),
        only_blanks=True,
    )
)
for _family in dict.fromkeys([*_FIRST, *(module.name for module in iter_modules(settings.__path__))]):
    for _setting in import_module(f"{settings.__name__}.{_family}").SETTINGS:
        _register(_setting)
_BUILT_IN = frozenset(SETTINGS)
_functions: dict[str, Any] = {}  # of the user's settings, by name
IN_FEATURE_FILES = [name for name, it in VISUAL_SETTINGS.items() if it.authors_name or name == VANILLA]


@lru_cache(maxsize=64)
def _word_list(name: str, title: str, listed: str) -> tuple[WordSetting, WordSetting]:
    entries = entries_of(listed, "The list of words")
    first = first_few(entries)
    return word_class(
        entries, name, title or first, f"the words of {title}" if title else f"the words “{first}”"
    )


def _spelt_out(name: str) -> Setting | None:
    first, *others = name.split("+", 1)
    if others and name.count("+") < 4:
        return combined(SETTINGS[first], SETTINGS[others[0]])
    if match := _WORD_LIST.fullmatch(name):
        return _word_list(*match.groups()[1:])[match[1] == "control"]
    load_installed()
    return SETTINGS.get(name)


def _own(function: Any, name: str, *targets: str, taken: Collection[str] = ()) -> Setting:
    """Registers a user's function, with a number after its name if that is taken."""
    name = re.sub(r"[^\w-]", "", name) or "own"
    if name in _BUILT_IN:
        name = f"my_{name}"
    name = unused_name(name, taken, "{}-{}")
    setting = setting_of(function, name, targets)
    _functions[name] = function
    return _register(setting)


@cache
def load_installed() -> dict[str, str]:
    """Registers the settings that packages offer. Gives each one's fault, if it has one, by its name."""
    faults = {}
    for point in entry_points(group=GROUP):
        try:
            faults[_own(load_target(f"Setting {point.name}", point.value), point.name).name] = ""
        except InputError as error:
            faults[point.name] = str(error)
    return faults


def get_setting(name: str) -> Setting:
    """By a name as people type it. This imports nothing that is not installed, so a URL may give the name."""
    if fault := name not in SETTINGS and load_installed().get(name):
        raise InputError(fault)
    exact = name in SETTINGS or _WORD_LIST.match(name) or set(name.split("+")) <= SETTINGS.keys()
    return SETTINGS[name if exact else name.strip().lower().replace("_", "-")]


def open_setting(given: str | Callable[..., Any], taken: Collection[str] = ()) -> Setting:
    """Also takes a function, or `module:function`, which must come from whoever started the program."""
    if not isinstance(given, str):
        named = given.func if isinstance(given, partial) else given
        return _own(given, getattr(named, "__name__", type(named).__name__), "", taken=taken)
    if is_target(given):
        return _own(load_target(f"Setting {given}", given), given.partition(":")[2], given, taken=taken)
    return get_setting(given)


def open_settings(given: Iterable[str | Callable[..., Any]]) -> list[str]:
    """The names of a study's settings. Each function gets its own, and forgets what it returned before."""
    distinct: list[str | Callable[..., Any]] = []
    for it in given:
        if it not in distinct:
            distinct.append(it)
    by_name = {it: get_setting(it).name for it in distinct if isinstance(it, str) and not is_target(it)}
    for part in {part for name in by_name.values() for part in name.split("+")}:
        if part in SETTINGS and SETTINGS[part].is_own:
            _own(_functions[part], part, *SETTINGS[part].targets)
    names: list[str] = []
    for it in distinct:
        is_named = isinstance(it, str) and it in by_name
        names.append(by_name[str(it)] if is_named else open_setting(it, [*names, *by_name.values()]).name)
    return names


def loaded_targets() -> dict[str, str]:
    """Where another process finds each of the user's settings, by name."""
    return {name: target for name, setting in SETTINGS.items() for target in setting.targets if target}


def open_targets(targets: Mapping[str, str]) -> None:
    """Registers the settings that `loaded_targets` listed, as their modules now are."""
    for name, target in targets.items():
        function = load_target(f"Setting {target}", target)
        if name not in SETTINGS or function is not _functions.get(name):
            _own(function, name, target)


def stored_setting(name: str) -> Setting:
    """That of a stored run, which may be a function that is not loaded, or any label."""
    try:
        return SETTINGS[name]
    except InputError:
        return Setting(name=name, meaning=f"“{name}”", is_label=True)


def words_setting(words: Path | str | Iterable[str], title: str = "") -> WordSetting:
    """Masks the words in a file, in a text or in a list. Its `control` masks as many others."""
    if isinstance(words, Path):
        title, entries = title or words.name.partition(".")[0], entries_of(read_text(words), words)
    else:
        entries = entries_of(words if isinstance(words, str) else ",".join(words), "The list of words")
    title = re.sub(r"[^\w -]", "", title)[:40]
    return WORD_SETTINGS[f"mask-words:{title}={','.join(entries)}"]


def listed_words(name: str) -> tuple[list[str], str]:
    """The words and the title that `words_setting` was given. Any other setting has none."""
    return (match[4].split(","), match[3]) if (match := _WORD_LIST.fullmatch(name)) else ([], "")


def with_flip(name: str, is_on: bool) -> str:
    """A visual setting with the flip added or taken away."""
    parts = [part for part in name.split("+") if part not in (VANILLA, "flip")]
    if is_on:
        parts.append("flip")
    return "+".join(parts) or VANILLA


def mask_words(words: Path | str | Iterable[str], title: str = "") -> str:
    """The name of the setting that masks `words`, which works wherever a setting's name does."""
    return words_setting(words, title).name
