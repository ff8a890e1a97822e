"""Making users' and judges' text safe to show, wherever it goes."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# Spreadsheets skip leading space, and some take the full-width signs for the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*+(?!-[0-9]+(?:\.[0-9]+)?\Z)[-=+@\uff0d\uff1d\uff0b\uff20]")


def printable(text: str) -> str:
    """The text, with each control character spelled out, so that no terminal escape acts."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 160) -> str:
    """The start of the text on one line, so that it cannot pose as a line of our own."""
    line = " ".join(text.split(maxsplit=limit)[:limit])
    return line if len(line) <= limit else f"{line[: limit - 1]}\N{HORIZONTAL ELLIPSIS}"


def spreadsheet_cell(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def in_series(names: list[str], last: str = "and") -> str:
    """Such as `outcome, rules and cost`."""
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)
