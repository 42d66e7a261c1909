"""What the indoor minis add, to make up for poorer views and no pretraining."""

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation
from vlnviz.agents.layers.sight import candidate_angles, with_stop
from vlnviz.world.indoor import ODOMETRY
from vlnviz.world.views import RING

_WAVES = 8
_USUAL_ACTIONS = 4


def matching(words: int, features: int) -> nn.Linear:
    """From a word to what it looks for in a view. On caption views, a word starts out matching itself."""
    layer = nn.Linear(words, features, bias=False)
    nn.init.eye_(layer.weight)
    return layer


def _rows_at(table: Tensor, episode: Tensor, slot: Tensor) -> Tensor:
    """`table[episode, slot]`, by the quicker way of copying whole rows."""
    return table.flatten(0, 1).index_select(0, episode * table.shape[1] + slot)


class Surroundings(nn.Module):
    """The minis' richer rows, which make up for their poorer views.

    A candidate also sees its own column of views and the two beside it, stopping sees the whole panorama and
    what lies ahead, and every action carries its odometry.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.gains = nn.Parameter(torch.full((5, features), 0.5))
        self.geometry = nn.Sequential(nn.Linear(ODOMETRY + 5, 64), nn.ReLU(), nn.Linear(64, features))

    def forward(self, observation: Observation) -> Tensor:
        """[episode, move + 1, feature]. Most of a batch's moves are padding, whose rows are left at zero."""
        moves = observation.moves
        own, column, beside, around, ahead = self.gains
        columns = observation.views.unflatten(1, (3, RING)).mean(1)

        # The real moves first, and then each episode's stop, which looks straight ahead.
        every = torch.arange(len(columns), device=columns.device)
        of_move, move = (moves.node >= 0).nonzero(as_tuple=True)
        move_view = moves.facing[of_move, move]
        episode = torch.cat([of_move, every])
        view = torch.cat([move_view, observation.facing])
        left, middle, right = (_rows_at(columns, episode, (view + turn) % RING) for turn in (-1, 0, 1))
        wide = column * middle + beside * (left + right) / 2
        moving = own * _rows_at(observation.views, of_move, move_view) + wide[: len(move)]
        stopping = 2 * around * columns.mean(1) + ahead * wide[len(move) :]

        is_move = with_stop(torch.ones_like(moves.heading)[..., None])
        geometry = torch.cat([moves.odometry, candidate_angles(observation, 4), is_move], dim=2)
        actions = moves.stop + 1
        real = torch.cat([of_move * actions + move, every * actions + moves.stop])
        rows = torch.cat([moving, stopping]) + self.geometry(geometry.flatten(0, 1).index_select(0, real))
        padded = rows.new_zeros(len(every) * actions, rows.shape[1])
        return padded.index_copy_(0, real, rows).unflatten(0, (-1, actions))


class Aids(nn.Module):
    """Word vectors shared by the text and the caption views, a direct match between the two, and progress."""

    def __init__(self, vocabulary: int, features: int, width: int, state: int, dropout: float) -> None:
        super().__init__()
        self.vectors = nn.Embedding(vocabulary, features).requires_grad_(False)
        self.candidates = Surroundings(features)
        self.phrases = nn.Linear(3 * features + _WAVES, width)
        self.spread = nn.Parameter(torch.full((5, 1), 0.2))
        self.match = matching(features, features)
        self.progress = nn.Linear(state, 1)
        self.dropout = nn.Dropout(dropout)

    def read(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """What to add to each token's embedding, and what each token looks for in a view.

        The first tells a token of its two neighbours and of how far through the instruction it is.
        """
        vectors = self.dropout(self.vectors(ids)) * real[..., None]
        windows = nn.functional.pad(vectors, (0, 0, 2, 2)).unfold(1, 5, 1).mT
        through = torch.arange(ids.shape[1], device=ids.device) / real.sum(1, keepdim=True)
        waves = (through[..., None] * torch.arange(1, _WAVES + 1, device=ids.device) * torch.pi).cos()
        added = self.phrases(torch.cat([windows[:, :, 1:4].flatten(2), waves], dim=2))
        return added, self.match((windows * self.spread).sum(2))

    def matches(self, images: Tensor, sought: Tensor, on_words: Tensor) -> Tensor:
        """How well each action's view fits its attended words, given as [episode, action or 1, token]."""
        return ((images @ sought.mT) * on_words).sum(2)


class Survey(nn.Module):
    """Tells a decoder which actions are on offer before it reads on, and scores each with one more layer.

    From the panorama alone it cannot tell whether the "turn left" of the instruction is possible yet.
    """

    def __init__(self, row: int, width: int, pose: int, state: int) -> None:
        super().__init__()
        self.options, self.summary = nn.Linear(row, width), nn.Linear(2 * width, pose)
        self.wish, self.verdict = nn.Linear(state, 2 * width), nn.Linear(width, 1)

    def overview(self, options: Tensor, allowed: Tensor) -> Tensor:
        offered = options.relu() * allowed[..., None]
        return self.summary(torch.cat([offered.amax(1), offered.sum(1) / _USUAL_ACTIONS], dim=1)).tanh()

    def scores(self, options: Tensor, state: Tensor) -> Tensor:
        gain, shift = self.wish(state)[:, None].chunk(2, dim=2)
        return self.verdict((options * (1 + gain) + shift).relu())[..., 0]
