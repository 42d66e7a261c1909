"""RCONCAT (Chen et al. 2019): the instruction becomes one fixed vector. There is no attention."""

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision, Instruction, Observation, State
from vlnviz.agents.layers.recurrent import run_lstm
from vlnviz.agents.layers.tokens import END, Token, WordTokenizer
from vlnviz.agents.street.pilots import StreetLstm, StreetLstmConfig
from vlnviz.world.street import STOP

START = "<START>"


class RConcat(StreetLstm):
    architecture = "rconcat"
    tokenizer: WordTokenizer

    def build(self, config: StreetLstmConfig) -> None:
        self.embedding = nn.Embedding(len(self.vocabulary), config.words)
        self.reader = nn.LSTM(config.words, config.hidden, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.pilot = self.pilot_type(config)
        self.policy = nn.Linear(self.pilot.width, STOP + 1)
        # Forget gates that start open, to differing degrees, let training reach a long text's far end.
        opening = torch.linspace(0, 4, config.hidden)
        self.reader.get_parameter("bias_ih_l0").data[: 2 * config.hidden] = torch.cat([-opening, opening])

    def tokens(self, instruction: Instruction) -> list[Token]:
        """The words are read last to first, so a text over the limit loses its beginning."""
        start, end = map(self.tokenizer.special, (START, END))
        return [start, *reversed(self.tokenizer.words(instruction)), end][: self.config.max_tokens]

    def read(self, ids: Tensor, real: Tensor) -> State:
        _, text, _ = run_lstm(self.reader, self.dropout(self.embedding(ids)), real)
        return {"text": text} | self.pilot.begin(len(ids))

    def decide(self, state: State, observation: Observation) -> Decision:
        summary, after = self.pilot(state, observation, lambda _: state["text"])
        return Decision(self.policy(summary), after)
