"""A model behind any server that speaks OpenAI's chat API."""

import os
import re
from typing import Any

import openai

from vlnviz.agents.language.chat import ALTERNATIVES, MOST_TOKENS, Chat, Message, Reply
from vlnviz.agents.spending import ServerFault
from vlnviz.storage.errors import InputError

TIMEOUT_SECONDS, RETRIES = 120, 4
_PASSING = (openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError)
_WISHES: dict[str, dict[str, Any]] = {
    "logprobs": {"logprobs": True, "top_logprobs": ALTERNATIVES},
    "temperature": {"temperature": 0},
    "max_tokens": {"max_tokens": MOST_TOKENS},
}
"""What some servers or models refuse, by the word that their refusal uses."""


class ServerChat(Chat):
    def __init__(self, identity: str, model: str, endpoint: str) -> None:
        super().__init__(identity, model)
        self._model, self._wishes = model, dict(_WISHES)
        key = os.environ.get("OPENAI_API_KEY") or "none"  # servers of one's own need none
        self._client = openai.OpenAI(
            api_key=key, base_url=endpoint or None, timeout=TIMEOUT_SECONDS, max_retries=RETRIES
        )

    def _secret(self, text: str) -> str:
        """Servers quote the key that they refuse, whole or in part."""
        key = os.environ.get("OPENAI_API_KEY")
        return re.sub(r"\bsk-[\w*-]{6,}", "…", text.replace(key, "…") if key else text)

    def _complete(self, messages: list[Message]) -> Reply:
        wishes = dict(self._wishes)
        options: dict[str, Any] = {name: value for wish in wishes.values() for name, value in wish.items()}
        try:
            answer = self._client.chat.completions.create(model=self._model, messages=messages, **options)
        except openai.OpenAIError as error:
            cause = f"{type(error).__name__}: {self._secret(str(error))[:300]}"
            said = f"The server of {self._model} failed ({cause})."
            if isinstance(error, _PASSING):
                raise ServerFault(said) from None
            refused = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
            if refused and (named := [word for word in wishes if word in str(error)]):
                self._wishes = {word: wish for word, wish in self._wishes.items() if word not in named}
                return self._complete(messages)
            raise InputError(f"{said} Check the model's name, --endpoint and OPENAI_API_KEY.") from None
        if not getattr(answer, "choices", None):
            raise ServerFault(
                f"The server of {self._model} sent no reply. Check that --endpoint ends in /v1."
            )
        choice, usage = answer.choices[0], answer.usage
        tokens = [
            (it.token, {other.token: other.logprob for other in it.top_logprobs or ()})
            for it in (choice.logprobs and choice.logprobs.content) or ()
        ]
        counts = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        return Reply(self._secret(choice.message.content or ""), tokens, *counts)
