"""Thinking that a model wrote into its text, between tags, as many open models do."""

import re

_CLOSING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_TAG = "|".join(map(re.escape, _CLOSING))
_OPENING = re.compile(rf"[\s\ufeff]*+({_TAG})", re.IGNORECASE | re.ASCII)
# A tag within a line or a code fence is being talked about, and opens nothing.
_LINE = re.compile(rf"^[ \t]*+(?:(```|~~~)|(?={_TAG}))", re.IGNORECASE | re.ASCII | re.MULTILINE)
_CLOSED_BY = {
    opening.lower(): re.compile(rf"{re.escape(closing)}\s*+", re.IGNORECASE | re.ASCII)
    for opening, closing in _CLOSING.items()
}
_ONLY_CLOSED = re.compile(r"(?<![ `'\"])</think>(?![`'\"])\s*+|(?<=[.?!] )</think>\s*+")


def may_hold_thinking(text: str) -> bool:
    """A quick test that nearly all messages fail."""
    return "<" in text or "THINK]" in text or "◁" in text


def opens_with_thinking(text: str) -> bool:
    return _OPENING.match(text) is not None


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and what was said. Text with no thinking comes back as it is.

    A block that is never closed runs to the end: the model was cut off before it answered.
    """
    thoughts, said, done = [], [], 0
    if closed := _opened_by_the_template(text):
        thoughts.append(text[: closed.start()])
        done = closed.end()
    position, in_fence = done, False
    while True:
        if not in_fence and (opening := _OPENING.match(text, position)):
            said.append(text[done:position])
            closing = _CLOSED_BY[opening[1].lower()].search(text, opening.end())
            thoughts.append(text[opening.end() : closing.start() if closing else None])
            position = done = closing.end() if closing else len(text)
        elif line := _LINE.search(text, position):
            in_fence ^= bool(line[1])
            position = line.end() if line[1] or not in_fence else line.end() + 1
        else:
            break
    if not thoughts:
        return "", text
    thinking = "\n".join(filter(None, map(str.strip, thoughts)))
    return thinking, "".join([*said, text[done:]]).strip()


def _opened_by_the_template(text: str) -> re.Match[str] | None:
    """Some chat templates put `<think>` in the prompt, so that a reply holds only the closing."""
    closed = _ONLY_CLOSED.search(text) if "</think>" in text else None
    if closed is None:
        return None
    before = text[: closed.start()]
    is_quoted = before.count("```") % 2 or before.lstrip().startswith(("{", "["))
    return None if is_quoted or "<think>" in before.lower() else closed
