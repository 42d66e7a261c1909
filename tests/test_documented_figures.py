"""The figures in the docs are those of the shipped studies. A failure prints the text that should stand."""

from functools import cache
from itertools import compress
from pathlib import Path

import pytest

from vlnviz.metrics.names import is_rate
from vlnviz.metrics.statistics import Clusters
from vlnviz.studies.provenance import Condition
from vlnviz.studies.runs.files import SHIPPED
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.tables.building import measure_effects
from vlnviz.studies.tables.formatting import scale
from vlnviz.studies.tables.layouts import LAYOUTS

CHECKOUT = Path(__file__).resolve().parents[1]
INDOOR = ["duet-mini", "envdrop-mini", "fast-mini", "hamt-mini", "prevalent-mini", "rcm-mini", "recbert-mini"]
STREET = ["rconcat-mini", "arc-mini", "vlntrans-mini"]


def place(run):
    data = run.about.data
    return f"demo-{data.dataset}".removesuffix("-r2r") if data.stand_in else data.dataset


def name(run):
    setting = run.about.condition.setting
    return f"{setting} literal" if run.about.condition.mask_style == "literal" else setting


@cache
def cells(table, places=("r2r", "touchdown", "map2seq")):
    """By dataset, agent and setting. As in a command, Holm's correction covers its datasets together."""
    runs = [run for run in list_runs([SHIPPED]) if place(run) in places]
    found = (
        cell for column in measure_effects(LAYOUTS[table], runs).columns for cell in column.cells.values()
    )
    return {(place(cell.runs[0]), cell.runs[0].about.agent, name(cell.runs[0])): cell for cell in found}


@cache
def rows(dataset, agent, setting="vanilla"):
    runs = [
        it
        for it in list_runs([SHIPPED])
        if (place(it), it.about.agent, name(it)) == (dataset, agent, setting)
    ]
    return min(runs, key=lambda run: run.about.seed).rows().to_pydict()


def written(interval, form=".1f", unit="", scale=100):
    value, low, high = (format(scale * it, form).replace("-", "−") for it in interval)
    return f"{value}{unit} [{low}, {high}]"


def relative(cell):
    return written(cell.change, "+z.0f", "%").replace("+0", "0")


def score(dataset, agent, metric, setting="vanilla"):
    own = rows(dataset, agent, setting)
    return written(Clusters(own["path_id"]).mean(own[metric], is_rate(metric)), scale=scale(metric))


def gap(own, other, metric):
    return Clusters(own["path_id"]).difference(own[metric], other[metric])


def percent(change):
    return f"{change:+.0%}".replace("-", "−") if round(100 * change) else "0%"


def minis(table, dataset, setting, agents=None):
    return [
        cells(table)[dataset, agent, setting] for agent in agents or (INDOOR if dataset == "r2r" else STREET)
    ]


def span(*where):
    changes = [cell.change.value for cell in minis(*where)]
    return " to ".join(dict.fromkeys(percent(end(changes)) for end in (max, min)))


def against(table, kind):
    return ", against ".join(span(table, "r2r", f"{edit}-{kind}") for edit in ("mask", "control"))


def assert_says(page, *texts):
    said = " ".join((CHECKOUT / page).read_text("utf-8").split())
    assert [text for text in texts if text not in said] == [], page


def test_the_readme():
    assert_says(
        "README.md",
        f"`duet-mini`, which keeps a map | R2R val_unseen | {score('r2r', 'duet-mini', 'sr')}",
        f"`prevalent-mini` | R2R val_unseen | {score('r2r', 'prevalent-mini', 'sr')}",
        f"street-minis.md) | {score('touchdown', 'arc-mini', 'tc')}",
        f"demo houses | {score('demo', 'demo-mini', 'sr')}",
    )


@pytest.mark.parametrize("agent", [*INDOOR, "objects-mini"])
def test_an_indoor_model_card(agent):
    if agent == "rcm-mini":
        texts = [f"| {label} | {score('r2r', agent, label.lower())} |" for label in ("SR", "nDTW", "SDTW")]
    else:
        texts = [" | ".join(score("r2r", agent, metric) for metric in ("sr", "spl", "ndtw", "ne", "tl"))]
    assert_says(f"docs/model-cards/{agent}.md", *texts)


