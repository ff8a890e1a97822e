"""`compare`: which author is better, by judges that favour none of them."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.grade import grade_transcripts, input_names
from sixfold.api.job import Job, Sources, flatten
from sixfold.api.options import JudgingOptions, as_names, takes_options
from sixfold.comparison.job import ComparisonJob
from sixfold.comparison.plan import ComparisonPlan, Sides
from sixfold.comparison.proven import with_proofs
from sixfold.comparison.result import Comparison
from sixfold.comparison.sides import with_folders
from sixfold.comparison.store import save_comparison, sides_by
from sixfold.comparison.tables import with_columns
from sixfold.comparison.verdicts import compare_ratings
from sixfold.core.errors import InputError
from sixfold.core.rating import Rating, Source
from sixfold.core.run import Spend
from sixfold.ratings import Ratings, Table, TableOptions, load
from sixfold.ratings.table import is_ratings_table
from sixfold.reporting.comparison import describe_plan
from sixfold.reporting.comparison_reasons import in_words, refusal_text, warning_lines
from sixfold.workspace.files import write_whole
from sixfold.workspace.runs import Run

Compared = Sources | Run | Iterable[Rating]

_log = logging.getLogger(__name__)


class CompareOptions(JudgingOptions, total=False):
    """Those of reading and judging, in which `limit` counts tasks, and those of a comparison."""

    by: str | None
    """What tells the sides apart: `author`, `model`, `file`, `run`, or a tag or column."""
    unpaired: bool | None
    """The sides share no tasks, being live traffic that was split at random."""
    pairwise: bool | None
    """Show the judges two attempts at once, in both orders."""
    labels: str | Path | None
    """A table of labels on a random sample, to correct by when no judge is fair."""
    source: Source | None
    """Who gave the ratings whose rows do not say."""
    pass_at: float | None
    fail_at: float | None
    columns: Sequence[str] | None
    """The columns that hold labels, in a wide table."""


@takes_options
def compare(
    *sources: Compared, output: str | Path | None = None, **options: Unpack[CompareOptions]
) -> Comparison:
    """Compare authors, and store the result under `runs/comparisons/`.

    Transcripts are graded first, by judges from outside the authors' families. Runs and tables
    need no call. When no fair comparison is possible, the result's `refusal` says what to add.

    Args:
        sources: Transcripts, as for `grade`; or runs, their names, ratings tables and `Rating`s.
        output: An HTML file in which to draw the result.
        options: The command's flags.

    Raises:
        InputError: The input or configuration is wrong.
        IncompleteError: The provider, a pin or the budget stopped the grading.
    """
    if output is not None and Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output is {output}; name a file that ends in .html, or use --json.")
    given = _Arguments(sources, options)
    comparison = _judge(given) if given.needs_judging else _count(given, given.ratings(), given.by)
    comparison.inputs = given.names
    try:
        save_comparison(given.job.workspace.runs_folder, comparison)
    except InputError as error:
        comparison.warnings.append(f"The comparison was not stored. {error}")
    if output is not None:
        from sixfold.reporting.html.page import render_comparison

        write_whole(Path(output), render_comparison(comparison).encode())
        _log.info("Wrote %s", output)
    return comparison


@takes_options
def plan_comparison(*sources: Compared, **options: Unpack[CompareOptions]) -> ComparisonPlan:
    """The tasks, judges and money that `compare` would take. Nothing is sent or written."""
    given = _Arguments(sources, options)
    if not given.needs_judging:
        raise InputError("Comparing stored verdicts calls no model. Leave out --dry-run.")
    return _plan(given, given.comparison_job())


class _Arguments:
    """The sources, sorted into transcripts, runs and tables, and the options that fit them."""

    def __init__(self, sources: Sequence[Any], options: CompareOptions) -> None:
        self.job, self._options = Job(options), options
        self.by, self.is_paired = options.get("by"), not options.get("unpaired")
        self.is_pairwise = bool(options.get("pairwise"))
        self.dimensions = as_names(options.get("dimensions"))
        self._runs: list[Run] = []
        self._tables: list[Path] = []
        self._rows: list[Rating] = []
        self.transcripts: list[Any] = []
        for source in flatten([[one] if isinstance(one, Run) else one for one in sources]):
            self._sort(source)
        has_ratings = bool(self._tables or self._rows)
        if self.by is None and len(self._runs) == 1 and not (has_ratings or self.transcripts):
            self.by = sides_by(self.job.workspace.runs_folder, self._runs[0])
        self.needs_judging = not has_ratings and bool(
            self.transcripts or options.get("model") or self.is_pairwise
        )
        if not (self._runs or self.transcripts or has_ratings):
            raise InputError("Name the transcripts, runs or ratings table to compare.")
        if self.is_pairwise and (options.get("unpaired") or options.get("labels")):
            raise InputError("--pairwise goes with neither --unpaired nor --labels.")
        if has_ratings and self.transcripts:
            raise InputError(
                "Some of these hold ratings and some hold transcripts. Compare one kind; to "
                "correct the judges by people's labels, give the table as --labels."
            )
        if not self.needs_judging:
            self._refuse_options_for_transcripts()

    @property
    def names(self) -> list[str]:
        return [run.id for run in self._runs] + input_names([*self._tables, *self.transcripts])

    @property
    def unread_by_runs(self) -> int:
        """Judging a run's transcripts anew does not bring back the records that it lacks."""
        return sum(run.summary.unread for run in self._runs)

    def ratings(self) -> Ratings:
        rows = [self._rows] if self._rows else []
        return self._load(*self._runs, *self._tables, *rows)

    @cached_property
    def labels(self) -> list[Rating]:
        path = self._options.get("labels")
        rows = self._load(Path(path)).rows if path else []
        if any(row.source is None for row in rows):
            raise InputError(f"{path} does not say who gave its labels. Add --source human.")
        return rows

    def comparison_job(self) -> ComparisonJob:
        stored = (
            replace(transcript, tags={"run": run.id, **transcript.tags})
            for run in self._runs
            for transcript in run.transcripts()
        )
        # The first N transcripts could all be by one author, so the limit is on tasks.
        read = list(self.job.with_options(limit=None).transcripts([*self.transcripts, *stored]))
        by, named = self.by, [Path(name) for name in input_names(self.transcripts)]
        are_folders = len(named) > 1 and all(path.is_dir() for path in named) and not self._runs
        if are_folders and by is None and len({one.author for one in read} - {None}) < 2:
            by, read = "folder", with_folders(read, named)
        sides = Sides(
            read,
            self.job.workspace.families,
            by=by,
            paired=self.is_paired,
            limit=self._options.get("limit"),
            runs=len(self._runs),
            files=sum(path.is_file() for path in named),
        )
        # Rivals often share their ids and give the same answer. Only labels go by id.
        report = self.job.report
        report.identical = report.identical and sides.repeats()
        report.renamed = report.renamed if self.labels else 0
        return ComparisonJob(
            self.job.workspace,
            sides,
            self.job.panels,
            has_labels=any(row.source in ("human", "program") for row in self.labels),
        )

    def _sort(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            found = self.job.workspace.resolve(source, folders=True)
            if isinstance(found, Run):
                self._runs.append(found)
            elif is_ratings_table(found):
                self._tables.append(found)
            else:
                self.transcripts.append(source)
        elif isinstance(source, Run):
            self._runs.append(source)
        elif isinstance(source, Rating):
            self._rows.append(source)
        else:
            self.transcripts.append(source)

    def _load(self, *sources: Run | Path | list[Rating]) -> Ratings:
        given = self._options
        how = TableOptions(
            given.get("source"), given.get("pass_at"), given.get("fail_at"), given.get("columns")
        )
        found = load(self.job.workspace, *sources, dimensions=self.dimensions, table=how)
        task = (given.get("fields") or {}).get("task")
        named = partial(with_columns, task=task, author=given.get("author"))
        return Ratings(*(named(part) if isinstance(part, Table) else part for part in found.parts))

    def _refuse_options_for_transcripts(self) -> None:
        names = ["model", "api_base", "policy", "join", "dataset", "tags", "limit"]
        if not self._tables:
            names += ["author", "fields"]
        for name in filter(self._options.get, names):
            flag = name.replace("_", "-").removesuffix("s")
            raise InputError(f"--{flag} is for transcripts, and these are stored verdicts.")


def _plan(given: _Arguments, work: ComparisonJob) -> ComparisonPlan:
    with given.job.cache() as cache:
        plan = work.plan(cache, pairwise=given.is_pairwise)
    if work.refusal:
        return replace(plan, refusal=refusal_text(work.refusal))
    return replace(plan, no_winner=refusal_text(work.obstacle)) if work.obstacle else plan


def _judge(given: _Arguments) -> Comparison:
    work = given.comparison_job()
    job = given.job.with_panels(work.panels)
    if work.refusal:
        comparison = in_words(work.refused())
    else:
        _log.info(describe_plan(_plan(given, work)))
        if not given.is_pairwise:
            return _grade(given, job, work)
        comparison = run_blocking(
            lambda: _play(job, work, job.report.unread + given.unread_by_runs)
        )
    comparison.warnings[:0] = job.report.warnings()
    return comparison


def _grade(given: _Arguments, job: Job, work: ComparisonJob) -> Comparison:
    if job.options.get("limit"):
        job = job.with_options(limit=len(work.sides))
    inputs, notes = input_names(given.transcripts), warning_lines(work.caveats)
    run = run_blocking(lambda: grade_transcripts(job, work.sides, inputs, "compare", notes=notes))
    comparison = _count(given, Ratings(run), work.sides.by, given.unread_by_runs)
    comparison.spend = Spend(**{f: getattr(run.summary, f) for f in Spend.__struct_fields__})
    comparison.warnings += run.summary.warnings
    return comparison


async def _play(job: Job, work: ComparisonJob, unread: int) -> Comparison:
    spend = Spend()
    async with job.engine(spend=spend) as engine:
        with job.progress(engine, "Comparing", sum(1 for _ in work.sides.games())):
            appraisal = await work.play(engine, partial(job.info, engine=engine), unread)
    return replace(in_words(appraisal), spend=spend)


def _count(given: _Arguments, ratings: Ratings, by: str | None, unread: int = 0) -> Comparison:
    appraisal = compare_ratings(
        given.job.workspace,
        ratings,
        by=by,
        paired=given.is_paired,
        pairwise=given.is_pairwise,
        dimensions=given.dimensions,
        labels=given.labels,
        unread=unread,
    )
    comparison = in_words(appraisal)
    if ratings.tables:
        return comparison
    return with_proofs(given.job.workspace, comparison, ratings.runs)
