"""The `sixfold` command. Each module here imports the library only inside its commands."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import typer

from sixfold.cli.app import app, print_json, show_notices, tell
from sixfold.cli.help import COMMANDS, Command
from sixfold.cli.options import with_ray_address
from sixfold.core.errors import IncompleteError, SixfoldError
from sixfold.core.paths import path_text

_DECLARED_WITH = {"diff": "failures", "delete": "runs"}
for _names in COMMANDS.values():
    for _name in _names:
        importlib.import_module(f"{__name__}.{_DECLARED_WITH.get(_name, _name)}")
for _command in app.registered_commands:
    _command.cls = Command

_BUG, _CLOSED_PIPE = 5, 141  # The second is what a shell reports for SIGPIPE.


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, turning each expected failure into its message and exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    show_notices()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a user's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Transcripts and ratings form no cycles, and the default spends a fifth of a run seeking them.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Or Python searches every module for them on its way out.
    try:
        app(with_ray_address(arguments), prog_name="sixfold")
    except SixfoldError as error:
        if isinstance(error, IncompleteError) and "--json" in arguments:
            with suppress(OSError, UnicodeError):
                print_json({"complete": False, "stop_reason": str(error)})
        _last_words(f"Error: {error}", error.exit_code)
    except SystemExit as ending:
        # Only a failed check may exit 1, but typer and rich use it for what cuts a command short.
        cause = ending.__context__
        if ending.code in (0, None) or isinstance(cause, typer.Exit):
            raise
        sys.exit(_CLOSED_PIPE if isinstance(cause, BrokenPipeError) else SixfoldError.exit_code)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _last_words(f"Error: {place}{error.strerror or error}.", IncompleteError.exit_code)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        import traceback

        odd = [argument for argument in arguments if path_text(argument) != argument]
        if odd and isinstance(error, UnicodeEncodeError):
            problem = (
                f"Error: {path_text(odd[0])} is not UTF-8, and so cannot be stored. Rename it."
            )
            _last_words(problem, SixfoldError.exit_code)
        bug = "Error: this is a bug in sixfold, and no check has failed. Please report it."
        _last_words(f"{traceback.format_exc()}{bug}", _BUG)


def _last_words(message: str, code: int) -> NoReturn:
    with suppress(Exception):  # The fault may be that nothing can be written.
        tell(message)
    sys.exit(code)
