"""EnvDrop (Tan et al. 2019): a bidirectional LSTM reads, and an attentive LSTM walks."""

from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.recurrent import AttentiveDecoder, blend, dot, run_lstm
from vlnviz.agents.layers.sight import CandidateViews, Surroundings, candidate_angles, pick
from vlnviz.agents.layers.tokens import Token, WordTokenizer
from vlnviz.agents.network import TokenNetwork, without


class EnvDropConfig(msgspec.Struct, frozen=True):
    """The defaults are the published sizes."""

    features: int = 2048
    angles: int = 128
    words: int = 256
    hidden: int = 512
    pose: int = 64
    max_tokens: int = 80
    dropout: float = 0.0
    mini: bool = False  # adds `Surroundings` and `_Extras`


class _Encoder(nn.Module):
    def __init__(self, vocabulary: int, config: EnvDropConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, config.words)
        self.lstm = nn.LSTM(config.words, config.hidden // 2, batch_first=True, bidirectional=True)
        self.encoder2decoder = nn.Linear(config.hidden, config.hidden)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, ids: Tensor, real: Tensor) -> State:
        context, _, cell = run_lstm(self.lstm, self.dropout(self.embedding(ids)), real)
        peak = context.masked_fill(~real[..., None], -torch.inf).amax(1)
        attended = self.encoder2decoder(peak).tanh()
        return {"context": self.dropout(context), "real": real, "attended": attended, "cell": cell}


class _Extras(nn.Module):
    """Lets a small agent recall its last move, match the attended words to a view, and guess its progress."""

    def __init__(self, config: EnvDropConfig) -> None:
        super().__init__()
        self.recall = nn.Linear(config.features + config.angles, config.pose)
        self.spread = nn.Conv1d(config.words, config.words, 5, padding=2, groups=config.words, bias=False)
        self.match = nn.Linear(config.words, config.features, bias=False)
        self.progress = nn.Linear(config.hidden, 1)
        nn.init.constant_(self.spread.weight, 0.2)
        nn.init.eye_(self.match.weight)  # on caption views, a word starts out matching itself


class EnvDrop(TokenNetwork):
    architecture = "envdrop"
    config_type = EnvDropConfig
    config: EnvDropConfig

    def __init__(self, traits: Traits, config: EnvDropConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary)
        self._tokenizer = WordTokenizer(vocabulary)
        self.encoder = _Encoder(len(vocabulary), config)
        self.decoder = AttentiveDecoder(
            config.features, config.angles, config.pose, config.hidden, config.hidden, config.dropout
        )
        self.candidates = Surroundings(config.features) if config.mini else CandidateViews()
        self.extras = _Extras(config) if config.mini else None

    @property
    def word_embedding(self) -> nn.Embedding:
        return self.encoder.embedding

    def tokens(self, instruction: Instruction) -> list[Token]:
        return self._tokenizer.framed(instruction, self.config.max_tokens)

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.padded_tokens(instructions)
        state: State = self.encoder(ids, real)
        if self.extras:
            vectors = self.word_embedding(ids) * real[..., None]
            state["vectors"] = self.extras.spread(vectors.transpose(1, 2)).transpose(1, 2).contiguous()
            state["last_move"] = vectors.new_zeros(len(ids), self.extras.recall.in_features)
        return state

    def decide(self, state: State, observation: Observation) -> Decision:
        pose = self.decoder.pose(observation)
        if self.extras:
            pose = pose + self.extras.recall(state["last_move"]).tanh()
        step = self.decoder(
            observation, pose, state["attended"], state["cell"], state["context"], state["real"]
        )
        images = self.candidates(observation)
        rows = torch.cat([images, candidate_angles(observation, self.config.angles)], dim=2)
        logits, progress = dot(rows, step.query), None
        state = state | {"attended": step.attended, "cell": step.cell}
        if self.extras:
            logits = logits + dot(images, self.extras.match(blend(state["vectors"], step.word_attention)))
            progress = self.extras.progress(step.attended)[:, 0]
            state["rows"] = rows
        return Decision(
            logits, state, step.word_attention[:, None, None], step.view_attention[:, None, None], progress
        )

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        if not self.extras:
            return state
        return without(state, "rows") | {"last_move": pick(state["rows"], action)}
