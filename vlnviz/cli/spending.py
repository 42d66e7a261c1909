"""The options of costly agents, and asking before they spend."""

import os
from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from vlnviz.agents.language.naming import ENDPOINT, PROMPT
from vlnviz.agents.spending import Allowance, OverBudget, allowed
from vlnviz.cli.options import note
from vlnviz.storage.errors import InputError

T = TypeVar("T")


def _into(variable: str) -> Callable[[str | None], str | None]:
    def put(value: str | None) -> str | None:
        if value:
            os.environ[variable] = value
        return value

    return put


Endpoint = Annotated[
    str | None, typer.Option(help=f"The server of llm:MODEL. Default: {ENDPOINT}.", callback=_into(ENDPOINT))
]
Prompt = Annotated[
    str | None, typer.Option(help="A template file for a language model's prompt.", callback=_into(PROMPT))
]
Yes = Annotated[bool, typer.Option("--yes", help="Let a costly agent spend without asking.")]
MaxCalls = Annotated[
    int | None,
    typer.Option("--max-calls", min=0, help="Let it make so many calls without asking, and no more."),
]
Concurrency = Annotated[
    int, typer.Option("--concurrency", min=1, max=256, help="How many episodes a costly agent runs at once.")
]


def _agreed() -> bool:
    try:
        return typer.confirm("Go on?", err=True)
    except typer.Abort:
        return False


def paying(work: Callable[[], T], yes: bool, max_calls: int | None, concurrency: int) -> T:
    """Does what is free of `work` first, so that it can say what the rest may cost."""
    try:
        return _spend(work, Allowance(0, concurrency))
    except OverBudget as needed:
        note(str(needed))
        if not (yes or max_calls is not None or _agreed()):
            raise InputError(
                "No call was made. To allow them without being asked, add --yes or --max-calls."
            ) from None
        most = needed.calls if max_calls is None else max_calls
    try:
        return _spend(work, Allowance(most, concurrency))
    except OverBudget as rest:
        raise InputError(
            f"The {most:,} calls are spent, and the rest may take up to {rest.calls:,}. "
            "All answers are kept: run it again to go on."
        ) from None


def _spend(work: Callable[[], T], allowance: Allowance) -> T:
    try:
        with allowed(allowance):
            done = work()
    except BaseException:
        if allowance.calls:
            note(allowance.account())
        raise
    if allowance.calls or allowance.reused:
        note(allowance.account())
    return done
