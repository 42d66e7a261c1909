"""What the small Transformer agents add, to make up for having no pretraining."""

import torch
from torch import Tensor, nn

from vlnviz.agents.sight import Surroundings

_WAVES = 8


class Aids(nn.Module):
    """Word vectors shared by the text and the caption views, a direct match between the two, and progress."""

    def __init__(self, vocabulary: int, features: int, width: int, state: int, dropout: float) -> None:
        super().__init__()
        self.vectors = nn.Embedding(vocabulary, features).requires_grad_(False)
        self.candidates = Surroundings(features)
        self.phrases = nn.Linear(3 * features + _WAVES, width)
        self.spread = nn.Parameter(torch.full((5, 1), 0.2))
        self.match = nn.Linear(features, features, bias=False)
        self.progress = nn.Linear(state, 1)
        self.dropout = nn.Dropout(dropout)
        nn.init.eye_(self.match.weight)  # on caption views, a word starts out matching itself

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
