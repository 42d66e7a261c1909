"""The word-level tokenizer of the LSTM agents."""

import re
import string
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from vlnviz.ablations.text import MASK
from vlnviz.agents.interface import Instruction
from vlnviz.text.words import LETTERS, Span

PAD, UNKNOWN, END, BEGIN = "<PAD>", "<UNK>", "<EOS>", "<BOS>"

# A run of word characters, or a run of other characters without its outer spaces.
_RUN = re.compile(rf"{LETTERS}|[^\w\s](?:\W*[^\w\s])?")
_MASK_AS_A_WORD = "_" * len(MASK)


class Token(NamedTuple):
    id: int
    span: Span | None


def split_runs(instruction: Instruction) -> list[tuple[str, Span]]:
    """Splits as R2R's own code does. It reads "[MASK]" as three tokens, unless masks are to stay whole."""
    text = instruction.text.replace(MASK, _MASK_AS_A_WORD) if instruction.whole_masks else instruction.text
    runs = []
    for match in _RUN.finditer(text):
        run = match[0]
        if len(run) > 1 and not run.strip(string.punctuation) and run.strip(".") and run != _MASK_AS_A_WORD:
            runs += [(mark, (at, at + 1)) for at, mark in enumerate(run, start=match.start())]
        else:
            runs.append((unicodedata.normalize("NFC", run.lower()), match.span()))
    return runs


class Framing(Protocol):
    def framed(self, instruction: Instruction, limit: int) -> list[Token]:
        """The text between an opening and a closing token, `limit` tokens at most."""


class WordTokenizer:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._ids = {word: index for index, word in enumerate(vocabulary)}

    def special(self, word: str) -> Token:
        return Token(self._ids[word], None)

    def words(self, instruction: Instruction) -> list[Token]:
        unknown = self._ids[UNKNOWN]
        return [Token(self._ids.get(run, unknown), span) for run, span in split_runs(instruction)]

    def framed(self, instruction: Instruction, limit: int) -> list[Token]:
        """The words between a begin token and an end token, `limit` tokens at most."""
        return [self.special(BEGIN), *self.words(instruction)[: limit - 2], self.special(END)]


def pad_tokens(sequences: Sequence[Sequence[Token]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids padded with 0, and which of them are real: both [episode, token]."""
    lengths = torch.tensor([len(tokens) for tokens in sequences])
    real = torch.arange(int(lengths.max())) < lengths[:, None]
    ids = torch.zeros(real.shape, dtype=torch.long)
    ids[real] = torch.tensor([token.id for tokens in sequences for token in tokens], dtype=torch.long)
    return ids.to(device), real.to(device)
