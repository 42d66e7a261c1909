"""A model on this machine, through transformers."""

import threading
from functools import cached_property
from typing import Any

import torch

from vlnviz.agents.language.chat import ALTERNATIVES, MOST_TOKENS, Chat, Message, Reply
from vlnviz.storage.errors import InputError


def _for_transformers(part: dict[str, Any]) -> dict[str, Any]:
    return {"type": "image", "url": part["image_url"]["url"]} if "image_url" in part else part


class LocalChat(Chat):
    def __init__(self, identity: str, model: str, with_images: bool) -> None:
        super().__init__(identity, model)
        self._name, self._with_images, self._one_at_a_time = model, with_images, threading.Lock()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        reader = transformers.AutoProcessor if self._with_images else transformers.AutoTokenizer
        kind = (
            transformers.AutoModelForImageTextToText
            if self._with_images
            else transformers.AutoModelForCausalLM
        )
        precision = torch.float32 if self.device.type == "cpu" else "auto"
        try:
            processor = reader.from_pretrained(self._name)
            model = kind.from_pretrained(self._name, dtype=precision, weights_only=True)
        except (OSError, ValueError) as error:
            wanted = "an image-text model" if self._with_images else "a chat model"
            raise InputError(
                f"{self._name}: cannot be loaded ({str(error)[:200]}). Name {wanted} or its folder."
            ) from error
        if not processor.chat_template:
            raise InputError(f"{self._name}: has no chat template. Name an instruction-tuned model.")
        if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
            processor.image_processor.do_image_splitting = False  # or a small view is enlarged into 13 tiles
        return processor, model.to(self.device).eval()

    def _complete(self, messages: list[Message]) -> Reply:
        if self._with_images:
            messages = [it | {"content": list(map(_for_transformers, it["content"]))} for it in messages]
        with self._one_at_a_time, torch.inference_mode():
            processor, model = self._loaded
            given = processor.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
            ).to(self.device)
            written = model.generate(
                **given,
                max_new_tokens=MOST_TOKENS,
                do_sample=False,
                output_logits=True,
                return_dict_in_generate=True,
            )
        sent = given["input_ids"].shape[1]
        ids, best = written.sequences[0, sent:], torch.cat(written.logits).log_softmax(1).topk(ALTERNATIVES)
        tokens = [
            (
                processor.decode([token]),
                {processor.decode([it]): log for it, log in zip(others, logs, strict=True)},
            )
            for token, others, logs in zip(
                ids.tolist(), best.indices.tolist(), best.values.tolist(), strict=True
            )
        ]
        return Reply(processor.decode(ids, skip_special_tokens=True), tokens, sent, len(ids))
