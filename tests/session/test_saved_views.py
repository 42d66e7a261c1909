from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlnviz import InputError
from vlnviz.ablations.registry import VISUAL_SETTINGS, WORD_SETTINGS
from vlnviz.session.saved_views import (
    SavedView,
    move_view,
    remove_view,
    removed_views,
    restore_view,
    save_view,
    saved_views,
)
from vlnviz.session.selection import Selection, parse_link, parse_selection


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    return tmp_path


@given(
    st.builds(
        Selection,
        episode=st.text("1_a?&", max_size=4),
        words=st.sampled_from(sorted(WORD_SETTINGS)),
        vision=st.sampled_from(sorted(VISUAL_SETTINGS)),
        rate=st.floats(0, 1),
        seed=st.integers(0, 99),
        text=st.text("a &=?#%+,é\n", max_size=9).filter(lambda text: text.strip() or not text),
        masked=st.lists(st.integers(0, 99), max_size=3).map(tuple),
        objects=st.lists(st.text("a-1", min_size=1, max_size=4), max_size=3).map(tuple),
        step=st.integers(1, 9),
    )
)
def test_a_link_holds_the_whole_view(chosen):
    assert parse_link(f"http://localhost:8501/panorama?{chosen.query}") == parse_link(chosen.query) == chosen


def test_a_bad_parameter_spoils_no_other():
    chosen, problems = parse_selection({"seed": "-1", "words": "mask-objekt", "step": "3", "later": "x"})
    assert chosen == Selection(step=3)
    assert len(problems) == 2 and "Did you mean 'mask-object'" in problems[1]


def test_clicks_belong_to_their_episode():
    chosen = Selection(episode="1_0", masked=(2,), objects=("7",), step=3, seed=4)
    assert chosen.changed(episode="1_1") == Selection(episode="1_1", seed=4)
    assert chosen.changed(episode="1_0", words="mask-object").masked == (2,)


def test_views_are_saved_ordered_and_removed(home):
    one, two, three = (SavedView(name, "seed=1") for name in "abc")
    for view in (one, two, three):
        save_view(view)
    move_view(three, -1)
    move_view(one, -1)
    remove_view(two)
    assert saved_views() == [one, three]
    with pytest.raises(InputError, match="already named"):
        save_view(SavedView("a", "seed=2"))


def test_what_is_removed_or_replaced_comes_back_to_its_place(home):
    one, two, three = (SavedView(name, "seed=1") for name in "abc")
    other = SavedView("b", "table=table-10", page="results")
    for view in (one, two, two, three):
        save_view(view)
    for change in (remove_view, remove_view, restore_view, restore_view):
        change(one)
    assert saved_views() == [one, two, three] and not removed_views()
    save_view(other, replace=True)
    assert (saved_views(), removed_views()) == ([one, other, three], [two])
    restore_view(two)
    assert (saved_views(), removed_views()) == ([one, two, three], [other])


def test_tabs_that_save_at_once_lose_nothing(home):
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(save_view, [SavedView(str(number), "") for number in range(12)]))
    assert len(saved_views()) == 12


def test_format_1_opens_and_a_damaged_file_is_left_alone(home):
    (home / "views.json").write_text(
        '{"version": 1, "views": [{"name": "a", "link": "seed=1", "demo": true}]}'
    )
    assert saved_views() == [SavedView("a", "seed=1", True, "walkthrough")]
    (home / "views.json").write_text('{"version": 1, "views": [')
    with pytest.raises(InputError, match="cut short"):
        save_view(SavedView("b", ""))
    assert (home / "views.json").read_text().endswith("[")
