"""The short cuts that large batches take change no result."""

import torch
from torch import nn

from vlnviz.agents.interface import Instruction
from vlnviz.agents.layers.recurrent import run_lstm
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN, WordTokenizer, split_runs
from vlnviz.agents.layers.word_lstm import read_words
from vlnviz.metrics.indoor import indoor_scores
from vlnviz.text.caption_words import caption_words


def test_reading_in_groups_of_like_length_is_reading_all_at_once():
    torch.manual_seed(0)
    lstm = nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    inputs = torch.randn(150, 9, 4)
    real = torch.arange(9) < torch.randint(1, 9, (150, 1))
    at_once = run_lstm(lstm.train(), inputs, real)
    torch.testing.assert_close(run_lstm(lstm.eval(), inputs, real), at_once)


@torch.no_grad()
def test_reading_words_by_a_table_of_their_gates_is_the_lstm():
    torch.manual_seed(0)
    lstm, embedding = nn.LSTM(4, 3, batch_first=True, bidirectional=True), nn.Embedding(20, 4)
    ids = torch.randint(20, (150, 9))
    real = torch.arange(9) < torch.randint(1, 9, (150, 1))
    outputs, _, cell = run_lstm(lstm, embedding(ids), real)
    torch.testing.assert_close(read_words(lstm, embedding, ids, real), (outputs, cell))


def test_words_met_before_get_the_same_tokens():
    vocabulary = [PAD, UNKNOWN, END, BEGIN, "turn", "left", "!", "?", "..."]
    instruction = Instruction("Turn left!? turn LEFT... [MASK] gong!? Turn")
    expected = [
        (vocabulary.index(word if word in vocabulary else UNKNOWN), span)
        for word, span in split_runs(instruction)
    ]
    tokenizer = WordTokenizer(vocabulary)
    assert tokenizer.words(instruction) == tokenizer.words(instruction) == expected


def test_captions_split_alike_with_and_without_punctuation():
    assert caption_words("A Sofa  by 2 lamps") == ["a", "sofa", "by", "2", "lamps"]
    assert caption_words("A Sofa, by 2-lamps.") == ["a", "sofa", "by", "2", "lamps"]


def test_editing_scores_does_not_change_the_next_ones(tiny_runner):
    house = tiny_runner.folder.house("house3")
    indoor_scores(house, ["a", "b"], ["a", "b"])["sr"] = 0.0
    assert indoor_scores(house, ["a", "b"], ["a", "b"])["sr"] == 1
