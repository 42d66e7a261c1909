"""A learnt speaker (Fried et al. 2018), which describes fresh paths from their caption views."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Instruction
from vlnviz.agents.layers.recurrent import run_lstm
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN, WordTokenizer, pad_tokens
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.training.courses import word_vocabulary
from vlnviz.training.fresh_routes import fresh_routes
from vlnviz.training.loop import batches, flushing_denormals
from vlnviz.training.mirror import mirror_text
from vlnviz.training.word_vectors import word_vectors
from vlnviz.vision.captions import CaptionViews
from vlnviz.vision.sources import Look
from vlnviz.world.views import RING, TURN, bearings, start_view

_FEATURES, _HIDDEN, _GEOMETRY, _MAX_TOKENS = 192, 192, 8, 50
_TEMPERATURE = 0.7


class _RouteReader:
    """One row for each viewpoint of a route: what lies ahead, left, right and around, and how it goes on."""

    def __init__(self, folder: DataFolder, scans: set[str], words: Sequence[str], vectors: Tensor) -> None:
        self._folder = folder
        views = CaptionViews(folder, words, nn.Embedding.from_pretrained(vectors))
        self._columns = {
            scan: views.look([Look(scan, at, 0, ViewPlan()) for at in folder.house(scan).viewpoints])
            .unflatten(1, (3, RING))
            .mean(1)
            for scan in scans
        }

    def _rows(self, route: Episode, side: int) -> Tensor:
        house = self._folder.house(route.scan)
        nodes = house.nodes(route.path)
        offsets = np.diff(house.positions[nodes], axis=0, append=house.positions[nodes[-1:]])
        headings = bearings(offsets)[0]
        headings[-1] = headings[-2]
        turns, order = np.diff(headings, prepend=start_view(route.heading) * TURN), np.arange(len(nodes))
        geometry = (
            *(side * np.sin(turns), np.cos(turns), side * np.sin(2 * turns), np.cos(2 * turns)),
            *(offsets[:, 2], np.linalg.norm(offsets, axis=1) / 2, order == 0, order == order[-1]),
        )
        ahead = np.array([start_view(heading) for heading in headings])[:, None]
        ring = self._columns[route.scan][
            torch.tensor(nodes)[:, None], (ahead + side * np.arange(RING)) % RING
        ]
        seen = (ring[:, 0], ring[:, 1:5].mean(1), ring[:, -4:].mean(1), ring.mean(1))
        return torch.cat([*seen, torch.tensor(np.stack(geometry, axis=1), dtype=torch.float32)], dim=1)

    def read(self, routes: Sequence[Episode], mirrored: bool = False) -> tuple[Tensor, Tensor]:
        """The padded rows, and which of them are real."""
        rows = pad_sequence([self._rows(route, -1 if mirrored else 1) for route in routes], batch_first=True)
        return rows, torch.arange(rows.shape[1]) < torch.tensor([[len(route.path)] for route in routes])


class _Writer(nn.Module):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(vectors, freeze=False)
        self.sights, self.geometry = nn.Linear(4 * _FEATURES, _HIDDEN), nn.Linear(_GEOMETRY, _HIDDEN)
        self.reader = nn.LSTM(_HIDDEN, _HIDDEN // 2, batch_first=True, bidirectional=True)
        self.lower, self.upper = (nn.LSTM(_HIDDEN, _HIDDEN, batch_first=True) for _ in range(2))
        self.ask, self.out = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _FEATURES)
        self.gates = nn.Linear(_HIDDEN, 4)
        self.bias = nn.Parameter(torch.zeros(len(vectors)))
        self.dropout = nn.Dropout(0.3)

    def encode(self, rows: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        seen, geometry = self.dropout(rows[..., :-_GEOMETRY]), rows[..., -_GEOMETRY:]
        steps = self.dropout(self.sights(seen).relu()) + 3 * self.geometry(geometry)
        return run_lstm(self.reader, steps, real)[0], seen, real

    def forward(
        self, route: tuple[Tensor, Tensor, Tensor], ids: Tensor, memory: list[tuple[Tensor, Tensor] | None]
    ) -> Tensor:
        """The logits of the word after each of `ids`. `memory` carries both LSTMs' states between calls."""
        context, seen, real = route
        said, memory[0] = self.lower(self.dropout(self.words(ids)), memory[0])
        on_steps = (self.ask(said) @ context.mT).masked_fill(~real[:, None], -torch.inf).softmax(2)
        hidden, memory[1] = self.upper(self.dropout(said) + on_steps @ context, memory[1])
        # Words and views share vectors, so what is in sight votes for its own name.
        in_sight = ((on_steps @ seen).unflatten(2, (4, -1)) * self.gates(hidden)[..., None]).sum(2)
        return nn.functional.linear(
            self.out(self.dropout(hidden)) + in_sight / 4, self.words.weight, self.bias
        )


