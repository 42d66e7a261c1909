"""What a program can depend on: the library's names and the command line's options, as plain data."""

import dataclasses
import inspect

import typer

import vlnviz
from vlnviz.cli.main import app

# They deal in the sub-packages' types, which may change.
_LEFT_OUT = {"Lab.brief", "Lab.world", "Lab.views", "Lab.entry", "Lab.adopt", "Trace.origin", "Trace.made_by"}
# The manual does not show them.
_LEFT_OUT |= {f"Ablation.{name}" for name in ("code", "settings", "setting", "covers", "strikes")}
_LEFT_OUT |= {f"Episode.{name}" for name in ("alias", "midpoint", "goal_region", "player_path")}
_LEFT_OUT |= {"Agent.calls_a_step", "Agent.object_rule", "Agent.choose_object"}
_NEVER_BUILT_BY_USERS = ("InputError", "Figure", "Table")


def arguments(function):
    """Each argument in order, with how it may be passed and its default, if that is a plain value."""
    described = {}
    for name, it in inspect.signature(function).parameters.items():
        if it.default is it.empty:
            default = "required"
        elif isinstance(it.default, str | int | float | tuple | frozenset | None):
            default = repr(it.default)
        else:
            default = "optional"
        described[name] = f"{it.kind.name.lower()} {default}"
    return described


def library():
    """The arguments of every exported name and public method, and None for a field or property."""
    found = {}
    for name in vlnviz.__all__:
        thing = getattr(vlnviz, name)
        taken = {} if name in _NEVER_BUILT_BY_USERS else arguments(thing)
        found[name] = {it: how for it, how in taken.items() if f"{name}.{it}" not in _LEFT_OUT}
        if not inspect.isclass(thing):
            continue
        fields = [it.name for it in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        own = [kind for kind in thing.__mro__ if kind.__module__.startswith("vlnviz")]
        for member in dict.fromkeys([*fields, *(it for kind in own for it in vars(kind))]):
            if not member.startswith("_") and f"{name}.{member}" not in _LEFT_OUT:
                value = getattr(thing, member, None)
                found[f"{name}.{member}"] = arguments(value) if inspect.isroutine(value) else None
    return found


def commands(command=None, name="vlnviz"):
    """The options of every command by flag, and its arguments by position."""
    command = command or typer.main.get_command(app)
    positional = [it for it in command.params if it.param_type_name == "argument"]
    options = {f"argument {at}": _describe(it) for at, it in enumerate(positional, start=1)}
    for it in command.params:
        if it not in positional and not it.hidden:
            options |= dict.fromkeys([*it.opts, *it.secondary_opts], _describe(it))
    found = {name: options}
    for child, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {child}")
    return found


def _describe(option):
    marks = {
        "required": option.required,
        "flag": getattr(option, "is_flag", False),
        "repeated": option.multiple or option.nargs == -1,
        f"env={option.envvar}": option.envvar,
        f"default={option.default}": not option.required and option.default not in (None, "", (), []),
    }
    return " ".join(mark for mark, holds in marks.items() if holds)


def fields_of(value, place=""):
    """The places of a JSON value's leaves, such as `.tables[].rows[].agent`."""
    if isinstance(value, dict):
        return {field for key, it in value.items() for field in fields_of(it, f"{place}.{key}")} | {place}
    if isinstance(value, list):
        return {field for it in value for field in fields_of(it, f"{place}[]")} | {place}
    return {place}
