"""The scores of skill tests as a table."""

from vlnviz.studies.skill_scores import SkillScore, SkillScores
from vlnviz.studies.tables.formatting import number, span
from vlnviz.studies.tables.table import Record, ResultTable

_SCORE = (
    "The score is the share of episodes done as told, minus the share done as the twin instruction asks. "
    "An agent that ignores the text scores 0. The 95% intervals are clustered by start."
)


def skill_table(scores: SkillScores, title: str) -> ResultTable:
    return ResultTable(
        name="skills",
        title=title,
        header=["Skill", "Tells apart", "Score", "95% interval", "As told, by side", "Starts"],
        rows=[_row(skill) for skill in scores.skills.values()],
        notes=[_SCORE, *scores.left_out_notes, *scores.notes],
        records=[_record(skill) for skill in scores.skills.values()],
        caveats=scores.notes,
    )


def _row(skill: SkillScore) -> list[str]:
    score, interval = number(skill.score.value, "+z.2f"), span(skill.score.interval, 1, "+z.2f")
    shares = ", ".join(f"{side} {share:.0%}" for side, share in skill.shares.items())
    return [skill.key, skill.title, score, interval, shares, str(len(set(skill.starts)))]


def _record(skill: SkillScore) -> Record:
    score = skill.score
    record: Record = {
        "skill": skill.key,
        "score": score.value,
        "score_low": score.low,
        "score_high": score.high,
    }
    record |= {"told": score.a, "twin": score.b, "n": len(skill.episodes), "starts": len(set(skill.starts))}
    for place, (side, share) in zip(("first", "second"), skill.shares.items(), strict=True):
        record |= {f"{place}_side": side, f"{place}_side_told": share}
    return record
