"""What PREVALENT, VLN⟳BERT and HAMT share: their sizes, their tokens and the panorama's rows."""

from typing import Any

import msgspec
from torch import Tensor, nn

from vlnviz.agents.interface import Observation, State
from vlnviz.agents.layers.bert import BertSizes, Embeddings
from vlnviz.agents.layers.sight import view_angles
from vlnviz.agents.layers.wordpiece import transformer_tokenizer
from vlnviz.agents.network import Network


class TransformerConfig(msgspec.Struct, frozen=True):
    """The defaults are the published sizes."""

    features: int = 2048
    angles: int = 128
    width: int = 768
    heads: int = 12
    inner: int = 3072
    epsilon: float = 1e-12
    positions: int = 512
    max_tokens: int = 80
    dropout: float = 0.0  # on the text and the state, never inside a layer

    @property
    def sizes(self) -> BertSizes:
        return BertSizes(self.width, self.heads, self.inner, self.epsilon)


class TransformerAgent(Network):
    tokenizer_type = transformer_tokenizer
    word_embedding_name = "embeddings.word_embeddings"

    def build(self, config: Any) -> None:
        self.embeddings = Embeddings(len(self.vocabulary), config.positions, config.sizes)
        self.dropout = nn.Dropout(config.dropout)

    def embed(self, ids: Tensor, real: Tensor) -> tuple[Tensor, State]:
        """The embedded tokens, and the start of a state."""
        return self.embeddings(ids), {"real": real}

    def panorama(self, observation: Observation) -> tuple[Tensor, Tensor]:
        """The views' features and their angles."""
        return observation.views, view_angles(observation, self.config.angles)
