"""The marks that git leaves in a file that it could not merge."""

import re
from pathlib import Path
from typing import NoReturn

from sixfold.core.errors import InputError

# Coding agents are told to write their edits between the same marks, with these two words.
MARKER = re.compile(r"^(?:<{7}|>{7})(?: (?!SEARCH|REPLACE).*)?\r?$", re.MULTILINE)
KEEP_BOTH = "Keep the rows of both sides, and remove the lines of <<<<<<<, ======= and >>>>>>>."
_RESOLVE = "Resolve it, and remove the lines of <<<<<<<, ======= and >>>>>>>."


def refuse_conflict(path: Path, line: int, fix: str = _RESOLVE) -> NoReturn:
    raise InputError(f"{path}:{line}: this file has a git merge conflict. {fix}") from None


def check_merged(path: Path, text: str, fix: str = _RESOLVE) -> None:
    """Refuse a file's text if it holds a conflict."""
    if found := MARKER.search(text):
        refuse_conflict(path, text.count("\n", 0, found.start()) + 1, fix)
