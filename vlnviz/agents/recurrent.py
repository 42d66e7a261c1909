"""What the LSTM agents share: reading real tokens only, dot-product attention, and EnvDrop's decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from vlnviz.agents.interface import Observation
from vlnviz.agents.sight import angle_features, view_angles


def run_lstm(lstm: nn.LSTM, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Outputs (zero in padding), then final hidden and cell states with any backward direction first."""
    packed = pack_padded_sequence(inputs, real.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    outputs, (hidden, cell) = lstm(packed)
    padded, _ = pad_packed_sequence(outputs, batch_first=True, total_length=real.shape[1])
    return padded, torch.cat(hidden.flip(0).unbind(), dim=1), torch.cat(cell.flip(0).unbind(), dim=1)


def dot(rows: Tensor, query: Tensor) -> Tensor:
    """[episode, row, feature] · [episode, feature]"""
    return torch.bmm(query[:, None], rows.transpose(1, 2))[:, 0]


def blend(rows: Tensor, weights: Tensor) -> Tensor:
    """The sum of [episode, row, feature] by [episode, row]."""
    return torch.bmm(weights[:, None], rows)[:, 0]


def attend(rows: Tensor, query: Tensor, real: Tensor) -> Tensor:
    return dot(rows, query).masked_fill(~real, -torch.inf).softmax(1)


class _Projections(nn.Module):
    def __init__(self, query: int, rows: int, output: bool) -> None:
        super().__init__()
        self.linear_in = nn.Linear(query, rows, bias=False)
        if output:
            self.linear_out = nn.Linear(query + rows, query, bias=False)


class Decoded(NamedTuple):
    query: Tensor  # scores the candidates' rows
    attended: Tensor  # the next step's recurrent input
    cell: Tensor
    word_attention: Tensor
    view_attention: Tensor


class AttentiveDecoder(nn.Module):
    """Attends to the panorama, steps an LSTM and attends to the words. Names follow the published files."""

    UNUSED = ("feat_att_layer.linear_out.weight", "candidate_att_layer.linear_out.weight")
    """Tensors in the published files that never affect an action."""

    def __init__(
        self, features: int, angles: int, pose: int, hidden: int, context: int, dropout: float
    ) -> None:
        super().__init__()
        self._sizes = [features, angles]
        self.embedding = nn.Sequential(nn.Linear(angles, pose), nn.Tanh())
        self.lstm = nn.LSTMCell(pose + features + angles, hidden)
        self.feat_att_layer = _Projections(hidden, features + angles, output=False)
        self.attention_layer = _Projections(hidden, context, output=True)
        self.candidate_att_layer = _Projections(hidden, features + angles, output=False)
        self.dropout = nn.Dropout(dropout)

    def pose(self, observation: Observation) -> Tensor:
        return self.embedding(angle_features(observation.heading, observation.elevation, self._sizes[1]))

    def forward(
        self,
        observation: Observation,
        pose: Tensor,
        attended: Tensor,
        cell: Tensor,
        context: Tensor,
        real: Tensor,
    ) -> Decoded:
        # Images and angles stay apart: joining them would copy every panorama.
        images, angles = observation.views, view_angles(observation, self._sizes[1])
        for_images, for_angles = self.feat_att_layer.linear_in(self.dropout(attended)).split(self._sizes, 1)
        on_views = (dot(images, for_images) + dot(angles, for_angles)).softmax(1)
        inputs = torch.cat([pose, blend(images, on_views), blend(angles, on_views)], dim=1)
        hidden, cell = self.lstm(inputs, (attended, cell))
        hidden = self.dropout(hidden)
        on_words = attend(context, self.attention_layer.linear_in(hidden), real)
        attended = self.attention_layer.linear_out(
            torch.cat([blend(context, on_words), hidden], dim=1)
        ).tanh()
        query = self.candidate_att_layer.linear_in(self.dropout(attended))
        return Decoded(query, attended, cell, on_words, on_views)
