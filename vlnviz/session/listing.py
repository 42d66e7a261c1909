"""The episodes of a split, as the selection's filters and order leave them."""

import re
from collections.abc import Mapping

from vlnviz.datasets.episode import Episode
from vlnviz.session.explorer import Explorer


def _naturally(text: str) -> list[str]:
    """Puts 9_0 before 10_0."""
    return [part.zfill(12) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", text)]


def matching_episodes(view: Explorer) -> list[Episode]:
    """Those of the chosen house that have every word of the search."""
    chosen, wanted = view.chosen, view.chosen.search.casefold().split()
    in_house = [episode for episode in view.episodes.values() if chosen.house in ("", episode.scan)]
    for word in wanted:
        in_house = [it for it in in_house if word in f"{it.id} {it.scan} {it.instruction}".casefold()]
    return in_house


def listed_episodes(
    view: Explorer, outcomes: Mapping[str, str], jumps: Mapping[str, int] | None = None
) -> list[dict[str, str]]:
    """Rows by column name. Without `outcomes` or `jumps`, there is no such column and no such filter."""
    chosen, rows = view.chosen, []
    for episode in matching_episodes(view):
        if jumps is not None and episode.id not in jumps:
            continue
        row = {"Episode": episode.id, "House": episode.scan}
        row |= {"Outcome": outcomes[episode.id]} if outcomes else {}
        row |= {"Jump": f"step {jumps[episode.id]}"} if jumps else {}
        if not outcomes or chosen.outcome in ("", row["Outcome"]):
            rows.append(row | {"Instruction": episode.instruction})
    if rows and (column := chosen.sort.lstrip("-").title()) in rows[0]:
        rows.sort(key=lambda row: _naturally(row[column]), reverse=chosen.sort.startswith("-"))
    return rows
