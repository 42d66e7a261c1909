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
    "rcm": "vlnviz.agents.indoor.rcm:RCM",
    "rconcat": "vlnviz.agents.street.rconcat:RConcat",
    "arc": "vlnviz.agents.street.arc:Arc",
    "vlntrans": "vlnviz.agents.street.vlntrans:VlnTransformer",
    "vlntrans-mini": "vlnviz.agents.street.vlntrans_mini:VlnTransformerMini",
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
