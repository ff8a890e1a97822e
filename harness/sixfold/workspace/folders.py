"""Where each kind of file is kept under `runs/`, so that `delete` looks where it was written."""

from pathlib import Path

REPORT_SUFFIXES = {
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".md", ".markdown"), "md"),
    ".xml": "junit",
    ".csv": "csv",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
}
"""The format that each suffix stands for."""


def reports_folder(runs_folder: Path) -> Path:
    """Where reports go by default."""
    return runs_folder / "reports"


def proofs_folder(runs_folder: Path) -> Path:
    """Where `verify` keeps the verdicts that it began with, as `DRAW.RUN.json`."""
    return runs_folder / "proofs"


def comparisons_folder(runs_folder: Path) -> Path:
    return runs_folder / "comparisons"


def tables_folder(runs_folder: Path) -> Path:
    """Where the bias tests keep their ratings."""
    return runs_folder / "bias"


def sorting_path(runs_folder: Path, name: str) -> Path:
    """`name` is a run's id, or stands for a table."""
    return runs_folder / "modes" / f"{name}.json"
