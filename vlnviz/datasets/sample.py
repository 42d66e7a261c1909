"""A sample: some of a dataset's episodes, for agents that cost too much to run on a whole split."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import msgspec

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.foreign import refuse_foreign
from vlnviz.datasets.subsets import Match, match_texts, text_notes
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept


class Sample(msgspec.Struct, frozen=True):
    """By default, the whole split."""

    limit: int = 0  # at most this many episodes
    ids: tuple[str, ...] = ()  # these episodes, of whichever splits hold them
    source: str = "The list of episodes"  # where the ids come from
    mark: str = ""  # a field there that tells whose ids they are
    texts: tuple[tuple[str, str], ...] = ()  # ids with the instructions that they have there

    def episodes(self, folder: DataFolder, dataset: str, split: str) -> list[Episode]:
        """`split` may be empty, for the usual one. Ids are looked for there first."""
        refuse_foreign([self.mark], self.source, dataset)
        split = get_dataset(dataset).split_named(folder, split)
        chosen = list(split_episodes(folder, dataset, split))
        ids = self._dataset_ids(self.matches(folder, dataset, split))
        ids += list(filter(None, map(get_dataset(dataset).twin_id, ids)))
        if ids and not (chosen := locate(folder, dataset, split, ids)):
            raise InputError(
                f"{self.source}: no id in it, such as {self.ids[0][:80]!r}, is in a split of "
                f"{get_dataset(dataset).title} here. Check --dataset and --data."
            )
        return get_dataset(dataset).spread(chosen, self.limit) if self.limit else chosen

    def notes(self, folder: DataFolder, dataset: str, split: str) -> list[str]:
        """Says how many of the ids no split holds, and where the texts speak against the ids."""
        if not self.ids:
            return []
        found = msgspec.structs.replace(self, limit=0).episodes(folder, dataset, split)
        known = {key for episode in found for key in get_dataset(dataset).result_ids(episode)}
        matches = self.matches(folder, dataset, split)
        notes = text_notes(matches)
        if unknown := [key for key in self._dataset_ids(matches) if key not in known]:
            notes.append(f"left out {len(unknown):,} ids of no split, such as {unknown[0][:80]}.")
        return [f"{self.source}: {note}" for note in notes]

    def matches(self, folder: DataFolder, dataset: str, split: str) -> list[Match]:
        """Which of the dataset's instructions each of the `texts` is."""
        if not self.texts:
            return []
        placed = locate(folder, dataset, get_dataset(dataset).split_named(folder, split), self.ids)
        splits = dict.fromkeys(episode.split for episode in placed)
        return match_texts(
            self.texts, [it for name in splits for it in split_episodes(folder, dataset, name)]
        )

    def _dataset_ids(self, matches: list[Match]) -> list[str]:
        """The ids as the dataset has them."""
        matched = {it.listed for it in matches}
        return [key for key in self.ids if key not in matched] + [it.id for it in matches]


@kept(32)
def split_episodes(folder: DataFolder, dataset: str, split: str) -> Sequence[Episode]:
    """A whole split, of which instructions may be empty: scores need no text."""
    return tuple(get_dataset(dataset).episodes(folder, split, needs_text=False))


def locate(folder: DataFolder, dataset: str, first: str, ids: Collection[str]) -> list[Episode]:
    """The episodes that `ids` name, from as few splits as may be, and from `first` in case of doubt."""
    wanted, result_ids = set(ids), get_dataset(dataset).result_ids
    holdings = []
    for episodes in _readable_splits(folder, dataset, first):
        holdings.append({key: it for it in episodes for key in result_ids(it) if key in wanted})
        if len(holdings[-1]) == len(wanted):
            break
    found: dict[str, Episode] = {}
    for held in sorted(holdings, key=len, reverse=True):
        for episode in held.values():
            found.setdefault(episode.id, episode)
    return list(found.values())


def _readable_splits(folder: DataFolder, dataset: str, first: str) -> Iterator[Sequence[Episode]]:
    source = get_dataset(dataset)
    others = (
        sorted(source.splits(folder), key=lambda split: "train" in split) if source.has_unique_ids else []
    )
    for split in dict.fromkeys([first, *others]):
        with suppress(InputError):  # another split's fault is not this sample's
            yield split_episodes(folder, dataset, split)
