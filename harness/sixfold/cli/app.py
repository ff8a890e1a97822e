"""The command group, and what every command does on the way out."""

import logging
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from sixfold.cli.help import Commands

# Plain help, since rich's takes longer to import than the rest of start-up.
app = typer.Typer(
    cls=Commands,
    help="Grade agent transcripts with six judges, and see how far to trust each.",
    epilog="Start with `sixfold show LOGS`, then `sixfold grade LOGS --model ID`.\n"
    "`sixfold COMMAND --help` explains a command; --version gives the release.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

EXIT_CODES = {"pass": 0, "not_applicable": 0, "fail": 1, "inconclusive": 3}
"""For a command that ends in a check."""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sixfold {version('sixfold')}")
        raise typer.Exit


@app.callback()
def _own_flags(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            tell(message)
        elif message not in self._warned:
            self._warned.add(message)
            tell(f"Warning: {message}")


def show_notices() -> None:
    """Send what the library logs, such as prices before a run, to standard error."""
    logger = logging.getLogger("sixfold")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.INFO)


def tell(message: str) -> None:
    """Write to standard error, where all that is not a result goes."""
    from sixfold.reporting.terminal.wrapping import wrapped
    from sixfold.reporting.text import printable

    print(wrapped(printable(message), sys.stderr), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")


def print_json(result: object) -> None:
    from sixfold.reporting.json_text import json_pieces

    sys.stdout.writelines(json_pieces(result))
    print()
