"""Breaking a paragraph between words, which a terminal would break inside them."""

import re
import shutil
from typing import TextIO

# A count stays with the name before it.
_WORD = re.compile(r" *(?:`[^`]*`|[^ ]| (?=[\d,]+(?:[,.;]| and )))+")
_MARGIN = re.compile(r" *(?:- )?")


def wrapped(text: str, stream: TextIO) -> str:
    """The paragraph, as wide as the terminal. A command in backticks stays whole, to be copied.

    Text of several lines, such as a prompt or a diff, is left as it is, and so is all piped text.
    """
    line, width = text.strip("\n"), shutil.get_terminal_size().columns
    if not stream.isatty() or len(line) <= width or "\n" in line:
        return text
    margin = " " * len(_MARGIN.findall(line)[0])
    first, *words = _WORD.findall(line) or [line]
    lines = [first]
    for word in words:
        if len(lines[-1]) + len(word) > width >= len(margin + word):
            lines.append(margin + word.lstrip())
        else:
            lines[-1] += word
    return text.replace(line, "\n".join(lines))
