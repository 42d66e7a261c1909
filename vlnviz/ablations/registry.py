"""Every setting by name. The sidebar, the commands, studies and tables all read this."""

from importlib import import_module
from pkgutil import iter_modules

from vlnviz.ablations import settings
from vlnviz.ablations.setting import VANILLA, Setting, StreetEdit, ViewEdit, VisualSetting, WordSetting
from vlnviz.storage.errors import unknown_name

_FIRST = ("word_classes", "objects", "flip", "nothing")  # in the paper's order

_families = dict.fromkeys([*_FIRST, *(module.name for module in iter_modules(settings.__path__))])
_listed = [it for name in _families for it in import_module(f"{settings.__name__}.{name}").SETTINGS]

WORD_SETTINGS = {VANILLA: WordSetting(name=VANILLA, meaning="nothing changed", edit=lambda _: {})}
WORD_SETTINGS |= {it.name: it for it in _listed if isinstance(it, WordSetting)}
VISUAL_SETTINGS = {
    VANILLA: VisualSetting(
        name=VANILLA, meaning="nothing changed", edit=lambda _: ViewEdit(), on_street=StreetEdit()
    )
}
VISUAL_SETTINGS |= {it.name: it for it in _listed if isinstance(it, VisualSetting)}
SETTINGS: dict[str, Setting] = {**WORD_SETTINGS, **VISUAL_SETTINGS}
IN_FEATURE_FILES = [name for name, it in VISUAL_SETTINGS.items() if it.authors_name or name == VANILLA]


def get_setting(name: str) -> Setting:
    if not (found := SETTINGS.get(name.strip().lower().replace("_", "-"))):
        raise unknown_name("setting", name, SETTINGS)
    return found
