"""The `sixfold` command. Each module here imports the library only inside its commands."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from sixfold.cli.app import app, print_json, show_notices, tell
from sixfold.cli.options import with_ray_address
from sixfold.core.errors import IncompleteError, SixfoldError

# In the order of the help, which is that of a first use. `failures` has `diff`; `runs`, `delete`.
_MODULES = (
    *("init", "show", "draft", "grade", "report", "failures", "verify", "gate", "compare"),
    *("label", "calibrate", "bias", "status", "recheck", "agree", "audit", "preflight", "runs"),
)
_NAMES = [importlib.import_module(f"{__name__}.{name}").__name__ for name in _MODULES]
app.registered_commands.sort(key=lambda command: _NAMES.index(command.callback.__module__))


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
        tell(f"Error: {error}")
        if isinstance(error, IncompleteError) and "--json" in arguments:
            print_json({"complete": False, "stop_reason": str(error)})
        sys.exit(error.exit_code)