def test_long_minis_card_on_r2r():
    assert_says("docs/model-cards/long-mini.md", f"its SR is {score('r2r', 'long-mini', 'sr')}")


@pytest.mark.parametrize("dataset", ["touchdown", "map2seq"])
def test_the_street_minis_card(dataset):
    def completion(agent):
        return score(dataset, agent, "tc").split()[0]

    def margin(agent, baseline):
        return "+" + written(gap(rows(dataset, agent), rows(dataset, baseline), "tc"))

    assert_says(
        "docs/model-cards/street-minis.md",
        *(
            f"`{it}` | {completion(it)} | {margin(it, 'random')} | {margin(it, 'straight')} |"
            for it in STREET
        ),
        f"`random`, seed 0 | {completion('random')} | | | | `straight` | {completion('straight')} |",
    )


def test_the_demos_card():
    def line(setting):
        parts = []
        for agent in ("demo-mini", "demo-colour-mini"):
            change = gap(rows("demo", agent, setting), rows("demo", agent), "sr")
            parts += [score("demo", agent, "sr", setting), "" if setting == "vanilla" else written(change)]
        return " ".join(f"| `{setting}` | {' | '.join(parts)} |".split())

    settings = ("vanilla", "mask-object", "mask-direction", "flip", "no-instruction", "no-vision")
    assert_says("docs/demo.md", *map(line, settings))


@pytest.mark.parametrize("kind", ["object", "direction"])
def test_the_findings_on_words(kind):
    for dataset, where in (("r2r", ""), ("touchdown", " on Touchdown")):
        masked, control = (span("table-6", dataset, f"{edit}-{kind}") for edit in ("mask", "control"))
        found = [cell.gap.is_significant for cell in minis("table-6", dataset, f"mask-{kind}")]
        whom = "all" if all(found) else ", ".join(f"`{it}`" for it in compress(STREET, found)) + " there"
        assert_says("docs/findings.md", f"{masked}{where}, against {control}. Significant for {whom}")
    assert all(it.gap.is_significant for it in minis("table-6", "map2seq", f"mask-{kind}"))


def test_the_findings_on_numbers_and_replacing():
    for dataset in ("r2r", "touchdown", "map2seq"):
        assert not any(
            it.gap.is_significant and it.gap.value < 0 for it in minis("table-8", dataset, "mask-numeric")
        )
    replaced = minis("figure-2", "r2r", "mask-object")
    low, high = (f"{100 * end(it.gap.value for it in replaced):+.1f}".replace("-", "−") for end in (min, max))
    assert_says("docs/findings.md", f"from {low} to {high} points, and only that of `rcm-mini`")
    assert list(compress(INDOOR, (cell.gap.is_significant for cell in replaced))) == ["rcm-mini"]


def test_the_findings_on_views():
    greedy = sorted(set(INDOOR) - {"fast-mini", "duet-mini"})
    fast, duet = (span("table-10", "r2r", "flip", [it]) for it in ("fast-mini", "duet-mini"))
    loss = [-cells("table-10", ("demo",))["demo", "demo-mini", "mask-visible"].change[at] for at in (0, 2, 1)]
    assert_says(
        "docs/findings.md",
        f"| {span('table-10', 'r2r', 'mask-visible')}. Significant for all seven",
        f"| {against('table-10', 'foreground')}, with no significant gap",
        f"| {span('table-10', 'r2r', 'flip', greedy)}, but {fast} for `fast-mini` and {duet} for `duet-mini`",
        f"| {span('table-12', 'r2r', 'mask-mentioned')}, against {span('table-12', 'r2r', 'mask-object')} |",
        f"| {against('table-12', 'mentioned')}. Significant for all but `duet-mini`",
        f"`demo-mini` loses {written(loss, '.0f', '%')}",
    )
    costly = minis("table-10", "r2r", "mask-visible") + minis("table-12", "r2r", "mask-mentioned")
    assert [cell.runs[0].about.agent for cell in costly if not cell.gap.is_significant] == ["duet-mini"]
    assert not any(cell.gap.is_significant for cell in minis("table-10", "r2r", "mask-foreground"))


