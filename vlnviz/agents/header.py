"""What an agent file says about itself. Reading it needs no torch."""

from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open

from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import check_version, conform, parse_json

FORMAT_VERSION = 1
HEADER_KEY = "vlnviz.agent"

ARCHITECTURES = {
    "envdrop": "vlnviz.agents.indoor.envdrop:EnvDrop",
    "recbert": "vlnviz.agents.indoor.recbert:RecBert",
    "prevalent": "vlnviz.agents.indoor.prevalent:Prevalent",
    "hamt": "vlnviz.agents.indoor.hamt:Hamt",
    "duet": "vlnviz.agents.indoor.duet:Duet",
    "rcm": "vlnviz.agents.indoor.rcm:RCM",
    "rconcat": "vlnviz.agents.street.rconcat:RConcat",
    "arc": "vlnviz.agents.street.arc:Arc",
    "vlntrans": "vlnviz.agents.street.vlntrans:VlnTransformer",
    "vlntrans-mini": "vlnviz.agents.minis.vlntrans:VlnTransformerMini",
    "long-mini": "vlnviz.agents.minis.long:LongMini",
}
# These are stored under their published architecture's name, with `"mini": true` in the config.
MINIS = {
    "envdrop": "vlnviz.agents.minis.recurrent:EnvDropMini",
    "rcm": "vlnviz.agents.minis.recurrent:RCMMini",
    "recbert": "vlnviz.agents.minis.transformers:RecBertMini",
    "prevalent": "vlnviz.agents.minis.transformers:PrevalentMini",
    "hamt": "vlnviz.agents.minis.transformers:HamtMini",
    "duet": "vlnviz.agents.minis.duet:DuetMini",
    "rconcat": "vlnviz.agents.minis.junctions:RConcatMini",
    "arc": "vlnviz.agents.minis.junctions:ArcMini",
}


class Header(msgspec.Struct):
    architecture: str
    traits: dict[str, Any]
    config: dict[str, Any]
    vocabulary: list[str]
    training: dict[str, Any]


def read_header(path: Path) -> Header:
    try:
        with safe_open(path, framework="numpy") as file:
            text = (file.metadata() or {}).get(HEADER_KEY)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error}). Check the path.") from error
    if text is None:
        raise InputError(f"{path}: not an agent file of vlnviz. Give one that `vlnviz train` wrote.")
    fields = conform(parse_json(text, path), dict[str, Any], path)
    check_version(path, fields.get("version"), FORMAT_VERSION)
    header = conform(fields, Header, path)
    if header.architecture not in ARCHITECTURES:
        raise InputError(f"{path}: {unknown_name('architecture', header.architecture, ARCHITECTURES)}")
    return header
