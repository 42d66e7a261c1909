"""Landmark-RxR's baseline (He et al. 2021), a relative of RCM (Wang et al. 2019).

The equation numbers are those of its supplement. What follows equation 4 is built as in RCM's family: the
attended words and the hidden state give the next recurrent input, which scores each candidate bilinearly.
"""

from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.recurrent import attend, blend, dot, run_lstm
from vlnviz.agents.layers.sight import CandidateViews, Surroundings, candidate_angles, pick, view_angles
from vlnviz.agents.layers.tokens import Token, WordTokenizer
from vlnviz.agents.network import TokenNetwork, without


class RCMConfig(msgspec.Struct, frozen=True):
    """The supplement gives no sizes. The defaults are the usual ones for ResNet-152 features."""

    features: int = 2048
    angles: int = 128
    words: int = 300
    hidden: int = 512
    key: int = 256  # the width in which views and candidates meet the hidden state
    max_tokens: int = 300
    dropout: float = 0.0
    mini: bool = False  # adds `Surroundings` and `_Extras`


class _Extras(nn.Module):
    """Lets a small agent read a little ahead, match the attended words to a view, and guess its progress."""

    def __init__(self, config: RCMConfig) -> None:
        super().__init__()
        self.nearby = nn.Conv1d(config.words, config.words, 7, padding=3, groups=config.words, bias=False)
        self.match = nn.Linear(config.words, config.features, bias=False)
        self.progress = nn.Linear(config.hidden, 1)
        nn.init.constant_(self.nearby.weight, 1 / 7)
        nn.init.eye_(self.match.weight)  # on caption views, a word starts out matching itself


class RCM(TokenNetwork):
    architecture = "rcm"
    config_type = RCMConfig
    config: RCMConfig

    def __init__(self, traits: Traits, config: RCMConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary)
        self._tokenizer = WordTokenizer(vocabulary)
        row = config.features + config.angles
        self.embedding = nn.Embedding(len(vocabulary), config.words)
        self.encoder = nn.LSTM(config.words, config.hidden, batch_first=True)
        self.first_state = nn.Linear(config.hidden, config.hidden)
        self.view_query = nn.Sequential(
            nn.Linear(config.hidden, config.key, bias=False), nn.Linear(config.key, row, bias=False)
        )
        self.decoder = nn.LSTMCell(2 * row, config.hidden)
        self.word_query = nn.Linear(config.hidden, config.hidden + config.mini * config.words, bias=False)
        self.merge = nn.Linear(config.hidden + self.word_query.out_features, config.hidden, bias=False)
        self.action_query = nn.Sequential(
            nn.Linear(config.hidden, config.key), nn.Linear(config.key, row, bias=False)
        )
        self.dropout = nn.Dropout(config.dropout)
        self.candidates = Surroundings(config.features) if config.mini else CandidateViews()
        self.extras = _Extras(config) if config.mini else None

    @property
    def word_embedding(self) -> nn.Embedding:
        return self.embedding

    def tokens(self, instruction: Instruction) -> list[Token]:
        return self._tokenizer.framed(instruction, self.config.max_tokens)

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.padded_tokens(instructions)
        vectors = self.embedding(ids) * real[..., None]
        words, last, cell = run_lstm(self.encoder, self.dropout(vectors), real)  # (1)
        if self.extras:
            words = torch.cat([words, self.extras.nearby(vectors.transpose(1, 2)).transpose(1, 2)], dim=2)
        return {
            "words": words,
            "real": real,
            "attended": self.first_state(last).tanh(),
            "cell": cell,
            "last_action": words.new_zeros(len(ids), self.config.features + self.config.angles),
        }

    def decide(self, state: State, observation: Observation) -> Decision:
        config = self.config
        # Images and angles stay apart: joining them would copy every panorama.
        images, angles = observation.views, view_angles(observation, config.angles)
        for_images, for_angles = self.view_query(state["attended"]).split([config.features, config.angles], 1)
        on_views = (dot(images, for_images) + dot(angles, for_angles)).softmax(1)  # (2)
        inputs = torch.cat([blend(images, on_views), blend(angles, on_views), state["last_action"]], dim=1)
        hidden, cell = self.decoder(self.dropout(inputs), (state["attended"], state["cell"]))  # (3)
        hidden = self.dropout(hidden)
        on_words = attend(state["words"], self.word_query(hidden), state["real"])  # (4)
        read = blend(state["words"], on_words)
        attended = self.merge(torch.cat([read, hidden], dim=1)).tanh()
        seen = self.candidates(observation)
        rows = torch.cat([seen, candidate_angles(observation, config.angles)], dim=2)
        logits, progress = dot(rows, self.action_query(attended)), None
        if self.extras:
            logits = logits + dot(seen, self.extras.match(read[:, config.hidden :]))
            progress = self.extras.progress(attended)[:, 0]
        state = state | {"attended": attended, "cell": cell, "rows": rows}
        return Decision(logits, state, on_words[:, None, None], on_views[:, None, None], progress)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return without(state, "rows") | {"last_action": pick(state["rows"], action)}
