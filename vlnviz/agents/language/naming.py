"""`llm:MODEL` and `hf:MODEL` as agents. `+images` after the model's name shows it photos."""

import os
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from vlnviz.agents.spec import AgentSpec
from vlnviz.storage.cache import content_key, stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text
from vlnviz.vision.opening import AS_IMAGES, AS_TEXT

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

KINDS = ("llm", "hf")
ENDPOINT, PROMPT = "OPENAI_BASE_URL", "VLNVIZ_PROMPT"
"""The environment's variables, by which the command line's choices also reach other processes."""

_FIELDS = ("instruction", "options", "history", "surroundings")
_MOST_CHARACTERS = 100_000


def _read_template(file: Path) -> Template:
    template = Template(read_text(file).strip())
    named = set(template.get_identifiers())
    if len(template.template) > _MOST_CHARACTERS:
        raise InputError(f"{file}: is longer than the limit of {_MOST_CHARACTERS:,} characters. Shorten it.")
    if not (template.is_valid() and {*_FIELDS[:2]} <= named <= {*_FIELDS}):
        unknown = "".join(f"${name} is unknown. " for name in sorted(named.difference(_FIELDS)))
        raise InputError(
            f"{file}: {unknown}A prompt needs $instruction and $options, and may have $history and "
            "$surroundings. Write any other dollar sign as $$."
        )
    return template


def _why_no_server(endpoint: str) -> str:
    if not find_spec("openai"):
        return "A model behind a server needs the openai package. Run `pip install 'vlnviz[llm]'`."
    if endpoint and not (urlsplit(endpoint).scheme in ("http", "https") and urlsplit(endpoint).netloc):
        return "The endpoint is no address. Give one such as http://localhost:8000/v1."
    if not (endpoint or os.environ.get("OPENAI_API_KEY")):
        return (
            f"Say where the model runs with --endpoint or {ENDPOINT}. For OpenAI's own, set OPENAI_API_KEY."
        )
    return ""


def language_agent(name: str, endpoint: str = "", prompt: Path | str = "") -> AgentSpec:
    kind, _, rest = name.partition(":")
    model, is_served = rest.removesuffix("+images"), kind.lower() == "llm"
    with_images = model != rest
    usual = Path(__file__).with_name("images.txt" if with_images else "text.txt")
    template = _read_template(Path(prompt or os.environ.get(PROMPT) or usual))
    endpoint = (endpoint or os.environ.get(ENDPOINT, "")).rstrip("/") if is_served else ""
    own_files = sorted(Path(model).glob("*")) if not is_served and os.path.isdir(model) else []  # noqa: PTH112
    identity = content_key([kind.lower(), model, endpoint, *(repr(stamp(it)[1:]) for it in own_files)])
    sees = AS_IMAGES if with_images else AS_TEXT

    def load() -> "Agent":
        from vlnviz.agents.interface import Traits
        from vlnviz.agents.language.local import LocalChat
        from vlnviz.agents.language.navigator import Navigator

        traits = Traits(name=name, world=None, sees=sees, max_steps=0, costly=True)
        if is_served:
            from vlnviz.agents.language.server import ServerChat

            return Navigator(traits, ServerChat(identity, model, endpoint), template, with_images)
        return Navigator(traits, LocalChat(identity, model, with_images), template, with_images)

    return AgentSpec(
        name=name,
        source=name,
        sees=sees,
        load=load,
        missing=_why_no_server(endpoint) if is_served else "",
        identity=(name, content_key([identity, template.template])),
        costly=True,
        keeps_answers=True,
    )
