"""A round as a workbook, for raters who will not run a tool, and their answers read back."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace
from rich.cells import cell_len

from sixfold.core.errors import InputError
from sixfold.core.transcript import Transcript
from sixfold.judging.rubric import Rubric
from sixfold.labeling.guideline import guideline, particulars
from sixfold.labeling.label_file import ANSWERS, LabelFile
from sixfold.labeling.reading import RaterMark, check_rules
from sixfold.labeling.rounds import stored_rounds
from sixfold.labeling.session import Answer, Assignment, LabelSession
from sixfold.readers.labels import cell_text, parse_label
from sixfold.readers.tables import column_key, read_rows
from sixfold.reporting.html.transcript import transcript_data
from sixfold.reporting.labelling import LabelProgress
from sixfold.reporting.text import printable
from sixfold.workspace.files import write_whole
from sixfold.workspace.workspace import Workspace

# A cell holds 32,767 characters, but a row shows only about 27 lines. Longer text takes more rows.
_LINES_A_ROW, _POINTS_A_LINE = 24, 15
_PART_WIDTH, _TEXT_WIDTH = 26, 100
_NUMBERS = {"1": "pass", "0": "fail"}
_HEADERS = ("key", "part", "text")
_FINE, _BROKEN = "fine unless marked", "broken rules"
_INSTRUCTIONS = (
    "Read each transcript on the Label sheet. In the yellow row below it, choose yes under "
    f"'{_FINE}'. If something is wrong, also choose fail under that question, or unclear if this "
    "guideline does not settle it. Without the yes, an empty cell is no answer. Leave the keys as "
    "they are."
)
_REPEATED = ("Policy", "Rules", "Tools offered", "1. system")
_log = logging.getLogger(__name__)


def export_sheet(
    workspace: Workspace, session: LabelSession, keys: Sequence[str], path: Path
) -> None:
    """Write these items with no verdict, author or id: a row a step, then a row to answer in."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook(write_only=True)
    guide, sheet = workbook.create_sheet("Guideline"), workbook.create_sheet("Label")
    wrapped = {"alignment": Alignment(wrap_text=True, vertical="top")}
    bold, yellow = (
        {"font": Font("Calibri", 11, bold=True)},
        {"fill": PatternFill("solid", "FFF3C4")},
    )
    written: Counter[str] = Counter()

    def add(to: Any, texts: Sequence[str], **style: Any) -> None:
        cells = [WriteOnlyCell(to, printable(text) or None) for text in texts]
        for cell in cells:
            cell.data_type = "s" if cell.value else "n"  # Or a leading `=` would make a formula.
            for name, value in (wrapped | style).items():
                setattr(cell, name, value)
        written[to.title] += 1
        # Not every program fits a row to its text on opening.
        part, text = texts[:2] if to is guide else texts[1:3]
        lines = max(len(_lines(part, _PART_WIDTH)), len(_lines(text, _TEXT_WIDTH)), 1)
        to.row_dimensions[written[to.title]].height = _POINTS_A_LINE * lines + 4
        to.append(cells)

    dimensions = [name for name in session.round.dimensions if name in workspace.rubrics]
    prose = [_PART_WIDTH + 2, _TEXT_WIDTH + 5]
    for own, widths in (
        (guide, prose),
        (sheet, [16, *prose, *[11] * (1 + len(dimensions)), 40, 24]),
    ):
        for number, width in enumerate(widths, 1):
            own.column_dimensions[get_column_letter(number)].width = width
    add(guide, ["How to answer", _INSTRUCTIONS])
    for name in dimensions:
        add(guide, [name, ""], **bold, **yellow)
        for heading, lines in guideline(workspace.rubrics[name]).items():
            for row in _rows(heading, "\n".join(lines)):
                add(guide, row)

    choices = DataValidation("list", f'"{",".join(ANSWERS)}"', showErrorMessage=True)
    yes = DataValidation("list", '"yes"', showErrorMessage=True)
    sheet.freeze_panes = "A2"
    has_rules = bool(_of_rules(workspace, dimensions)) and any(
        session.assignments[key].transcript().rules for key in keys
    )
    last = ["note", _BROKEN] if has_rules else ["note"]
    add(sheet, [*_HEADERS, _FINE, *dimensions, *last], **bold)
    first_seen: dict[tuple[str, str], int] = {}
    for number, key in enumerate(keys, 1):
        assignment = session.assignments[key]
        rubrics = {name: workspace.rubrics[name] for name in assignment.dimensions}
        for heading, text in _parts(assignment.transcript(), rubrics):
            is_standing = heading in _REPEATED and len(text) > _TEXT_WIDTH
            first = first_seen.setdefault((heading, text), number) if is_standing else number
            for row in _rows(heading, text if first == number else f"As in transcript {first}."):
                add(sheet, ["", *row])
        cells = ["" if name in assignment.dimensions else "n/a" for name in dimensions]
        title = f"Your answers on transcript {number} of {len(keys)}"
        add(sheet, [key, "", title, "", *cells, *[""] * len(last)], **bold, **yellow)
        line = written[sheet.title]
        yes.add(f"D{line}")
        choices.add(f"E{line}:{get_column_letter(len(_HEADERS) + 1 + len(dimensions))}{line}")
    sheet.data_validations.append(choices)
    sheet.data_validations.append(yes)
    content = io.BytesIO()
    workbook.save(content)
    write_whole(path, content.getvalue())


