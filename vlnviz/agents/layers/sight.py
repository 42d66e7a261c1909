"""How indoor agents turn a panorama into rows for its views and for its candidates."""

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation
from vlnviz.world.indoor import ODOMETRY
from vlnviz.world.views import RING, TURN, VIEWS


def angle_features(heading: Tensor, elevation: Tensor, width: int) -> Tensor:
    """Sine and cosine of both angles, tiled to `width` values."""
    four = torch.stack([heading.sin(), heading.cos(), elevation.sin(), elevation.cos()], dim=-1)
    return four.tile(width // 4)


def view_angles(observation: Observation, width: int) -> Tensor:
    """[episode, 36, width], with headings counted from the agent's."""
    view = torch.arange(VIEWS, device=observation.heading.device)
    heading = view % RING * TURN - observation.heading[:, None]
    return angle_features(heading, ((view // RING - 1) * TURN).expand_as(heading), width)


def panorama_rows(observation: Observation, width: int, columns: bool) -> tuple[Tensor, Tensor]:
    """The features and angles of the 36 views or, to save work, of their 12 columns."""
    images, angles = observation.views, view_angles(observation, width)
    return (
        (images.unflatten(1, (3, RING)).mean(1), angles[:, RING : 2 * RING]) if columns else (images, angles)
    )


def spread_columns(attention: Tensor) -> Tensor:
    """Attention on `panorama_rows` as attention on the 36 views."""
    copies = VIEWS // attention.shape[-1]
    return attention.tile(copies) / copies


def with_stop(rows: Tensor) -> Tensor:
    """Appends the stop action's row of zeros to [episode, move, feature]."""
    return nn.functional.pad(rows, (0, 0, 0, 1))


def candidate_angles(observation: Observation, width: int) -> Tensor:
    return with_stop(angle_features(observation.moves.heading, observation.moves.elevation, width))


def pick(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[episode, index[episode, ...]]` for every episode."""
    episode = torch.arange(len(rows), device=rows.device)
    return rows[episode.view(-1, *[1] * (index.dim() - 1)), index]


def onto_views(on_moves: Tensor, observation: Observation) -> Tensor:
    """Attention on moves, [episode, layer, head, move], summed on the 36 views that show them."""
    shown = nn.functional.one_hot(observation.moves.facing, VIEWS)
    return on_moves @ shown[:, None].to(on_moves)


class CandidateViews(nn.Module):
    """The published agents' rows, [episode, move + 1, feature]: each candidate's view, then zeros."""

    def forward(self, observation: Observation) -> Tensor:
        return with_stop(pick(observation.views, observation.moves.facing))


class Surroundings(CandidateViews):
    """The small agents' richer rows, which make up for their poorer views.

    A candidate also sees its own column of views and the two beside it, stopping sees the whole panorama and
    what lies ahead, and every action carries its odometry.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.gains = nn.Parameter(torch.full((5, features), 0.5))
        self.geometry = nn.Sequential(nn.Linear(ODOMETRY + 5, 64), nn.ReLU(), nn.Linear(64, features))

    def forward(self, observation: Observation) -> Tensor:
        moves, (own, column, beside, around, ahead) = observation.moves, self.gains
        columns = observation.views.unflatten(1, (3, RING)).mean(1)
        wide = column * columns + beside * (columns.roll(1, 1) + columns.roll(-1, 1)) / 2
        moving = own * pick(observation.views, moves.facing) + pick(wide, moves.facing % RING)
        stopping = 2 * around * columns.mean(1) + ahead * pick(wide, observation.facing % RING)
        is_move = with_stop(torch.ones_like(moves.heading)[..., None])
        geometry = torch.cat([moves.odometry, candidate_angles(observation, 4), is_move], dim=2)
        return torch.cat([moving, stopping[:, None]], dim=1) + self.geometry(geometry)
