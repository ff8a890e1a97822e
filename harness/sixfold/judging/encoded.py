"""Files that a log holds as base64 text. A judge can read nothing in one, and would pay for it."""

import re
from base64 import b64decode

_SHORTEST = 2000
# Lines of base64, as JSON may have escaped their ends and slashes.
_RUN = re.compile(r"(?:[A-Za-z0-9+/\\]{60,}+(?:\r?\n)?)++={0,2}")
_ESCAPES = re.compile(r"\\+[nr]|[\\\s=]")
_KINDS = {
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "image",
    (b"ID3", b"OggS", b"fLaC"): "audio",
    (b"%PDF",): "file",
}
_RIFF_KINDS = {b"WEBP": "image", b"WAVE": "audio"}
_ALPHABETS = [re.compile(letters) for letters in ("[G-Z]", "[g-z]", "[0-9]", "[+/]")]


def with_files_unseen(text: str) -> str:
    """The text, with the mark of an unseen part in place of each encoded file."""
    if len(text) < _SHORTEST:
        return text
    # Searching all text would slow every run, and a file leaves a long stretch with no space.
    step = _SHORTEST // 2
    if all(text.find(" ", at, at + step) >= 0 for at in range(0, len(text) - step + 1, step)):
        return text
    return _RUN.sub(_marked, text)


def _marked(run: re.Match[str]) -> str:
    kind = _kind_of(run[0]) if len(run[0]) >= _SHORTEST else None
    return f'<unseen kind="{kind}"/>' if kind else run[0]


def _kind_of(run: str) -> str | None:
    """`None` for what a judge may yet read: encoded text, hexadecimal, a gene, a long number."""
    start = _ESCAPES.sub("", run[:_SHORTEST])
    content = b64decode(start[: len(start) // 4 * 4])
    for signatures, kind in _KINDS.items():
        if content.startswith(signatures):
            return kind
    if content.startswith(b"RIFF"):
        return _RIFF_KINDS.get(content[8:12], "file")
    is_text = "\ufffd" not in content.decode(errors="replace")[:-1]
    return None if is_text or not all(one.search(start) for one in _ALPHABETS) else "file"