def import_sheet(
    workspace: Workspace, label_file: LabelFile, path: Path, rater: str, *, dry_run: bool
) -> LabelProgress:
    """Add nothing unless the whole sheet is sound, and nothing that is there already."""
    rows = _read_sheet(path, list(workspace.rubrics))
    keys = {row.key for row in rows}
    drawn = next((one for one in stored_rounds(workspace) if not keys.isdisjoint(one.keys)), None)
    if drawn is None:
        raise InputError(
            f"{path}: no sample here has these keys. Import it in the workspace that exported "
            "it, while that run is stored."
        )
    session = LabelSession.of_round(workspace, label_file, drawn)
    said: dict[tuple[str, str], RaterMark] = {}
    for row in rows:
        try:
            if row.key not in drawn.keys:
                raise InputError(f"the key {row.key[:60]!r} was changed; restore it.")
            for name, mark in _marks(workspace, row, session.assignments.get(row.key)).items():
                if said.setdefault((row.key, name), mark).label != mark.label:
                    raise InputError("an earlier row answers this key otherwise; keep one.")
        except InputError as error:
            raise InputError(f"{path}:{row.line}: {error}") from None
    given, news = session.given(), []
    for (key, dimension), mark in said.items():
        if key not in session.assignments or dimension not in session.assignments[key].dimensions:
            _log.warning("Left out %s of %s: it does not apply, or was deleted.", dimension, key)
        elif mark.differs_from(given[key].get(rater, {}).get(dimension)):
            news.append(Answer(key, dimension, mark))
    if news and not dry_run:
        session.record(rater, news)
    return replace(session.summary(), imported=len(news))


class _AnsweredRow(NamedTuple):
    """A yellow row that has an answer."""

    line: int
    key: str
    labels: dict[str, str]
    is_rest_fine: bool
    rules: tuple[str, ...]
    note: str


def _marks(
    workspace: Workspace, row: _AnsweredRow, assignment: Assignment | None
) -> dict[str, RaterMark]:
    asked = assignment.dimensions if assignment else ()
    of_rules = _of_rules(workspace, asked) if row.rules else None
    if row.rules and assignment and not of_rules:
        raise InputError(f"no rule is asked of this transcript; empty '{_BROKEN}'.")
    marked = ({of_rules: "fail"} if of_rules else {}) | row.labels
    labels = dict.fromkeys(asked if row.is_rest_fine else (), "pass") | marked
    noted = marked or labels  # The row has one note, which is about the cells that were filled.
    marks = {
        name: RaterMark(label, row.note if name in noted else "") for name, label in labels.items()
    }
    if assignment and of_rules:
        marks[of_rules] = replace(marks[of_rules], rules=row.rules)
        check_rules(marks[of_rules], assignment.transcript())
    return marks