def test_the_figures_of_objects_mini():
    own = {
        setting: cell
        for table in ("table-10", "table-12")
        for (_, agent, setting), cell in cells(table).items()
        if agent == "objects-mini" and setting != "vanilla"
    }
    change = {setting: relative(it) for setting, it in own.items()}
    lines = [
        f"| `{setting}` | {change[setting]}{' *' * it.gap.is_significant} |" for setting, it in own.items()
    ]
    assert len(lines) == 8
    assert_says("docs/findings.md", *lines)
    assert rows("r2r", "objects-mini", "mask-visible") == rows("r2r", "objects-mini", "no-vision")


def test_the_figures_of_envdrop_mini():
    own = {
        setting: cell
        for table in ("table-6", "baselines", "mask-style")
        for (dataset, agent, setting), cell in cells(table).items()
        if (dataset, agent) == ("r2r", "envdrop-mini") and setting != "vanilla"
    }
    change = {setting: written(cell.change, "+.0f", "%") for setting, cell in own.items()}
    literal = [setting for setting in own if setting.endswith("literal")]
    assert (len(own), len(literal)) == (8, 2)
    assert_says(
        "docs/findings.md",
        *(f"| `{setting}` | {change[setting]} |" for setting in own if setting not in literal),
        f"`random` has {score('r2r', 'random', 'sr')}",
    )
    assert_says(
        "docs/studies.md",
        *(
            f"{change[it]} | {written(own[it].gap.interval, '+.1f')} | {written(own[it].share, '.0f', '%')}"
            for it in literal
        ),
    )


def reverie_line(setting):
    parts = []
    for agent, metric in (("envdrop-mini", "sr"), ("prevalent-mini", "sr"), ("prevalent-mini", "rgs")):
        runs = [it for it in list_runs([SHIPPED]) if (place(it), it.about.agent) == ("reverie", agent)]
        if setting == "vanilla":
            parts.append(score("reverie", agent, metric))
        else:
            layout = next(it for it in LAYOUTS.values() if Condition(setting) in it.rows)
            cell = measure_effects(layout, runs, metric).columns[0].cells[Condition(setting)]
            parts.append(relative(cell))
    return f"| `{setting}` | {' | '.join(parts)} |"


REVERIE_ROWS = [
    "vanilla",
    *(f"{edit}-{it}" for it in ("object", "direction", "target") for edit in ("mask", "control")),
]


def test_the_findings_on_reverie():
    lines = map(reverie_line, [*REVERIE_ROWS, "no-vision", "no-instruction"])
    assert_says("docs/findings.md", *lines, f"`random`, which has SR {score('reverie', 'random', 'sr')}")
    for agent in ("envdrop-mini", "prevalent-mini"):
        assert cells("table-6", ("reverie",))["reverie", agent, "mask-object"].gap.is_significant
        directions = cells("table-6", ("reverie",))["reverie", agent, "mask-direction"]
        assert not directions.gap.is_significant and directions.edited.episodes < directions.edited.out_of / 5


ROUTES = {"r4r": "ndtw", "r2r-back": "ndtw", "ndh": "gp"}
ROUTE_ROWS = [
    *REVERIE_ROWS[:5],
    *("no-vision", "no-instruction", "drop-questions", "drop-answers", "drop-earlier-turns", "drop-dialogue"),
]


def route_line(setting):
    parts = []
    for dataset, metric in ROUTES.items():
        own = (it for it in list_runs([SHIPPED]) if it.about.agent == "prevalent-mini")
        runs = [it for it in own if it.about.data.dataset == dataset]
        if setting not in map(name, runs):
            parts.append("")
        elif setting == "vanilla":
            parts.append(score(dataset, "prevalent-mini", metric))
        else:
            layout = next(it for it in LAYOUTS.values() if Condition(setting) in it.rows)
            cell = measure_effects(layout, runs, metric).columns[0].cells[Condition(setting)]
            parts.append(relative(cell) + " *" * cell.gap.is_significant)
    return " ".join(f"| `{setting}` | {' | '.join(parts)} |".split())


def test_the_findings_on_routes_and_dialogues():
    assert_says("docs/findings.md", *map(route_line, ROUTE_ROWS))
    assert not any(rows("r2r-back", "prevalent-mini")["sr"])


def test_what_duet_mini_gains_on_its_guide():
    runs = rows("r2r", "duet-mini"), rows("r2r", "prevalent-mini")
    assert_says(
        "docs/model-cards/duet-mini.md", *(written(gap(*runs, it), "+.1f") for it in ("sr", "spl", "ndtw"))
    )
