"""DUET's parts: the panorama's encoder, the two branches' Transformer, and the heads."""

from typing import NamedTuple

from torch import Tensor, nn

from vlnviz.agents.interface import State
from vlnviz.agents.layers.bert import Attention, BertSizes, Intermediate, Memory, Output

LOCATION = 7
"""The numbers that place a row: four of angle, then a box's size or a node's distances."""


def projection(inputs: int, sizes: BertSizes) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, sizes.width), nn.LayerNorm(sizes.width, sizes.epsilon))


class Head(nn.Sequential):
    """One score for each row."""

    def __init__(self, inputs: int, sizes: BertSizes) -> None:
        norm = nn.LayerNorm(sizes.width, sizes.epsilon)
        super().__init__(nn.Linear(inputs, sizes.width), nn.ReLU(), norm, nn.Linear(sizes.width, 1))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input)[..., 0]


class PanoramaEncoder(nn.Module):
    """Unlike the rest, its layers normalise first, and with torch's own ε."""

    def __init__(self, layers: int, sizes: BertSizes) -> None:
        super().__init__()
        self.location, self.kinds = projection(LOCATION, sizes), nn.Embedding(3, sizes.width)
        self.layer_norm, last = (nn.LayerNorm(sizes.width, sizes.epsilon) for _ in range(2))
        layer = nn.TransformerEncoderLayer(
            sizes.width, sizes.heads, sizes.inner, 0.0, "gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, layers, last, enable_nested_tensor=False)

    def forward(self, images: Tensor, locations: Tensor, kinds: list[int], real: Tensor) -> Tensor:
        rows = self.layer_norm(images + self.location(locations) + self.kinds.weight[kinds])
        return self.encoder(rows, src_key_padding_mask=~real)


class _Layer(nn.Module):
    """The visual half of LXMERT's layer. The text never changes."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.visual_attention, self.visn_self_att = Attention(sizes, "att"), Attention(sizes)
        self.visn_inter, self.visn_output = Intermediate(sizes), Output(sizes.inner, sizes)

    def forward(self, rows: Tensor, real: Tensor, text: Memory, bias: Tensor | None) -> tuple[Tensor, ...]:
        rows, on_words = self.visual_attention(rows, text)
        rows, on_rows = self.visn_self_att(rows, self.visn_self_att.memory(rows, real), bias)
        return self.visn_output(self.visn_inter(rows), rows), on_words, on_rows


class Crossed(NamedTuple):
    rows: Tensor  # [episode, row, width]
    on_words: list[Tensor]  # each layer's scores, [episode, head, row, token]
    on_rows: list[Tensor]  # each layer's scores, [episode, head, row, row]


class Branch(nn.Module):
    """Rows that attend to the text and to each other. It keeps the text in the state under its `name`."""

    def __init__(self, name: str, layers: int, position: int, sizes: BertSizes) -> None:
        super().__init__()
        self._name = name
        self.position, self.head = projection(position, sizes), Head(sizes.width, sizes)
        self.layers = nn.ModuleList(_Layer(sizes) for _ in range(layers))

    def read(self, text: Tensor) -> State:
        state: State = {}
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, _Layer)
            keys, values, _ = layer.visual_attention.memory(text, None)
            state |= {f"{self._name}_keys{index}": keys, f"{self._name}_values{index}": values}
        return state

    def forward(self, state: State, rows: Tensor, real: Tensor, bias: Tensor | None = None) -> Crossed:
        on_words, on_rows = [], []
        for index, layer in enumerate(self.layers):
            keys, values = (state[f"{self._name}_{part}{index}"] for part in ("keys", "values"))
            rows, word_scores, row_scores = layer(rows, real, Memory(keys, values, state["real"]), bias)
            on_words.append(word_scores)
            on_rows.append(row_scores)
        return Crossed(rows, on_words, on_rows)
