"""What public functions and methods share: their keywords, and their turns at a connection."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from oidsql.engine.system import system_errors
from oidsql.model.options import Options

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def parameters_of(group: type[Options], kind: Any) -> list[inspect.Parameter]:
    return [inspect.Parameter(name, kind, default=default) for name, (_, default) in group.declared().items()]


def takes(*groups: type[Options]) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """For a function with `**options`: `help` shows the groups' fields in their place, and no others are accepted."""

    def declare(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = inspect.signature(function)
        own = [item for item in signature.parameters.values() if item.kind != item.VAR_KEYWORD]
        more = [item for group in groups for item in parameters_of(group, inspect.Parameter.KEYWORD_ONLY)]
        taken = {item.name for item in own}
        signature = signature.replace(parameters=[*own, *(item for item in more if item.name not in taken)])

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            if unknown := keywords.keys() - signature.parameters.keys():
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return declare


@contextmanager
def turn(*holders: Any) -> Iterator[None]:
    """A connection runs one query at a time, so threads take turns at the `locks` of a run or a comparison."""
    with ExitStack() as stack, system_errors():
        for lock in sorted({lock for holder in holders for lock in holder.locks()}, key=id):
            stack.enter_context(lock)
        yield


def in_turn(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(method)
    def waiting(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with turn(arguments[0]):
            return method(*arguments, **keywords)

    return waiting
