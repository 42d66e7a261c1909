"""The command that makes a figure again, which is stored in the figure's file."""

import shlex
from collections.abc import Sequence

from vlnviz.export.files import STILL_FORMATS
from vlnviz.session.selection import Selection


def figure_command(
    figure: str, form: str, size: str, chosen: Selection, tagger: str, own_agents: Sequence[str] = ()
) -> str:
    """The command for the same data folder, whose place stays out of the file."""
    options = [f"--agent={agent}" for agent in own_agents]
    options += [f"--setting={target}" for target in chosen.ablation.setting.targets if target]
    options.append(f"--tagger={tagger}")
    if form in STILL_FORMATS:
        options.append(f"--size={size}")
    return shlex.join(["vlnviz", "export", figure, "--view", chosen.query, *options])
