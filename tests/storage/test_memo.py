import gc
import weakref

from vlnviz import Ablation
from vlnviz.attribution.effects import word_effects
from vlnviz.navigation.runner import Runner
from vlnviz.session.opening import complete
from vlnviz.session.outcomes import measure_outcomes, outcomes
from vlnviz.session.selection import Selection
from vlnviz.storage.memo import kept


def test_only_the_last_results_are_kept_and_each_owner_has_its_own():
    class Owner:
        @kept(2)
        def make(self, key):
            return [key]

    one, other = Owner(), Owner()
    first = one.make(1)
    assert one.make(1) is first is not other.make(1)
    one.make(2), one.make(3)
    assert one.make(1) is not first


def test_a_lab_that_was_explored_is_freed(tiny_data):
    runner = Runner(tiny_data, device="cpu")
    view, _ = complete(runner, Selection(words="mask-direction"))
    word_effects(runner, view.agent, view.run(view.chosen.agent, Ablation()))
    measure_outcomes(view)
    assert len(outcomes(view)) == len(view.episodes)
    held = [weakref.ref(it) for it in (runner, runner.folder, view.agent)]
    del runner, view
    gc.collect()
    assert [it() for it in held] == [None] * 3
