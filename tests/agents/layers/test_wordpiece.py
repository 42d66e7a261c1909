import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from vlnviz.agents.interface import Instruction
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN
from vlnviz.agents.layers.wordpiece import BERT_SPECIALS, SentencePieces, transformer_tokenizer
from vlnviz.storage.errors import InputError

PIECES = [*BERT_SPECIALS, "go", "ban", "##ister", "cafe", ",", "[", "]", "mask"]


def read(tokenizer, vocabulary, text, limit=20, whole_masks=True):
    tokens = tokenizer.framed(Instruction(text, whole_masks), limit)
    return [(vocabulary[token.id], token.span and text[slice(*token.span)]) for token in tokens]


def test_pieces_point_at_the_characters_that_the_user_wrote():
    assert read(transformer_tokenizer(PIECES), PIECES, "Go  🚪 Banister,CAFÉ \ud800") == [
        ("[CLS]", None), ("go", "Go"), ("[UNK]", "🚪"), ("ban", "Ban"), ("##ister", "ister"), (",", ","),
        ("cafe", "CAFÉ"), ("[UNK]", "\ud800"), ("[SEP]", None),
    ]  # fmt: skip


def test_a_long_text_keeps_its_start_and_its_closing_token():
    found = read(transformer_tokenizer(PIECES), PIECES, "go banister go", limit=4)
    assert [piece for piece, _ in found] == ["[CLS]", "go", "ban", "[SEP]"]


@pytest.mark.parametrize("whole_masks", [True, False])
@pytest.mark.parametrize(
    ("vocabulary", "mask"), [(PIECES, "[MASK]"), ([PAD, UNKNOWN, END, BEGIN, "go"], UNKNOWN)]
)
def test_a_mask_is_one_token_in_either_style(vocabulary, mask, whole_masks):
    found = read(transformer_tokenizer(vocabulary), vocabulary, "go [MASK] [MASK]", whole_masks=whole_masks)
    assert found[1:-1] == [("go", "go"), (mask, "[MASK]"), (mask, "[MASK]")]


def test_xlmr_gets_its_own_mask_token(tmp_path):
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    made = Tokenizer(models.Unigram([(piece, -1.0) for piece in [*specials, "▁go", "▁"]], unk_id=3))
    made.pre_tokenizer = pre_tokenizers.Metaspace()
    made.add_special_tokens(specials)
    made.save(str(tmp_path / "xlmr.json"))
    pieces = SentencePieces(tmp_path / "xlmr.json")
    found = read(pieces, pieces.vocabulary, "go[MASK]")
    assert found == [("<s>", None), ("▁go", "go"), ("<mask>", "[MASK]"), ("</s>", None)]

    (tmp_path / "xlmr.json").write_text("[PAD]\n[UNK]\n")
    with pytest.raises(InputError, match=r"xlmr\.json: not a tokenizer file"):
        SentencePieces(tmp_path / "xlmr.json")
