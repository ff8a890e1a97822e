"""`report`: a run as a page for people, or in a format for other tools."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.ratings.matching import source_file
from sixfold.reporting.contents import Contents
from sixfold.reporting.exports.jsonl import render_jsonl
from sixfold.reporting.exports.junit import render_junit
from sixfold.reporting.exports.markdown import render_markdown
from sixfold.reporting.exports.table import render_csv, table_rows
from sixfold.workspace.files import write_whole
from sixfold.workspace.folders import REPORT_SUFFIXES, reports_folder
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

Format = Literal["html", "md", "junit", "csv", "jsonl"]


class Report(Struct, frozen=True, kw_only=True):
    """A report: written to `path` or to an open file, or else held in `text`."""

    run: str
    format: Format
    path: str | None = None
    text: str | None = None
    warnings: list[str] = []


def report(
    run: str | Run | None = None,
    *,
    format: Format | None = None,
    output: str | os.PathLike[str] | BinaryIO | None = None,
    transcripts: bool = True,
    workspace: str | Path | None = None,
) -> Report:
    """Report on a run. No model is called.

    Args:
        run: A run or its name. By default the latest.
        format: By default what the suffix of `output` says, or else HTML.
        output: The file to write, by its path or open for bytes; `-` for none. By default HTML is
            written under `runs/reports/`, and other formats are only returned.
        transcripts: If false, leave out all transcript text, quotes and explanations.
        workspace: By default the nearest.

    Raises:
        InputError: There is no such run or format, or the file cannot be written, or is data.
    """
    path = Path(output) if isinstance(output, str | os.PathLike) and output != "-" else None
    format = _format(format, path.suffix.lower() if path else "")
    contents = _contents(run, transcripts, workspace)
    if path and path.is_file() and _is_data(path, contents):
        raise InputError(
            f"--output {path} is a run's input, or under datasets/. Name another file."
        )
    done = Report(run=contents.run.id, format=format, warnings=contents.cautions)
    pieces = _render(contents, format)
    if not isinstance(output, str | os.PathLike | None):
        output.writelines(map(str.encode, pieces))
        return done
    if output == "-" or (path is None and format != "html"):
        return replace(done, text="".join(pieces))
    try:
        if path is None:
            folder = reports_folder(contents.workspace.runs_folder)
            folder.mkdir(mode=0o700, exist_ok=True)  # As private as the store.
            path = folder / f"{done.run}{'' if transcripts else '-no-transcripts'}.html"
        _write(path, map(str.encode, pieces))
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or path}: {error.strerror}.") from error
    return replace(done, path=str(path))


def rows(
    run: str | Run | None = None,
    *,
    transcripts: bool = True,
    workspace: str | Path | None = None,
) -> list[dict[str, Any]]:
    """A row for each item and dimension, as in `pandas.DataFrame(sixfold.rows())`."""
    return list(table_rows(_contents(run, transcripts, workspace)))


def _format(given: str | None, suffix: str) -> Format:
    known = ", ".join(get_args(Format))
    if not given and suffix and suffix not in REPORT_SUFFIXES:
        raise InputError(f"No report is a {suffix} file. Give --format, one of: {known}.")
    if given and given not in get_args(Format):
        raise InputError(f"--format is {given!r}; use one of: {known}.")
    return cast(Format, given or REPORT_SUFFIXES.get(suffix, "html"))


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    """An export that was cut short would pass for a smaller run, so a file is replaced whole."""
    if path.exists() and not path.is_file():  # Such as a pipe.
        with path.open("wb") as file:
            file.writelines(pieces)
    else:
        write_whole(Path(os.path.realpath(path)), pieces)


def _is_data(path: Path, contents: Contents) -> bool:
    """An export has the same suffixes as the files that a run reads, and those of its labels."""
    path, workspace = path.resolve(), contents.workspace
    inputs = {name for run in stored_runs(workspace.runs_folder) for name in run.summary.inputs}
    inputs.update(map(source_file, contents.items()))
    is_input = any(Path(name).resolve() == path for name in inputs)
    return is_input or path.is_relative_to(workspace.datasets_folder.resolve())


def _contents(run: str | Run | None, has_text: bool, workspace: str | Path | None) -> Contents:
    found = Workspace.find(workspace)
    return Contents(found, found.run(run), has_text=has_text)


def _render(contents: Contents, format: Format) -> Iterator[str]:
    if format == "html":
        from sixfold.reporting.html.page import render_html

        return render_html(contents)
    exports = {
        "md": render_markdown,
        "junit": render_junit,
        "csv": render_csv,
        "jsonl": render_jsonl,
    }
    return exports[format](contents)
