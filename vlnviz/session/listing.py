"""The episodes of a split, as the selection's filters and order leave them."""

import re
from collections.abc import Mapping

from vlnviz.session.explorer import Explorer


def _naturally(text: str) -> list[str]:
    """Puts 9_0 before 10_0."""
    return [part.zfill(12) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", text)]


def listed_episodes(view: Explorer, outcomes: Mapping[str, str]) -> list[dict[str, str]]:
    """Rows by column name. Without `outcomes`, there is no such column and no such filter."""
    chosen, wanted, rows = view.chosen, view.chosen.search.casefold().split(), []
    for episode in view.episodes.values():
        row = {"Episode": episode.id, "House": episode.scan}
        row |= {"Outcome": outcomes[episode.id]} if outcomes else {}
        searched = f"{episode.id} {episode.scan} {episode.instruction}".casefold()
        if (
            chosen.house in ("", episode.scan)
            and (not outcomes or chosen.outcome in ("", row["Outcome"]))
            and all(word in searched for word in wanted)
        ):
            rows.append(row | {"Instruction": episode.instruction})
    if rows and (column := chosen.sort.lstrip("-").title()) in rows[0]:
        rows.sort(key=lambda row: _naturally(row[column]), reverse=chosen.sort.startswith("-"))
    return rows
