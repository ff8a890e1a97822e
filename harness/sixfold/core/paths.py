"""File names as text."""

import os


def path_text(name: str | os.PathLike[str]) -> str:
    """The name in a form that can be stored, since a file's name need not be UTF-8."""
    return os.fsencode(name).decode(errors="replace")
