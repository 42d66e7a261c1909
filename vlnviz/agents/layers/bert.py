"""BERT's blocks, named as in the published files.

The layers of torch and transformers will not do: the agents keep the text's keys and values between steps,
and act on scores before the softmax. Importing transformers would also add seconds to an agent's start.
"""

from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn


class BertSizes(NamedTuple):
    """The defaults are BERT-base's."""

    width: int = 768
    heads: int = 12
    inner: int = 3072
    epsilon: float = 1e-12
    dropout: float = 0.0  # unused, but agent files list these five values


class Memory(NamedTuple):
    """What can be attended to."""

    keys: Tensor  # [episode, head, row, feature]
    values: Tensor
    real: Tensor | None  # [episode, row]; None: all


class Attended(NamedTuple):
    rows: Tensor  # [episode, query, width]
    scores: Tensor  # [episode, head, query, key], before the softmax, −∞ in padding


class Heads(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self._heads, self._scale = sizes.heads, (sizes.width // sizes.heads) ** -0.5
        self.query, self.key, self.value = (nn.Linear(sizes.width, sizes.width) for _ in range(3))

    def _split(self, rows: Tensor) -> Tensor:
        return rows.unflatten(2, (self._heads, -1)).transpose(1, 2).contiguous()

    def memory(self, rows: Tensor, real: Tensor | None) -> Memory:
        return Memory(self._split(self.key(rows)), self._split(self.value(rows)), real)

    def forward(self, rows: Tensor, memory: Memory, bias: Tensor | None = None) -> Attended:
        """`bias`, [episode, query, key], is added to every head's scores."""
        scores = self._split(self.query(rows) * self._scale) @ memory.keys.mT
        if bias is not None:
            scores = scores + bias[:, None]
        if memory.real is not None:
            scores = scores + torch.where(memory.real, 0.0, -torch.inf)[:, None, None]
        return Attended((scores.softmax(3) @ memory.values).transpose(1, 2).flatten(2), scores)


class Output(nn.Module):
    """Projects an update, adds it to the rows and normalises."""

    def __init__(self, inputs: int, sizes: BertSizes) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, sizes.width)
        self.LayerNorm = nn.LayerNorm(sizes.width, sizes.epsilon)

    def forward(self, update: Tensor, rows: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(update) + rows)


class Intermediate(nn.Sequential):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__(OrderedDict(dense=nn.Linear(sizes.width, sizes.inner), gelu=nn.GELU()))


class Attention(nn.Module):
    """`name` is what the published files call the heads: "self", or "att" in cross-attention."""

    def __init__(self, sizes: BertSizes, name: str = "self") -> None:
        super().__init__()
        self._name = name
        self.add_module(name, Heads(sizes))
        self.output = Output(sizes.width, sizes)

    def memory(self, rows: Tensor, real: Tensor | None) -> Memory:
        return getattr(self, self._name).memory(rows, real)

    def forward(self, rows: Tensor, memory: Memory, bias: Tensor | None = None) -> Attended:
        update, scores = getattr(self, self._name)(rows, memory, bias)
        return Attended(self.output(update, rows), scores)


class Layer(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.attention = Attention(sizes)
        self.intermediate, self.output = Intermediate(sizes), Output(sizes.inner, sizes)

    def attend(self, rows: Tensor, memory: Memory) -> Attended:
        rows, scores = self.attention(rows, memory)
        return Attended(self.output(self.intermediate(rows), rows), scores)

    def forward(self, rows: Tensor, real: Tensor | None) -> Attended:
        return self.attend(rows, self.attention.memory(rows, real))


class Stack(nn.ModuleList):
    def __init__(self, layers: int, sizes: BertSizes) -> None:
        super().__init__(Layer(sizes) for _ in range(layers))

    def __iter__(self) -> Iterator[Layer]:
        return cast(Iterator[Layer], super().__iter__())

    def forward(self, rows: Tensor, real: Tensor | None) -> Tensor:
        for layer in self:
            rows = layer(rows, real).rows
        return rows


class CrossLayer(nn.Module):
    """LXMERT's layer: text and vision attend to each other with shared weights, then each to itself.

    Agents call its parts one by one, and skip those whose result they never use.
    """

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.visual_attention = Attention(sizes, "att")
        self.lang_self_att, self.visn_self_att = Attention(sizes), Attention(sizes)
        self.lang_inter, self.lang_output = Intermediate(sizes), Output(sizes.inner, sizes)
        self.visn_inter, self.visn_output = Intermediate(sizes), Output(sizes.inner, sizes)

    def cross(self, rows: Tensor, others: Tensor, real: Tensor | None) -> Attended:
        return self.visual_attention(rows, self.visual_attention.memory(others, real))

    def language(self, rows: Tensor, real: Tensor) -> Tensor:
        rows = self.lang_self_att(rows, self.lang_self_att.memory(rows, real)).rows
        return self.lang_output(self.lang_inter(rows), rows)

    def vision(self, rows: Tensor, real: Tensor | None, first: int | None = None) -> Attended:
        """Updates and returns the `first` rows alone, where given."""
        rows, scores = self.visn_self_att(rows[:, :first], self.visn_self_att.memory(rows, real))
        return Attended(self.visn_output(self.visn_inter(rows), rows), scores)


class Embeddings(nn.Module):
    def __init__(self, vocabulary: int, positions: int, sizes: BertSizes) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(vocabulary, sizes.width)
        self.position_embeddings = nn.Embedding(positions, sizes.width)
        self.token_type_embeddings = nn.Embedding(2, sizes.width)
        self.LayerNorm = nn.LayerNorm(sizes.width, sizes.epsilon)

    def forward(self, ids: Tensor, added: Tensor | float = 0.0) -> Tensor:
        """Every token has type 0, and positions count from 0."""
        places = self.position_embeddings.weight[: ids.shape[1]] + self.token_type_embeddings.weight[0]
        return self.LayerNorm(self.word_embeddings(ids) + places + added)
