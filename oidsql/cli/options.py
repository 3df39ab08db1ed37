"""Options and behaviour that several commands share."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any, TypeVar

import click

from oidsql import api

Command = TypeVar("Command", bound=Callable[..., Any])
Held = TypeVar("Held", bound="api.Run | api.Runs")
Decorator = Callable[[Any], Any]

OUTPUTS = ("out", "report", "metrics_csv", "metrics")


class CarefulCommand(click.Command):
    """A command that never writes over one of its inputs, and never drops the first of two values."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple and not getattr(option, "is_flag", False):
                advice = "Join the conditions with `and`." if option.name == "where" else "It takes one value."
                raise click.UsageError(f"{option.opts[0]} is given twice. {advice}", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if outputs := [ctx.params[name] for name in OUTPUTS if ctx.params.get(name)]:
            api.check_outputs(outputs, [value for name, value in ctx.params.items() if name not in OUTPUTS])
        return super().invoke(ctx)


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(name, cls=CarefulCommand, **settings)


def held(run: Held) -> AbstractContextManager[Held]:
    """Freeing a run's memory takes a twentieth of a small command, so `main` keeps its runs until the process ends."""
    if (kept := click.get_current_context().obj) is None:
        return closing(run)
    kept.append(run)
    return nullcontext(run)


def typed(given: dict[str, Any]) -> dict[str, Any]:
    """Those that were on the command line. The defaults of the others are the API's."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in given.items() if source(name) is click.core.ParameterSource.COMMANDLINE}


def refuse(reason: str, *names: str) -> None:
    """Stop if any of these options was given, since it would have no effect."""
    for option in click.get_current_context().command.params:
        if option.name in typed(dict.fromkeys(names)):
            raise click.UsageError(f"{option.opts[0]} has no effect {reason}. Leave it out.")


def together(decorators: Iterable[Decorator]) -> Callable[[Command], Command]:
    listed = list(decorators)

    def apply(command: Command) -> Command:
        for decorator in reversed(listed):
            command = decorator(command)
        return command

    return apply


def of_field(name: str, option: "api.Option", default: object) -> Decorator:
    flag, about = api.flag(name), option.help
    if option.type is bool:  # One that defaults to None can also undo a stored choice.
        return click.option(
            flag if default is False else f"{flag}/--no-{flag[2:]}", is_flag=True, default=default, help=about
        )
    return click.option(
        flag,
        type=click.Choice(option.choices) if option.choices else option.type,
        metavar=option.metavar,
        multiple=option.is_repeatable,
        help=f"{about}  [default: {default}]" if default else about,
    )


def of(group: "type[api.Options]", *only: str) -> Callable[[Command], Command]:
    """The options of a group's fields: all of them, or some."""
    fields = group.declared().items()
    return together(
        of_field(name, option, default) for name, (option, default) in fields if option and (name in only or not only)
    )


output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    help="How to print the result.  [default: table]",
)
rows_output = together(
    [
        output_format,
        click.option("--out", metavar="FILE", help="Write the rows to a .csv, .json or .parquet file instead."),
    ]
)
late_images = together(
    [
        click.option("--images", metavar="FILE", help="A table of image attributes to join to the run."),
        of(api.Inputs, "encoding"),
    ]
)
