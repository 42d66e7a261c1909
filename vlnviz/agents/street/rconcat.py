"""RCONCAT (Chen et al. 2019): the instruction becomes one fixed vector. There is no attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.recurrent import run_lstm
from vlnviz.agents.layers.tokens import END, Token, WordTokenizer
from vlnviz.agents.network import TokenNetwork
from vlnviz.agents.street.pilots import StreetLstmConfig, make_pilot
from vlnviz.world.street import STOP

START = "<START>"


class RConcat(TokenNetwork):
    architecture = "rconcat"
    config_type = StreetLstmConfig
    config: StreetLstmConfig

    def __init__(self, traits: Traits, config: StreetLstmConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary)
        self._tokenizer = WordTokenizer(vocabulary)
        self.embedding = nn.Embedding(len(vocabulary), config.words)
        self.reader = nn.LSTM(config.words, config.hidden, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.pilot = make_pilot(config)
        self.policy = nn.Linear(self.pilot.width, STOP + 1)
        # Forget gates that start open, to differing degrees, let training reach a long text's far end.
        forget = dict(self.reader.named_parameters())["bias_ih_l0"].data[config.hidden : 2 * config.hidden]
        forget.copy_(torch.linspace(0, 4, config.hidden))
        dict(self.reader.named_parameters())["bias_ih_l0"].data[: config.hidden] = -forget

    @property
    def word_embedding(self) -> nn.Embedding:
        return self.embedding

    def tokens(self, instruction: Instruction) -> list[Token]:
        """The words are read last to first, so a text over the limit loses its beginning."""
        start, end = map(self._tokenizer.special, (START, END))
        return [start, *reversed(self._tokenizer.words(instruction)), end][: self.config.max_tokens]

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.padded_tokens(instructions)
        _, text, _ = run_lstm(self.reader, self.dropout(self.embedding(ids)), real)
        return {"text": text} | self.pilot.begin(len(ids))

    def decide(self, state: State, observation: Observation) -> Decision:
        piloted = self.pilot(state, observation, lambda _: state["text"])
        return Decision(self.policy(piloted.summary), piloted.state)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return self.pilot.after(state, observation, action)
