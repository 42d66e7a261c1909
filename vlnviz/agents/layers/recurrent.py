"""What the LSTM agents share: reading real tokens only, dot-product attention, and EnvDrop's decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from vlnviz.agents.interface import Decision, Observation, State
from vlnviz.agents.layers.sight import angle_features, pick, view_angles

_GROUP = 64  # texts; fewer at a time would use the processor poorly


def run_lstm(lstm: nn.LSTM, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Outputs (zero in padding), then final hidden and cell states with any backward direction first.

    `lstm` has one layer, and the padding is on the right.
    """
    if not inputs.is_cpu:
        outputs, cell = _run_packed(lstm, inputs, real)
    elif lstm.training or len(inputs) < 2 * _GROUP:
        outputs, cell = _run_gated(lstm, inputs, real)
    else:
        outputs, cell = _run_by_length(lstm, inputs, real)
    forward = pick(outputs, real.sum(1) - 1)[:, : lstm.hidden_size]
    hidden = torch.cat([outputs[:, 0, lstm.hidden_size :], forward], dim=1)
    return outputs, hidden, torch.cat(cell.flip(0).unbind(), dim=1)


def _run_packed(lstm: nn.LSTM, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    packed = pack_padded_sequence(inputs, real.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    outputs, (_, cell) = lstm(packed)
    return pad_packed_sequence(outputs, batch_first=True, total_length=real.shape[1])[0], cell


def _run_by_length(lstm: nn.LSTM, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Reads a large batch in groups of like length, which skips most of its padding."""
    directions = 2 if lstm.bidirectional else 1
    outputs = inputs.new_zeros(*real.shape, directions * lstm.hidden_size)
    cell = inputs.new_zeros(directions, len(inputs), lstm.hidden_size)
    lengths = real.sum(1)
    for rows in lengths.argsort().tensor_split(len(inputs) // _GROUP):
        longest = int(lengths[rows].max())
        texts = inputs[:, :longest].index_select(0, rows)
        group_outputs, group_cell = _run_gated(lstm, texts, real[rows, :longest])
        outputs[:, :longest].index_copy_(0, rows, group_outputs)
        cell.index_copy_(1, rows, group_cell)
    return outputs, cell


def _run_gated(lstm: nn.LSTM, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """The same as packing, which on a CPU has no fused kernel and trains several times slower.

    One more input flags the padding. It shuts the input and output gates and opens the forget gate, so the
    cell passes through the padding unchanged.
    """
    gates = inputs.new_tensor([-1e4, 1e4, 0, -1e4]).repeat_interleave(lstm.hidden_size)[:, None]
    weights = [
        torch.cat([weight, gates], dim=1) if name.startswith("weight_ih") else weight
        for name, weight in lstm.named_parameters()
    ]
    flagged = torch.cat([inputs, ~real[..., None]], dim=2)
    zeros = inputs.new_zeros(1 + lstm.bidirectional, len(inputs), lstm.hidden_size)
    outputs, _, cell = torch.lstm(
        flagged, (zeros, zeros), weights, True, 1, 0.0, lstm.training, lstm.bidirectional, True
    )
    return outputs, cell


def dot(rows: Tensor, query: Tensor) -> Tensor:
    """[episode, row, feature] · [episode, feature]"""
    return torch.bmm(query[:, None], rows.transpose(1, 2))[:, 0]


def blend(rows: Tensor, weights: Tensor) -> Tensor:
    """The sum of [episode, row, feature] by [episode, row]."""
    return torch.bmm(weights[:, None], rows)[:, 0]


def attend(rows: Tensor, query: Tensor, real: Tensor) -> Tensor:
    return dot(rows, query).masked_fill(~real, -torch.inf).softmax(1)


def look(observation: Observation, query: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Attention on the 36 views with their angles of `width` values, and the attended row."""
    # Images and angles stay apart: joining them would copy every panorama.
    images, angles = observation.views, view_angles(observation, width)
    on_views = (dot(images, query[:, :-width]) + dot(angles, query[:, -width:])).softmax(1)
    return on_views, torch.cat([blend(images, on_views), blend(angles, on_views)], dim=1)


class _Projections(nn.Module):
    def __init__(self, query: int, rows: int, output: bool) -> None:
        super().__init__()
        self.linear_in = nn.Linear(query, rows, bias=False)
        if output:
            self.linear_out = nn.Linear(query + rows, query, bias=False)


class Decoded(NamedTuple):
    query: Tensor  # scores the candidates' rows
    state: State  # its "attended" is the next step's recurrent input
    words: Tensor  # the attended words
    on_words: Tensor
    on_views: Tensor

    def decision(self, logits: Tensor, progress: Tensor | None = None) -> Decision:
        attention = self.on_words[:, None, None], self.on_views[:, None, None]
        return Decision(logits, self.state, *attention, progress)


class AttentiveDecoder(nn.Module):
    """Attends to the panorama, steps an LSTM and attends to the words. Names follow the published files."""

    UNUSED = ("feat_att_layer.linear_out.weight", "candidate_att_layer.linear_out.weight")
    """Tensors in the published files that never affect an action."""

    def __init__(
        self, features: int, angles: int, pose: int, hidden: int, context: int, dropout: float
    ) -> None:
        super().__init__()
        self._angles = angles
        self.embedding = nn.Sequential(nn.Linear(angles, pose), nn.Tanh())
        self.lstm = nn.LSTMCell(pose + features + angles, hidden)
        self.feat_att_layer = _Projections(hidden, features + angles, output=False)
        self.attention_layer = _Projections(hidden, context, output=True)
        self.candidate_att_layer = _Projections(hidden, features + angles, output=False)
        self.dropout = nn.Dropout(dropout)

    def pose(self, observation: Observation) -> Tensor:
        return self.embedding(angle_features(observation.heading, observation.elevation, self._angles))

    def forward(self, state: State, observation: Observation, pose: Tensor) -> Decoded:
        query = self.feat_att_layer.linear_in(self.dropout(state["attended"]))
        on_views, view = look(observation, query, self._angles)
        hidden, cell = self.lstm(torch.cat([pose, view], dim=1), (state["attended"], state["cell"]))
        hidden = self.dropout(hidden)
        on_words = attend(state["context"], self.attention_layer.linear_in(hidden), state["real"])
        words = blend(state["context"], on_words)
        attended = self.attention_layer.linear_out(torch.cat([words, hidden], dim=1)).tanh()
        query = self.candidate_att_layer.linear_in(self.dropout(attended))
        return Decoded(query, state | {"attended": attended, "cell": cell}, words, on_words, on_views)
