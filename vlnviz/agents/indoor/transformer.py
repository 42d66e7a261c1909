"""What PREVALENT, VLN⟳BERT and HAMT share: their sizes, their tokens and the choice of candidate rows."""

from collections.abc import Sequence

import msgspec
from torch import Tensor, nn

from vlnviz.agents.indoor.small import Aids
from vlnviz.agents.interface import Instruction, Observation, State, Traits
from vlnviz.agents.layers.bert import BertSizes, Embeddings
from vlnviz.agents.layers.sight import pick, with_stop
from vlnviz.agents.layers.tokens import Token
from vlnviz.agents.layers.wordpiece import Framing, transformer_tokenizer
from vlnviz.agents.network import TokenNetwork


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
    mini: bool = False  # adds `Aids`

    @property
    def sizes(self) -> BertSizes:
        return BertSizes(self.width, self.heads, self.inner, self.epsilon)


class TransformerAgent(TokenNetwork):
    """`state` is the width of what the progress is guessed from, by default the Transformer's."""

    def __init__(
        self, traits: Traits, config: TransformerConfig, vocabulary: Sequence[str], state: int | None = None
    ) -> None:
        super().__init__(traits, config, vocabulary)
        self.tokenizer: Framing = transformer_tokenizer(vocabulary)
        self.embeddings = Embeddings(len(vocabulary), config.positions, config.sizes)
        self.dropout = nn.Dropout(config.dropout)
        sizes = (len(vocabulary), config.features, config.width, state or config.width)
        self.aids = Aids(*sizes, config.dropout) if config.mini else None

    @property
    def word_embedding(self) -> nn.Embedding:
        return self.aids.vectors if self.aids else self.embeddings.word_embeddings

    def tokens(self, instruction: Instruction) -> list[Token]:
        return self.tokenizer.framed(instruction, self.config.max_tokens)

    def embed(self, instructions: Sequence[Instruction]) -> tuple[Tensor, State]:
        """The embedded tokens, and the start of a state."""
        ids, real = self.padded_tokens(instructions)
        if not self.aids:
            return self.embeddings(ids), {"real": real}
        added, sought = self.aids.read(ids, real)
        return self.dropout(self.embeddings(ids, added)), {"real": real, "sought": sought}

    def candidate_views(self, observation: Observation) -> Tensor:
        """[episode, move + 1, feature]"""
        if self.aids:
            return self.aids.candidates(observation)
        return with_stop(pick(observation.views, observation.moves.facing))
