"""Whether a setting's edit reached the agent, and in which episodes.

An edit that never arrived changes nothing, which would read as an agent that does not use what was edited.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.names import is_rate
from vlnviz.metrics.statistics import Clusters, Interval
from vlnviz.studies.provenance import Condition, Provenance
from vlnviz.studies.rows import walk_alike
from vlnviz.studies.tables.formatting import count_text
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.vision.opening import ON_REQUEST


class Edited(NamedTuple):
    """The episodes that a setting changed, and its effect on those alone."""

    episodes: float  # as a mean over the seeds
    out_of: int
    change: Interval = Interval(math.nan)  # relative to vanilla

    @property
    def is_minority(self) -> bool:
        return 0 < self.episodes < self.out_of / 2

    @property
    def count_text(self) -> str:
        return f"{count_text(self.episodes)} of {self.out_of:,}"


def why_unreached(ablated: EpisodeScores) -> str:
    """Why the edit surely did not reach the agent, as a clause. Empty if it may have."""
    if ablated.condition == Condition() or not ablated.runs:
        return ""
    if all(_edits_views(run.about) and run.about.looked is False for run in ablated.runs):
        return "it never read a view"
    if ablated.edited is not None and not ablated.edited.any():
        return "none of these episodes has anything to edit"
    return ""


def why_doubted(ablated: EpisodeScores, vanilla: EpisodeScores | None) -> str:
    """Why nothing shows that the edit reached an agent whose input vlnviz cannot watch, as a clause."""
    if not (vanilla and ablated.runs):
        return ""
    if any(_was_handed_the_edit(run.about) for run in ablated.runs):
        return ""
    if all(any(walk_alike(rows, other) for other in vanilla.seeds) for rows in ablated.seeds):
        same = "path" if ablated.has_paths else "score"
        return f"every {same} equals vanilla's, so the edit may never have reached it"
    return ""


def effect_on_edited(
    ablated: EpisodeScores,
    vanilla: EpisodeScores | None,
    metric: str,
    members: Mask,
    labels: NDArray[np.intp],
) -> Edited | None:
    """Counts the edited episodes among `members`, and measures the change in them. `labels` are clusters."""
    if ablated.edited is None:
        return None
    shares = ablated.edited.mean(axis=0) * members  # each seed may edit other episodes
    counted = Edited(float(shares.sum()), int(members.sum()))
    if not (vanilla and (touched := shares > 0).any()):
        return counted
    after = (ablated.by_seed(metric) * ablated.edited).mean(axis=0, dtype=float)
    before = vanilla.means(metric) * shares
    change = Clusters(labels[touched]).change(after[touched], before[touched], is_rate(metric))
    return counted._replace(change=change)


def _edits_views(about: Provenance) -> bool:
    kind = about.condition.kind
    return not kind.is_label and about.condition.ablation().edits_views


def _was_handed_the_edit(about: Provenance) -> bool:
    if about.result_file:
        return False
    return about.encoder != ON_REQUEST or bool(about.looked) or not _edits_views(about)