def _of_rules(workspace: Workspace, dimensions: Sequence[str]) -> str | None:
    return next((name for name in dimensions if "rules" in workspace.rubrics[name].sees), None)


def _read_sheet(path: Path, dimensions: Sequence[str]) -> list[_AnsweredRow]:
    """The answers in a returned workbook, or in its Label sheet saved as CSV."""
    names = {column_key(name): name for name in dimensions}
    rows = []
    for line, row in read_rows(path, {*_HEADERS, *names, "note"}):
        cells = {column_key(header): cell_text(cell) for header, cell in row.items()}
        labels = {}
        for column, dimension in names.items():
            if label := _label(cells.get(column, "")):
                if label not in ANSWERS:
                    raise InputError(
                        f"{path}:{line}: {dimension} is {cells[column][:60]!r}; "
                        "write pass, fail or unclear, or leave it empty."
                    )
                labels[dimension] = label
        if (fine := _label(cells.get(column_key(_FINE), ""))) not in ("", "pass"):
            raise InputError(f"{path}:{line}: under '{_FINE}', write yes or nothing.")
        named = re.split(r"[;,\n]", cells.get(column_key(_BROKEN), ""))
        rules = tuple(filter(None, map(str.strip, named)))
        if not (labels or fine or rules):
            continue
        if not (key := cells.get("key", "").casefold()):
            raise InputError(
                f"{path}:{line}: this answer has no `key`. Move it to the yellow row below "
                "its transcript, in a sheet from `sixfold label --export`."
            )
        rows.append(_AnsweredRow(line, key, labels, bool(fine), rules, cells.get("note", "")))
    if not rows:
        raise InputError(
            f"{path} has no answer under {', '.join(dimensions)}. Import the workbook itself, or "
            "its Label sheet: a CSV file holds only the sheet that was in view."
        )
    return rows


def _label(cell: str) -> str:
    parsed = parse_label(cell)
    return _NUMBERS.get(parsed[0], parsed[0]) if parsed else ""


def _rows(heading: str, text: str) -> Iterator[list[str]]:
    lines = _lines(text, _TEXT_WIDTH)
    for start in range(0, len(lines), _LINES_A_ROW):
        yield ["(continued)" if start else heading, "".join(lines[start : start + _LINES_A_ROW])]


def _lines(text: str, width: int) -> list[str]:
    """The whole text, divided about where a column of this width will wrap it."""
    if cell_len(text) > 1.1 * len(text):  # As in Chinese, whose characters are twice as wide.
        width //= 2
    return re.findall(rf"[^\n]{{1,{width}}}(?:\s|\Z)|[^\n]{{{width}}}|\n", text)


def _parts(transcript: Transcript, rubrics: Mapping[str, Rubric]) -> Iterator[tuple[str, str]]:
    """What the page shows of a transcript, as headings and their text."""
    data: dict[str, Any] = transcript_data(transcript)
    yield "Usage", ", ".join(data["usage"])
    yield "Policy", transcript.policy
    yield "Rules", "\n".join(f"{rule.id}: {rule.text}" for rule in transcript.rules)
    yield "Tools offered", "\n".join(data["tools"])
    for document in transcript.context:
        yield "Document", f"{document.title or ''}\n{document.text}".strip()
    for number, step in enumerate(data["steps"], 1):
        marks = (step.get("subagent"), step.get("name"), step.get("is_error") and "error")
        who = " ".join(filter(None, (f"{number}. {step['role']}", *marks)))
        yield f"{who} thinks", step.get("thinking", "")
        yield who, step.get("text", "")
        yield f"{who}, not shown", ", ".join(step.get("unseen", ()))
        yield f"{who} calls", "\n".join(" ".join(call) for call in step["calls"])
    yield "The agent crashed", transcript.error or ""
    yield "Reference answer", "\n".join(transcript.references)
    yield "Expected calls", "\n".join(" ".join(call) for call in data["expected_calls"] or ())
    for name, rubric in rubrics.items():
        for heading, lines in particulars(rubric, transcript).items():
            yield f"{name}: {heading}", "\n".join(lines)
