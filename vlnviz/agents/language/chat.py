"""A model to talk to. Each request is paid for once: its reply is kept, under all that was sent."""

import threading
from functools import partial
from typing import Any

import msgspec
import torch

from vlnviz.agents.answers import KeptAnswers
from vlnviz.agents.spending import allowance

Message = dict[str, Any]
"""In the form of OpenAI's chat API."""

MOST_TOKENS = 200  # of a reply
ALTERNATIVES = 10  # for each token of a reply
_LOCKS = 1024


class Reply(msgspec.Struct, frozen=True):
    text: str
    tokens: list[tuple[str, dict[str, float]]] = []  # each with the log-probabilities of its alternatives
    tokens_in: int = 0
    tokens_out: int = 0


class Chat:
    def __init__(self, identity: str, model: str) -> None:
        """`identity` is a digest of the model and of where it runs."""
        self._answers = KeptAnswers(model, identity, Reply, lambda reply: [reply.text])
        self.device = torch.device("cpu")  # for a model on this machine
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def _complete(self, messages: list[Message]) -> Reply:
        raise NotImplementedError

    def ask(self, messages: list[Message]) -> Reply:
        key = self._answers.key([msgspec.json.encode((messages, MOST_TOKENS, ALTERNATIVES))])
        with self._locks[int(key, 16) % _LOCKS]:  # two episodes may ask the same at once
            return self._answers.ask(key, partial(self._pay_for, messages))

    def _pay_for(self, messages: list[Message]) -> Reply:
        allowance().count(calls=1)
        reply = self._complete(messages)
        allowance().count(tokens_in=reply.tokens_in, tokens_out=reply.tokens_out)
        return reply
