"""A model to talk to. Each request is paid for once: its reply is kept, under all that was sent."""

import threading
from typing import Any

import msgspec
import torch

from vlnviz.agents.spending import allowance, keep, recall
from vlnviz.storage.cache import content_key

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
    def __init__(self, identity: str) -> None:
        self.identity = identity  # a digest of the model and where it runs
        self.device = torch.device("cpu")  # for a model on this machine
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def _complete(self, messages: list[Message]) -> Reply:
        raise NotImplementedError

    def ask(self, messages: list[Message]) -> Reply:
        key = content_key([self.identity, msgspec.json.encode((messages, MOST_TOKENS, ALTERNATIVES))])
        with self._locks[int(key, 16) % _LOCKS]:  # two episodes may ask the same at once
            if reply := recall(key, Reply):
                allowance().count(reused=1)
                return reply
            allowance().count(calls=1)
            keep(key, reply := self._complete(messages))
        allowance().count(tokens_in=reply.tokens_in, tokens_out=reply.tokens_out)
        return reply
