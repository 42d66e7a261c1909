"""Takes the machine's paths and addresses out of a text, since a diagnosis is made to be shared."""

import re
from pathlib import Path

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import cache_dir, user_dir

_ADDRESS = re.compile(r"\b[a-z][a-z\d+]*://\S*[^\s.,;)]", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w./\\>*])(?:[A-Za-z]:|~|\.\.?)?[/\\](?:[^\s/\\]+[/\\])*(?=\S)")


def shareable(text: str, folder: DataFolder) -> str:
    """A file keeps its name, and within the data folder its place."""
    text = _ADDRESS.sub("its server", text)
    # These are named outright, since a folder's name may hold spaces.
    roots = (folder.root.absolute(), user_dir().absolute(), cache_dir().absolute(), Path.cwd(), Path.home())
    for root in roots:
        if root != root.parent:
            text = re.sub(rf"{re.escape(str(root))}[/\\]", "", text)
    return _FOLDERS.sub("", text)
