"""Memory that is bounded, and that goes when its owner goes."""

from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kept(most: int) -> Callable[[Function], Function]:
    """Keeps a function's last results in its first argument, such as a runner or a data folder."""

    def decorate(function: Function) -> Function:
        name = f"_kept {function.__module__}.{function.__qualname__}"

        @wraps(function)
        def ask(owner: object, *arguments: object, **named: object) -> Any:
            if name not in vars(owner):
                vars(owner).setdefault(name, lru_cache(most)(partial(function, owner)))
            return vars(owner)[name](*arguments, **named)

        return cast(Function, ask)

    return decorate
