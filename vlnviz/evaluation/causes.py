"""The original run's causal maps, kept so that stepping and exporting need not mask everything again."""

from functools import lru_cache

from vlnviz.navigation import attribution

word_effects = lru_cache(maxsize=32)(attribution.word_effects)
view_effects = lru_cache(maxsize=64)(attribution.view_effects)
object_effects = lru_cache(maxsize=64)(attribution.object_effects)
