import gzip
import sys

import pytest

from vlnviz import Ablation, InputError, Job
from vlnviz.ablations import registry
from vlnviz.ablations.registry import get_setting, open_setting, with_flip, words_setting
from vlnviz.ablations.text import marked_classes
from vlnviz.ablations.visual import ViewPlan
from vlnviz.session.selection import parse_selection

TEXT = "Leave the Living Room. Turn left at the bedrooms! Stop right there"


def read(runner, setting, text=TEXT, **more):
    episode = runner.episodes("r2r", "val_unseen")[0]
    return runner.ablated_jobs([Job(episode, Ablation(words=setting, text=text, **more))])[0].text.text


def edit(runner, setting, facing=12):
    return ViewPlan(Ablation(vision=setting)).edit(runner.folder, "house3", "e", facing)


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("drop-last-sentence", "Leave the Living Room. Turn left at the bedrooms!"),
        ("drop-first-sentence", "Turn left at the bedrooms! Stop right there"),
        ("swap-left-right", "Leave the Living Room. Turn right at the bedrooms! Stop right there"),
        ("mask-room", "Leave the [MASK] [MASK]. Turn left at the [MASK]! Stop right there"),
    ],
)
def test_a_word_setting_gives_its_text(tiny_runner, setting, text):
    assert read(tiny_runner, setting) == text
    assert read(tiny_runner, setting, "Go on.") == "Go on."


def test_shuffling_keeps_the_sentences_and_the_control_masks_as_many_other_words(tiny_runner):
    orders = {read(tiny_runner, "shuffle-sentences", "A b. C d. E f.", seed=seed) for seed in range(40)}
    assert len(orders) == 6 and {"".join(sorted(it)) for it in orders} == {"".join(sorted("A b. C d. E f."))}
    for seed in range(5):
        text = read(tiny_runner, "control-room", seed=seed)
        assert text.count("[MASK]") == 3 and "Living Room" in text and "bedrooms" in text


def test_dropped_words_are_not_taken_for_cut_off(tiny_runner):
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    trace = tiny_runner.rollout(
        tiny_runner.agent("envdrop-mini"), episode, Ablation(words="drop-last-sentence", text=TEXT)
    )
    assert not trace.cut_words and not trace.steps[0].word_attention[..., -3:].any()


def test_a_blank_side_turns_with_the_agent(tiny_runner):
    assert edit(tiny_runner, "blank-ahead").blank == {11, 0, 1, 23, 12, 13, 35, 24, 25}
    assert edit(tiny_runner, "blank-left", facing=15).blank == edit(tiny_runner, "blank-ahead").blank
    sides = [edit(tiny_runner, f"blank-{side}", 29).blank for side in ("left", "right", "ahead", "behind")]
    assert sorted(view for side in sides for view in side) == list(range(36))


def test_a_mask_and_the_flip_can_be_on_together(tiny_runner):
    both = with_flip("mask-foreground", True)
    assert edit(tiny_runner, both) == edit(tiny_runner, "mask-foreground")._replace(flip=True)
    assert (with_flip(both, False), get_setting("Flip+mask_foreground").name) == ("mask-foreground", both)
    assert get_setting(get_setting(both).control).is_control
    assert Ablation.named(f"mask-object+{both}") == Ablation(words="mask-object", vision=both)
    with pytest.raises(InputError, match="cannot be on together"):
        get_setting("mask-object+mask-room")


@pytest.mark.parametrize(
    "saved",
    [
        b"turn\nliving room\n",
        b"\xef\xbb\xbfLiving  Room\r\n\r\nTURN\r\n",
        b"turn, living room,",
        b'"turn";"living room"',
    ],
)
def test_a_word_list_reads_the_same_however_it_is_saved(tiny_runner, tmp_path, saved):
    (file := tmp_path / "mine.txt.gz").write_bytes(gzip.compress(saved))
    setting = words_setting(file)
    assert (setting.name, setting.label) == ("mask-words:mine=living room,turn", "mask-mine")
    assert (
        read(tiny_runner, setting.name)
        == "Leave the [MASK] [MASK]. [MASK] left at the bedrooms! Stop right there"
    )
    assert read(tiny_runner, setting.control).count("[MASK]") == 3
    assert marked_classes(TEXT, Ablation.named(setting.name), tiny_runner.tagger).count("listed") == 3


