"""Numbers as tables and plots write them."""

import math
import re

from vlnviz.metrics.names import DISTANCES
from vlnviz.metrics.statistics import Interval

_ENDLESS = 1e4  # times vanilla's score. Few clusters give such ends, whose digits mean nothing.


def scale(metric: str) -> int:
    """The factor by which a metric is shown. Rates show as percentages, as in the papers."""
    return 1 if metric in DISTANCES else 100


def number(value: float, form: str) -> str:
    written = re.sub(r"^\+(?=[0.%]+$)", "", format(value, form))
    return "n/a" if math.isnan(value) else written.replace("-", "−")


def span(interval: Interval, factor: float, form: str) -> str:
    if math.isnan(interval.low):
        return ""
    return f"[{number(interval.low * factor, form)}, {number(interval.high * factor, form)}]"


def points(interval: Interval, metric: str, sign: str = "") -> tuple[str, str]:
    """Writes a score or a difference of scores, and its interval, for a plot that names the unit."""
    factor = scale(metric)
    form = f"{sign}z.1f"
    return number(interval.value * factor, form), span(interval, factor, form)


def unit(metric: str, of_gap: bool = False) -> str:
    """What follows a score, or a difference of scores. Rates are in percent, and differ by points."""
    if metric in DISTANCES:
        return f" {DISTANCES[metric]}"
    return " pt" if of_gap else "%"


def score_text(score: Interval, metric: str) -> tuple[str, str]:
    """Writes a score with its unit, and its interval."""
    value, interval = points(score, metric)
    return value if math.isnan(score.value) else value + unit(metric), interval


def gap_text(gap: Interval, metric: str) -> tuple[str, str]:
    """Writes a difference of scores with its sign and unit, and its interval."""
    value, interval = points(gap, metric, "+")
    return value if math.isnan(gap.value) else value + unit(metric, of_gap=True), interval


def change_text(change: Interval) -> tuple[str, str]:
    """Writes a relative change, and its interval."""
    if change.high > _ENDLESS:
        return number(change.value, "+z.0%"), f"[{number(change.low * 100, '+z.0f')}, ∞]"
    return number(change.value, "+z.0%"), span(change, 100, "+z.0f")


def on_one_line(value_and_interval: tuple[str, str]) -> str:
    return " ".join(value_and_interval).strip()


def starred(text: str, is_significant: bool) -> str:
    return f"{text}*" if is_significant else text


def p_text(p: float) -> str:
    if math.isnan(p):
        return ""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def count_text(episodes: float) -> str:
    """Writes a number of episodes, which as a mean over seeds need not be whole."""
    return f"{episodes:.1f}".removesuffix(".0") if episodes < 10 else f"{episodes:,.0f}"
