"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from oidsql.cli.output import FILE_FORMATS
from oidsql.rules import RESAMPLES

Command = TypeVar("Command", bound=Callable[..., Any])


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
            from oidsql.folder.commit import check_outputs

            check_outputs(outputs, [value for name, value in ctx.params.items() if name not in OUTPUTS])
        if ctx.params.get("show_sql"):
            refuse("with --show-sql", "output_format", "min_ap", *["out"] * (ctx.command.name != "evaluate"))
        if "output_format" in ctx.params and ctx.command.name not in ("evaluate", "import") and ctx.params.get("out"):
            suffix = Path(ctx.params["out"]).suffix[1:].lower()
            if suffix in FILE_FORMATS and suffix != ctx.params["output_format"]:
                refuse(f"with an --out that ends in .{suffix}", "output_format")
        return super().invoke(ctx)


def refuse(reason: str, *names: str) -> None:
    """Stop if any of these options was given, since it would have no effect."""
    ctx = click.get_current_context()
    for option in ctx.command.params:
        if option.name in names and ctx.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} has no effect {reason}. Leave it out.")


def command(name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(name, cls=CarefulCommand)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


inputs = _together(
    click.argument("ground_truth"),
    click.argument("predictions", nargs=-1),
    click.option("--labels", metavar="FILE", help="Verified image labels."),
    click.option("--hierarchy", metavar="FILE", help="The class hierarchy, as JSON."),
    click.option("--no-hierarchy", is_flag=True, help="The classes have no hierarchy."),
    click.option(
        "--classes", metavar="FILE", help="The classes to report: a CSV of ids and names, a list or a label map."
    ),
    click.option("--images", metavar="FILE", help="A table keyed by image id: sizes and any attributes."),
    click.option("--image-list", metavar="FILE", help="Use only these images, one id a line."),
    click.option("--masks", metavar="FILE", help="Open Images masks: the challenge's CSV, or the index of PNG files."),
    click.option("--mask-folder", metavar="DIR", help="Where the PNG masks are, if not beside their index."),
    click.option("--relationships", metavar="FILE", help="The label map of the relationships."),
)
_encoding = click.option(
    "--encoding", metavar="[FILE=]NAME", multiple=True, help="The encoding of text that is not UTF-8."
)

fixes = _together(
    click.option("--columns", metavar="OURS=YOURS,...", help="Which column is which, as in ImageID=frame,Score=p."),
    click.option(
        "--box-format", metavar="FORMAT", help="What the predictions' four values are: xyxy, xywh, cxcywh, yxyx, ..."
    ),
    click.option("--truth-box-format", metavar="FORMAT", help="The same for the ground truth."),
    click.option("--units", type=click.Choice(["pixels", "fractions"]), help="The units of the predicted boxes."),
    click.option(
        "--class-map", metavar="FILE|RULE", help="From predicted to true labels: a file, names, +1, -1, coco80, ..."
    ),
    click.option(
        "--image-ids", type=click.Choice(["stem", "number"]), help="Match ids without extensions, or as numbers."
    ),
    _encoding,
    click.option(
        "--expanded", type=click.Choice(["boxes", "labels"]), multiple=True, help="That file is expanded already."
    ),
    click.option("--expand-predictions", is_flag=True, help="Copy each detection to the ancestors of its class."),
)
resources = _together(
    click.option("--memory-limit", metavar="SIZE", help="Such as 3GB. By default, half of the machine's memory."),
    click.option("--threads", type=int, help="By default, one for each core."),
    click.option("--temp-dir", metavar="DIR", help="Where working files go."),
)
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="How to print the result.",
)
rows_output = _together(
    output_format,
    click.option("--out", metavar="FILE", help="Write the rows to a .csv, .json or .parquet file instead."),
)
question = _together(
    click.argument("run"),
    rows_output,
    click.option("--show-sql", is_flag=True, help="Print the query, for `oidsql sql`, instead of its result."),
    resources,
)
late_images = _together(
    click.option("--images", metavar="FILE", help="A table of image attributes to join to the run."),
    _encoding,
)
slicing = _together(
    click.option("--where", metavar="SQL", help="Keep the boxes for which this holds."),
    click.option("--by", metavar="SQL", multiple=True, help="Group by this expression. Repeatable."),
    click.option("--per-class", is_flag=True, help="Give each class its own row."),
    click.option("--figure", metavar="NAME", help="Another of the protocol's figures, such as AP50."),
    click.option("--resamples", type=int, help=f"How often the images are resampled; by default {RESAMPLES} times."),
    click.option("--seed", type=int, help="The seed of the resampling."),
    late_images,
)
