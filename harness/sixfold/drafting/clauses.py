"""A policy cut into clauses by its layout. System prompts are only loosely Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sixfold.core.transcript import Transcript


def cue(pattern: str) -> re.Pattern[str]:
    """Words in any case, with any space or line break between them."""
    return re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE)


DIRECTIVE = cue(
    r"\b(?:must|shall|should|never|always|only|cannot|can|may|avoid|ensure|make sure|be sure"
    r"|do not|no more|at (?:most|least)|(?:have|has|needs?|are|is) (?:not )?to|require[sd]?"
    r"|forbidden|prohibited|(?:dis)?allowed|permitted|mandatory|confidential)\b|n['\u2019]t\b"
)
"""English words that tell someone what to do."""
LABEL = re.compile(r"\**([^\W\d]\w*(?: \w+){0,3})\**:")
"""What a clause may open with, as in `Payment:`."""

_BULLET = re.compile(r"(?:[-*+\u2022\u25e6\u2013]|\(?(?:\d{1,3}|[a-z])[.)]|\d+(?:\.\d+)+\.?)\s+")
_HEADING = re.compile(r"(#{1,6})\s+(.+)|<([A-Za-z][\w -]*)>|(?:\*\*|__)([^*_.!]+)(?:\*\*|__):?")
_NO_WORDS = re.compile(r"</[\w -]+>|[\W_]*")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)"
    r"[.!?][\"')\u201d]?(?=\s+[^\sa-z])|[\u3002\uff01\uff1f]"
)
_LEANS_BACK = cue(
    r"(?:otherwise|this|that|these|those|it|they|then|but|however|except|unless|instead|so"
    r"|if (?:so|not)|in (?:that|this|particular)|for example)\b"
)
_NAMES_A_LIST = cue(r"\b(?:rules|guidelines|instructions|polic(?:y|ies))\b")
_CONDITION = cue(r"\b(?:if|when|unless|except|before|after|not|no)\b")
_TITLE_WORDS = 4
_LONGEST_TITLE = 200
_SHORTEST_WRAPPED_LINE = 50
_UNDER_ANY_HEADING = 7
_DEEPEST_INDENT = 80


class Clause(NamedTuple):
    """A passage of a policy, exactly as written."""

    text: str
    start: int
    section: tuple[str, ...] = ()
    """The headings above it, outermost first."""

    def sentences(self) -> Iterator["Clause"]:
        ends = [match.end() for match in _SENTENCE_END.finditer(self.text)]
        for start, end in zip([0, *ends], [*ends, len(self.text)], strict=True):
            if text := self.text[start:end].strip():
                yield Clause(text, self.start + self.text.index(text, start), self.section)


@dataclass
class _LayoutBlock:
    """A heading, a paragraph or a list item, with the items that hang from it."""

    start: int
    end: int
    indent: int
    is_item: bool = False
    level: int = 0
    """Of a heading."""
    children: list["_LayoutBlock"] = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.children[-1].last if self.children else self.end


def instructions(transcript: Transcript) -> str:
    """Its policy and its system messages."""
    system = (s.text for s in transcript.steps if s.role == "system" and s.subagent is None)
    return "\n\n".join(filter(None, dict.fromkeys([transcript.policy, *system]))).strip()


def split_clauses(policy: str) -> list[Clause]:
    """Each list item with what is nested in it, and each sentence of a paragraph.

    A sentence that leans on the one before stays with it. Only headings are left out.
    """
    clauses: list[Clause] = []
    headings: dict[int, str] = {}
    blocks = _blocks(policy)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.level:
            title = policy[block.start : block.end]
            headings = {n: text for n, text in headings.items() if n < block.level}
            is_empty = following is None or 0 < following.level <= block.level
            if is_empty or DIRECTIVE.search(title):
                clauses.append(Clause(title, block.start, tuple(headings.values())))
            headings[block.level] = title
        else:
            clauses += _clauses_of(block, policy, tuple(headings.values()))
    return clauses


def _clauses_of(block: _LayoutBlock, policy: str, section: tuple[str, ...]) -> Iterator[Clause]:
    own = Clause(policy[block.start : block.end], block.start, section)
    parts = [own] if block.is_item else _statements(own, policy)
    *before, lead = parts
    yield from before
    if block.children and _is_title(lead.text):
        for child in block.children:
            yield from _clauses_of(child, policy, (*section, lead.text.strip("*_: ")))
    else:
        yield lead._replace(text=policy[lead.start : block.last])


def _statements(paragraph: Clause, policy: str) -> list[Clause]:
    found: list[Clause] = []
    for sentence in paragraph.sentences():
        if found and _LEANS_BACK.match(sentence.text):
            end = sentence.start + len(sentence.text)
            found[-1] = found[-1]._replace(text=policy[found[-1].start : end])
        else:
            found.append(sentence)
    return found


def _is_title(lead: str) -> bool:
    """Whether a list's opening only names it, so that each item stands alone."""
    if len(lead) > _LONGEST_TITLE or _CONDITION.search(lead) or re.search(r"[.!?\n]", lead):
        return False
    is_short = len(lead.split()) <= _TITLE_WORDS and not DIRECTIVE.search(lead)
    return is_short or _NAMES_A_LIST.search(lead) is not None


def _blocks(policy: str) -> list[_LayoutBlock]:
    top: list[_LayoutBlock] = []
    open_blocks: list[_LayoutBlock] = []
    previous, previous_end = "", 0
    for match in re.finditer(r"^([^\S\n]*)(\S(?:.*\S)?)", policy, re.MULTILINE):
        indent, line = len(match[1].expandtabs(4)), match[2]
        if _NO_WORDS.fullmatch(line):
            continue
        start, end = match.span(2)
        is_adjacent = policy.count("\n", previous_end, start) == 1
        if len(line) <= _LONGEST_TITLE and (heading := _HEADING.fullmatch(line)):
            level = len(heading[1]) if heading[1] else _UNDER_ANY_HEADING
            left, right = heading.span(heading.lastindex or 0)
            top.append(_LayoutBlock(start + left, start + right, indent, level=level))
            open_blocks = []
        elif bullet := _BULLET.match(line):
            while open_blocks and not _holds(open_blocks[-1], indent, policy):
                open_blocks.pop()
            item = _LayoutBlock(start + bullet.end(), end, indent, is_item=True)
            (open_blocks[-1].children if open_blocks else top).append(item)
            open_blocks.append(item)
        elif open_blocks and _continues(open_blocks[-1], previous, line, indent, is_adjacent):
            open_blocks[-1].end = end
        else:
            open_blocks = [_LayoutBlock(start, end, indent)]
            top += open_blocks
        previous, previous_end = line, end
    return top


def _holds(parent: _LayoutBlock, indent: int, policy: str) -> bool:
    if parent.is_item:
        return parent.indent < indent <= _DEEPEST_INDENT
    return policy[parent.start : parent.end].rstrip("*_").endswith((":", "\uff1a"))


def _continues(
    block: _LayoutBlock, previous: str, line: str, indent: int, is_adjacent: bool
) -> bool:
    """Whether a line goes on with the block, as wrapped text does, or starts another."""
    if block.is_item and indent > block.indent:
        return True
    is_cut = line[0].islower() or previous.endswith((",", ":")) or _LEANS_BACK.match(line)
    return is_adjacent and bool(is_cut or len(previous) >= _SHORTEST_WRAPPED_LINE)
