"""Names the faults in users' own Python, by the last line of theirs that an error passed."""

import inspect
import os
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vlnviz.storage.errors import InputError

_INSTALLED = (
    *{sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")},
    f"{Path(__file__).parents[1]}{os.sep}",
)


def is_users(file: str | None) -> bool:
    """Whether a file of code belongs to neither Python, vlnviz nor an installed package."""
    return bool(file) and not str(file).startswith(_INSTALLED) and "site-packages" not in str(file)


def fault_in(who: str, doing: str, error: BaseException) -> InputError:
    """The message for a failure in users' code, with the last line of their own that it passed."""
    own = [it for it in traceback.extract_tb(error.__traceback__) if is_users(it.filename)]
    own = [frame for frame in own if not frame.filename.startswith("<frozen")]
    place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
    return InputError(f"{who}: {doing} raised {type(error).__name__}{place}: {str(error)[:300]}. Mend it.")


def definition_of(function: object) -> str:
    """Names a user's function by its line, as the subject of a sentence."""
    called = (
        function if inspect.isroutine(function) else getattr(function, "forward", type(function).__call__)
    )
    code = getattr(inspect.unwrap(called), "__code__", None)
    return f"the function at {code.co_filename}, line {code.co_firstlineno}," if code else "the function"


@contextmanager
def blamed(who: str, doing: str) -> Iterator[None]:
    """Turns whatever users' code raises into an `InputError` that names its place."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # research code often parses the command line on import
        raise fault_in(who, doing, error) from error
