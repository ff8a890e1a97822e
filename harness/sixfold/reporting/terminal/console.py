"""Printing that keeps users' text as text: it is never markup, and no escape gets through."""

import os
import sys
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sixfold.reporting.terminal.wrapping import wrapped
from sixfold.reporting.text import printable

_STYLES = {
    "certified": "green",
    "pass": "green",
    "unproven": "yellow",
    "undecided": "yellow",
    "inconclusive": "yellow",
    "stale": "red",
    "refused": "red",
    "fail": "red",
    "not_applicable": "dim",
}
_PIPED_WIDTH = 160
_GAP = 2
_NARROWEST_TEXT = 16


def say(text: str = "", style: str = "") -> None:
    """Print a paragraph of results."""
    _console().print(Text(wrapped(printable(text), sys.stdout), style), soft_wrap=True)


def say_next(step: str) -> None:
    """The one thing to do next, if there is one."""
    if step:
        say(f"Next: {step}")


def first_few(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 7 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def nearby(path: str) -> str:
    """A path as the user would type it from here."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def badge(word: str) -> Text:
    """A status, result or standing, in its colour."""
    return Text(word.replace("_", " "), _STYLES.get(word, ""))


class Grid:
    """A table, without the columns that no row fills.

    A header that starts with `>` aligns its column to the right. One that starts with `?` is left
    out, the first one first, if the table would be wider than the terminal.
    """

    def __init__(self, *headers: str) -> None:
        self._headers = headers
        self._rows: list[tuple[list[Text], str]] = []

    def add(self, *cells: object, style: str = "") -> None:
        filled = [_cell(cell) for cell, _ in zip_longest(cells, self._headers, fillvalue="")]
        self._rows.append((filled, style))

    def print(self) -> None:
        console = _console()
        titles = [Text(printable(header.lstrip("?>"))) for header in self._headers]
        widths = {
            place: max(_width(title), *(_width(cells[place]) for cells, _ in self._rows))
            for place, title in enumerate(titles)
            if any(cells[place] for cells, _ in self._rows)
        }
        excess = sum(widths.values()) + _GAP * (len(widths) - 1) - console.width
        for place in list(widths):
            if excess > 0 and self._headers[place].startswith("?"):
                excess -= widths.pop(place) + _GAP
        # Where it can, the widest column wraps alone, so that figures and ids stay whole.
        widest = max(reversed(widths), key=widths.__getitem__, default=0)
        is_alone = widths.get(widest, 0) - excess >= _NARROWEST_TEXT
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for place in widths:
            table.add_column(
                titles[place],
                justify="right" if ">" in self._headers[place][:2] else "left",
                overflow="fold",
                no_wrap=is_alone and place != widest,
            )
        for cells, style in self._rows:
            table.add_row(*(cells[place] for place in widths), style=style)
        console.print(table)


def _width(cell: Text) -> int:
    return max(map(cell_len, cell.plain.split("\n")))


def _cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    return Text(f"{value:,}" if isinstance(value, int) else printable(str(value)))


def _console() -> Console:
    # Made anew each time, since callers and tests may replace standard output.
    return Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
