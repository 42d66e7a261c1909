"""Pretrained word vectors to start from, so that "couch" lies near "sofa" before any training."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vlnviz.storage.cache import cached, content_key
from vlnviz.storage.errors import InputError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@torch.no_grad()
def _embed(words: Sequence[str]) -> list[list[float]]:
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    except OSError as error:
        raise InputError(
            f"Training starts from {MODEL}, which cannot be downloaded. Check the network."
        ) from error
    tokens = tokenizer(list(words), padding=True, return_tensors="pt")
    real = tokens["attention_mask"][..., None]
    return ((model(**tokens).last_hidden_state * real).sum(1) / real.sum(1)).tolist()


def word_vectors(words: Sequence[str], width: int, length: float) -> Tensor:
    """The first `width` principal components of each word's vector, scaled to `length`."""
    key = content_key([MODEL, *words])
    vectors = torch.tensor(cached("word-vectors-1", key, list[list[float]], lambda: _embed(words)))
    centred = torch.nn.functional.normalize(vectors) - torch.nn.functional.normalize(vectors).mean(0)
    axes = torch.linalg.svd(centred).Vh[:width]
    return length * torch.nn.functional.normalize(centred @ axes.T)