def test_a_function_of_text_is_a_setting(tiny_runner):
    def shout(text):
        return text.upper()

    def one_word(text, random):
        return random.choice(text.split())

    assert read(tiny_runner, shout) == read(tiny_runner, "shout") == TEXT.upper()
    assert (
        Ablation.named(one_word).is_random
        and len({read(tiny_runner, one_word, seed=it) for it in range(9)}) > 1
    )
    before = Ablation.named(shout)

    def shout(text):
        return text.lower()

    assert Ablation.named(shout) != before


def test_a_function_of_a_view_hides_objects_and_blanks_views(tiny_runner):
    def no_sofa_nor_ceiling(place, objects):
        return place.elevation > 0 or [thing for thing in objects if thing.name == "sofa"]

    def left(place, objects):
        return -2.2 < place.heading < -0.9

    assert edit(tiny_runner, no_sofa_nor_ceiling)[:2] == ({"7"}, set(range(24, 36)))
    assert edit(tiny_runner, left, 17).blank == edit(tiny_runner, "blank-left", 17).blank


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda text: text[999], r"episode 1_0: it raised IndexError at .*test_own.py, line \d+"),
        (lambda text: text.split(), r"episode 1_0: the function at .*test_own.py, line \d+, returned a list"),
        (lambda place, objects: 3, "episode 1_0.*viewpoint a: .* returned a int. Return True to blank"),
        (
            lambda place, objects: objects[99],
            r"episode 1_0.*viewpoint a: it raised IndexError at .*test_own.py",
        ),
        (lambda: "", "is no function of `text`"),
    ],
)
def test_a_faulty_function_is_named_with_the_episode_and_its_line(tiny_runner, function, message):
    with pytest.raises(InputError, match=message):
        tiny_runner.rollout(
            tiny_runner.agent("envdrop-mini"),
            tiny_runner.episodes("r2r", "val_unseen")[0],
            Ablation.named(function),
        )


def test_only_the_command_line_may_name_a_module(tmp_path, monkeypatch):
    (tmp_path / "my_edits.py").write_text("def flip(text):\n    return text[::-1]")
    monkeypatch.syspath_prepend(tmp_path)
    for field in ("words", "vision"):
        assert parse_selection({field: "my_edits:flip"})[1]
    assert "my_edits" not in sys.modules
    assert open_setting("my_edits:flip").name == "my_flip"
    assert not parse_selection({"words": "my_flip"})[1]
    del sys.modules["my_edits"]


def test_an_entry_point_adds_a_setting(tiny_runner, tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1")
    (info / "entry_points.txt").write_text(
        "[vlnviz.settings]\ncapitals = string:capwords\nbroken = absent_module:edit"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry.load_installed.cache_clear()
    assert read(tiny_runner, "capitals", "go on") == "Go On"
    with pytest.raises(InputError, match="broken: importing it raised ModuleNotFoundError"):
        get_setting("broken")
    registry.load_installed.cache_clear()


def test_the_swap_tallies_the_turn_concerned(tiny_runner):
    """From b the reference goes north to e and h, and turns right there. It could turn left."""
    episode = next(it for it in tiny_runner.episodes("r2r", "val_unseen") if it.path == tuple("behi"))
    tallies = [
        [*get_setting("swap-left-right").tally(tiny_runner.folder, episode, path).values()]
        for path in ("behg", "behi", "beh", "bef")
    ]
    assert tallies == [[True, False], [False, True], [False, False], []]
