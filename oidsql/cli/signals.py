"""Ends the command at once on Ctrl-C or SIGTERM. It is imported before anything slow."""

import os
import signal

from oidsql import api

INTERRUPTED = 130
_SHOW_CURSOR = b"\x1b[?25h\n"


def _stop(*_: object) -> None:
    """An exception could surface anywhere: in an import, a finaliser or DuckDB. Folders are safe against a kill."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        api.remove_working_files()
        os.write(2, _SHOW_CURSOR * os.isatty(2) + b"Interrupted.\n")  # A progress bar hides the cursor.
    finally:
        os._exit(INTERRUPTED)


def stop_cleanly() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # As for a job that a script put in the background.
            signal.signal(number, _stop)
