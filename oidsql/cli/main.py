"""The `oidsql` command."""

from __future__ import annotations

import gc
import importlib
import logging
import os
import sys
import traceback
from typing import NoReturn

import click

from oidsql.cli import signals
from oidsql.errors import OidsqlError, system_errors
from oidsql.version import __version__

# Each command's module, in the order of the help. Only the one that runs is imported.
COMMANDS = {
    "demo": "evaluating",
    "evaluate": "evaluating",
    "import": "evaluating",
    **dict.fromkeys(("sql", "slice", "explain", "errors", "thresholds", "calibration", "stats"), "asking"),
    **dict.fromkeys(("compare", "report", "verify", "export"), "sharing"),
    **dict.fromkeys(("tf-expand", "tf-challenge", "tf-vrd", "tf-offline"), "tensorflow"),
}


# Python's own code for an uncaught error is 1, which would read as a failed gate.
BUG = 70


class _Warnings(logging.Handler):
    """Keeps warnings, to print them after the results."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self.messages[record.getMessage()] = None


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(importlib.import_module(f"oidsql.cli.{COMMANDS[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        from oidsql.cli.output import printable, warn

        logging.getLogger("oidsql").addHandler(warnings := _Warnings())
        try:
            with system_errors():
                try:
                    return super().invoke(ctx)
                finally:
                    warn(warnings.messages)
        except OidsqlError as error:
            click.echo("Error: " + "\n".join(map(printable, str(error).splitlines())), err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains as it exits.
            ctx.exit(141)
        finally:
            logging.getLogger("oidsql").removeHandler(warnings)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="oidsql")
def cli() -> None:
    """Object-detection evaluation in SQL. Start with `oidsql demo`."""


def main() -> NoReturn:
    signals.stop_cleanly()
    gc.disable()  # A command is short, and its objects are mostly modules.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli()
    except Exception:
        traceback.print_exc()
        raise SystemExit(BUG) from None
    raise SystemExit
