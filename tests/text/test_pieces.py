"""Other programs' tokens are found in the instruction, whichever tokenizer made them."""

import pytest

from vlnviz.agents.interface import Instruction
from vlnviz.agents.layers.wordpiece import WordPieces
from vlnviz.text.pieces import place_tokens


def covered(tokens, text):
    placed = place_tokens(tokens.split(), text)
    assert placed.fit
    return [span and text[slice(*span)] for span in placed.spans]


@pytest.mark.parametrize(
    ("tokens", "text", "wanted"),
    [
        ("[CLS] the so ##fa . [SEP] [PAD]", "The sofa.", [None, "The", "so", "fa", ".", None, None]),
        ("<s> ▁Pass ▁ <mask> s </s>", "Pass [MASK]s", [None, "Pass", None, "[MASK]", "s", None]),
        ("To Ġthe Ġcaf Ã© Ġand Ġstop", "To the café and stop", ["To", "the", "caf", "é", "and", "stop"]),
        ("the cafe left", "The  Café, left", ["The", "Café", "left"]),
        ("<BOS> <UNK> and <UNK> <EOS>", "Veranda and lounge", [None, "Veranda", "and", "lounge", None]),
        ("xxx xxx stop", "[MASK] [MASK] stop", ["[MASK]", "[MASK]", "stop"]),
        ("at <UNK> stop", "At [MASK] stop", ["At", "[MASK]", "stop"]),
        ("at [ <UNK> ] stop", "at [MASK] stop", ["at", "[", "MASK", "]", "stop"]),
        ("<NAV> left ? <ORA> yes", "<NAV> Left? <ORA> Yes", ["<NAV>", "Left", "?", "<ORA>", "Yes"]),
        ("[CLS] [UNK] [SEP]", "", [None, None, None]),
    ],
)
def test_each_token_covers_its_own_letters(tokens, text, wanted):
    assert covered(tokens, text) == wanted


@pytest.mark.parametrize("tokens", ["101 3328 2627 102", "go up the stairs and wait at the top"])
def test_ids_and_another_text_do_not_fit(tokens):
    assert not place_tokens(tokens.split(), "Walk past the sofa and stop at the lamp.").fit


def test_berts_pieces_lie_where_its_tokenizer_says_on_real_instructions(real_runner, real_data):
    vocabulary = (real_data / "vocab" / "bert.txt").read_text("utf-8").split("\n")
    tokenizer = WordPieces(vocabulary)
    for episode in real_runner.episodes("r2r", "val_unseen"):
        tokens = tokenizer.framed(Instruction(episode.instruction), 200)
        placed = place_tokens([vocabulary[token.id] for token in tokens], episode.instruction)
        assert placed.spans == [token.span for token in tokens]
