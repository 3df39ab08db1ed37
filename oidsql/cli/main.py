"""The `oidsql` command."""

from __future__ import annotations

import gc
import importlib
import logging
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from oidsql import api
from oidsql.cli import asking, output, signals

# Each command's module, in the order of the help; the questions come between. Only the one that runs is imported.
_FIRST = dict.fromkeys(("demo", "evaluate", "import"), "evaluating")
_LAST = {
    **dict.fromkeys(("show", "plot"), "drawing"),
    **dict.fromkeys(("compare", "rank", "report", "verify", "export"), "sharing"),
    **dict.fromkeys(("tf-expand", "tf-challenge", "tf-vrd", "tf-offline"), "tensorflow"),
}
BAD_INPUT, CLOSED_PIPE = 2, 141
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
        return [*_FIRST, *asking.names(), *_LAST]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (module := (_FIRST | _LAST).get(cmd_name)) is None:
            return asking.command_named(cmd_name) if cmd_name in asking.names() else None
        members = vars(importlib.import_module(f"oidsql.cli.{module}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        logging.getLogger("oidsql").addHandler(warnings := _Warnings())
        try:
            with api.system_errors():
                try:
                    return super().invoke(ctx)
                finally:
                    output.warn(warnings.messages)
        except api.OidsqlError as error:
            click.echo("Error: " + "\n".join(map(output.printable, str(error).splitlines())), err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(signals.INTERRUPTED)
        finally:
            logging.getLogger("oidsql").removeHandler(warnings)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(api.__version__, prog_name="oidsql")
def cli() -> None:
    """Object-detection evaluation in SQL. Start with `oidsql demo`."""


def _exit_code(runs: list[object]) -> int:
    try:
        cli.main(obj=runs)
    except SystemExit as ending:
        # click exits with 1 when a pipe is closed.
        return CLOSED_PIPE if ending.code == 1 and not isinstance(ending, output.Failed) else int(ending.code or 0)
    except BrokenPipeError:
        return CLOSED_PIPE
    except OSError:  # The message itself could not be written.
        return BAD_INPUT
    except Exception:
        with suppress(OSError):
            traceback.print_exc()
        return BUG


def main() -> NoReturn:
    signals.stop_cleanly()
    gc.disable()  # A command is short, and its objects are mostly modules.
    for name in ("stdout", "stderr"):
        setattr(sys, name, getattr(sys, name) or Path(os.devnull).open("w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    runs: list[object] = []
    code = _exit_code(runs)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Taking the interpreter apart would take as long as a small query, and could change the code.
    api.remove_working_files()
    os._exit(code)