class Speaker:
    """Learns from `episodes`, on a CPU. `sights` is the vocabulary of their caption views."""

    def __init__(self, folder: DataFolder, episodes: Sequence[Episode], sights: Sequence[str]) -> None:
        self._episodes, self._vocabulary = episodes, word_vocabulary(episodes)
        self._tokenizer = WordTokenizer(self._vocabulary)
        vectors = word_vectors(sights, _FEATURES, length=3.0)
        self._routes = _RouteReader(folder, {episode.scan for episode in episodes}, sights, vectors)
        self._writer = _Writer(vectors[[sights.index(word) for word in self._vocabulary]])

    def loss(self, batch: Sequence[Episode], mirrored: bool = False) -> Tensor:
        texts = (mirror_text(episode.instruction) if mirrored else episode.instruction for episode in batch)
        tokens = [self._tokenizer.framed(Instruction(text), _MAX_TOKENS) for text in texts]
        ids, real = pad_tokens(tokens, torch.device("cpu"))
        route = self._writer.encode(*self._routes.read(batch, mirrored))
        logits = self._writer(route, ids[:, :-1], [None, None])
        return nn.functional.cross_entropy(logits[real[:, 1:]], ids[:, 1:][real[:, 1:]])

    def learn(self, updates: int) -> None:
        optimizer = torch.optim.AdamW(self._writer.train().parameters(), weight_decay=0.1, fused=True)
        pace = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, updates + 1, pct_start=0.05)
        draws = random.Random(0)
        with flushing_denormals():
            for batch in islice(batches(self._episodes, 64, draws), updates):
                optimizer.zero_grad()
                self.loss(batch, mirrored=draws.random() < 0.5).backward()
                nn.utils.clip_grad_norm_(self._writer.parameters(), 1.0)
                optimizer.step()
                pace.step()
        self._writer.eval()

    @torch.inference_mode()
    def _write(self, routes: Sequence[Episode]) -> list[str]:
        begin, end, *unspoken = (
            self._tokenizer.special(word).id for word in (BEGIN, END, BEGIN, PAD, UNKNOWN)
        )
        route = self._writer.encode(*self._routes.read(routes))
        ids, memory = torch.full((len(routes), 1), begin), list[tuple[Tensor, Tensor] | None]([None, None])
        while ids.shape[1] < _MAX_TOKENS and not (ids == end).any(1).all():
            logits = self._writer(route, ids[:, -1:], memory)[:, 0] / _TEMPERATURE
            logits[:, unspoken] = -torch.inf
            # The inverse of the cumulative distribution: several times faster than `multinomial`.
            totals = logits.softmax(1).cumsum(1)
            ids = torch.cat(
                [ids, torch.searchsorted(totals, torch.rand(len(ids), 1) * totals[:, -1:])], dim=1
            )
        return [
            " ".join(self._vocabulary[word] for word in takewhile(end.__ne__, row))
            for row in ids[:, 1:].tolist()
        ]

    def describe(self, routes: Sequence[Episode]) -> list[Episode]:
        texts = [
            text for first in range(0, len(routes), 256) for text in self._write(routes[first : first + 256])
        ]
        return [replace(route, instruction=text) for route, text in zip(routes, texts, strict=True) if text]


def spoken_episodes(
    folder: DataFolder, like: Sequence[Episode], sights: Sequence[str], count: int, updates: int
) -> list[Episode]:
    """Up to `count` fresh paths in the houses of `like`, told by a speaker that has learnt from `like`."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        speaker = Speaker(folder, like, sights)
        speaker.learn(updates)
        torch.manual_seed(1)
        return speaker.describe(list(fresh_routes(folder, like, count, random.Random(1))))
