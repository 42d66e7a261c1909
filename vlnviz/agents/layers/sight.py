"""How indoor agents turn a panorama into rows for its views and for its candidates."""

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation
from vlnviz.world.views import RING, TURN, VIEWS


def angle_features(heading: Tensor, elevation: Tensor, width: int) -> Tensor:
    """Sine and cosine of both angles, tiled to `width` values."""
    four = torch.stack([heading.sin(), heading.cos(), elevation.sin(), elevation.cos()], dim=-1)
    return torch.cat([four] * (width // 4), dim=-1)  # twice as quick as `tile`


def view_angles(observation: Observation, width: int) -> Tensor:
    """[episode, 36, width], with headings counted from the agent's."""
    distinct, of_episode = observation.heading.unique(return_inverse=True)  # indoors, 12 at most
    view = torch.arange(VIEWS, device=distinct.device)
    heading = view % RING * TURN - distinct[:, None]
    elevation = ((view // RING - 1) * TURN).expand_as(heading)
    return angle_features(heading, elevation, width).index_select(0, of_episode)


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


def candidate_views(observation: Observation) -> Tensor:
    """[episode, move + 1, feature]: each candidate's view, then zeros."""
    return with_stop(pick(observation.views, observation.moves.facing))


def action_rows(images: Tensor, observation: Observation, angles: int) -> Tensor:
    return torch.cat([images, candidate_angles(observation, angles)], dim=2)
