"""The tokenizers of the Transformer agents, with the characters behind each token."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from vlnviz.ablations.text import MASK
from vlnviz.agents.interface import Instruction
from vlnviz.agents.layers.tokens import Framing, Token, WordTokenizer
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text

BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", MASK)


def _frame(tokenizer: Tokenizer, text: str, limit: int, opening: str, closing: str) -> list[Token]:
    # A lone surrogate cannot cross into Rust; "?" keeps its place.
    found = tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
    first, last = (Token(cast(int, tokenizer.token_to_id(name)), None) for name in (opening, closing))
    return [first, *map(Token, found.ids[: limit - 2], found.offsets), last]


class WordPieces:
    """Uncased BERT. "[MASK]" is one token in either mask style."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        ids = {piece: index for index, piece in enumerate(vocabulary)}
        self._tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._tokenizer.add_special_tokens(list(BERT_SPECIALS))

    def framed(self, instruction: Instruction, limit: int) -> list[Token]:
        return _frame(self._tokenizer, instruction.text, limit, "[CLS]", "[SEP]")


class SentencePieces:
    """XLM-R, from its `tokenizer.json`. A whole mask is its "<mask>"; a literal one is plain text to it."""

    def __init__(self, path: Path) -> None:
        text = read_text(path)
        try:
            self._tokenizer = Tokenizer.from_str(text)
        except Exception as error:  # the library raises nothing narrower
            raise InputError(f"{path}: not a tokenizer file ({error}). Download it again.") from error
        self.vocabulary = [
            self._tokenizer.id_to_token(at) or "" for at in range(self._tokenizer.get_vocab_size())
        ]
        if not {"<s>", "</s>", "<mask>"} <= set(self.vocabulary):
            raise InputError(f"{path}: lacks <s>, </s> or <mask>. Use xlm-roberta-base's tokenizer.json.")

    def framed(self, instruction: Instruction, limit: int) -> list[Token]:
        text = instruction.text.replace(MASK, "<mask>") if instruction.whole_masks else instruction.text
        return _frame(self._tokenizer, text, limit, "<s>", "</s>")


class WholeWords(WordTokenizer):
    """Reads whole words and, like BERT, any mask as one token."""

    def framed(self, instruction: Instruction, limit: int) -> list[Token]:
        return super().framed(instruction._replace(whole_masks=True), limit)


def transformer_tokenizer(vocabulary: Sequence[str]) -> Framing:
    return WordPieces(vocabulary) if "[CLS]" in vocabulary else WholeWords(vocabulary)
