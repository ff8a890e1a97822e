"""`compare`: which author is better, by judges that favour none of them."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from sixfold.analysis.matching import source_file
from sixfold.api.contest import Contest
from sixfold.api.grade import input_names
from sixfold.api.job import Job, Sources, flatten, run_blocking
from sixfold.api.options import Options
from sixfold.comparison.choices import PairwiseChoices
from sixfold.comparison.eligibility import Lineage, Origin
from sixfold.comparison.head_to_head import compare_choices
from sixfold.comparison.plan import ComparisonPlan
from sixfold.comparison.result import Comparison
from sixfold.comparison.runs import compare_verdicts
from sixfold.comparison.sides import default_sides
from sixfold.comparison.store import save_comparison
from sixfold.comparison.table_voters import TableVoters
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating, Source
from sixfold.core.run import Spend
from sixfold.readers.ratings import is_ratings_table, read_ratings
from sixfold.readers.tables import column_key
from sixfold.reporting.comparison import describe_plan
from sixfold.workspace.files import write_whole
from sixfold.workspace.runs import Run, find_run_or_file

Compared = Sources | Run | Iterable[Rating]

_log = logging.getLogger(__name__)


class CompareOptions(Options, total=False):
    """`Options`, in which `limit` counts tasks, and those of a comparison."""

    by: str | None
    """What tells the sides apart: `author`, `model`, `file`, `run`, or a tag or column."""
    unpaired: bool
    """The sides share no tasks, being live traffic that was split at random."""
    pairwise: bool
    """Show the judges two attempts at once, in both orders."""
    labels: str | Path | None
    """A table of labels on a random sample, to correct by when no judge is fair."""
    source: Source | None
    """Who gave the ratings whose rows do not say."""
    pass_at: float | None
    fail_at: float | None
    columns: Sequence[str] | None
    """The columns that hold labels, in a wide table."""


def compare(
    *sources: Compared, output: str | Path | None = None, **options: Unpack[CompareOptions]
) -> Comparison:
    """Compare authors, and store the result under `runs/comparisons/`.

    Transcripts are graded first, by judges from outside the authors' families. Runs and tables
    need no call. When no fair comparison is possible, the result's `refusal` says what to add.

    Args:
        sources: Transcripts, as for `grade`; or runs, their names, ratings tables and `Rating`s.
        output: An HTML file in which to draw the result.
        options: See `CompareOptions`.

    Raises:
        InputError: The input or configuration is wrong.
        IncompleteError: The provider, a pin or the budget stopped the grading.
    """
    if output is not None and Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output is {output}; name a file that ends in .html, or use --json.")
    request = _Request(sources, options)
    comparison = request.judge() if request.needs_judging else request.count()
    comparison.inputs = [run.id for run in request.runs] + input_names(request.named_files)
    try:
        save_comparison(request.job.workspace.runs_folder, comparison)
    except InputError as error:
        comparison.warnings.append(f"The comparison was not stored. {error}")
    if output is not None:
        from sixfold.reporting.html.page import render_comparison

        write_whole(Path(output), render_comparison(comparison).encode())
        _log.info("Wrote %s", output)
    return comparison


def plan_comparison(*sources: Compared, **options: Unpack[CompareOptions]) -> ComparisonPlan:
    """The tasks, judges and money that `compare` would take. Nothing is sent or written."""
    request = _Request(sources, options)
    if not request.needs_judging:
        raise InputError("Comparing stored verdicts calls no model. Leave out --dry-run.")
    return request.contest().plan()


class _Request:
    """The arguments, sorted into transcripts, runs and tables."""

    def __init__(self, sources: Sequence[Any], options: CompareOptions) -> None:
        own = CompareOptions.__annotations__.keys() - Options.__annotations__.keys()
        shared: Any = {name: value for name, value in options.items() if name not in own}
        self.job, self.options = Job(shared), options
        self.runs: list[Run] = []
        self.tables: list[Path] = []
        self.ratings: list[Rating] = []
        self.transcripts: list[Any] = []
        for source in sources:
            for one in [source] if isinstance(source, Run) else flatten([source]):
                self._sort(one)
        self.named_files = [*self.tables, *self.transcripts]
        self.is_paired = not options.get("unpaired")
        has_ratings = bool(self.tables or self.ratings)
        self.needs_judging = not has_ratings and bool(
            self.transcripts or options.get("model") or options.get("pairwise")
        )
        if not (self.runs or self.transcripts or has_ratings):
            raise InputError("Name the transcripts, runs or ratings table to compare.")
        if options.get("pairwise") and (options.get("unpaired") or options.get("labels")):
            raise InputError("--pairwise goes with neither --unpaired nor --labels.")
        if has_ratings and self.transcripts:
            raise InputError(
                "Some of these hold ratings and some hold transcripts. Compare one kind; to "
                "correct the judges by people's labels, give the table as --labels."
            )
        if not self.needs_judging:
            self._refuse_unused_options()

    def contest(self) -> Contest:
        stored = (
            replace(transcript, tags={"run": run.id, **transcript.tags})
            for run in self.runs
            for transcript in run.transcripts()
        )
        return Contest(
            self.job,
            [*self.transcripts, *stored],
            by=self.options.get("by"),
            runs=len(self.runs),
            paired=self.is_paired,
            pairwise=bool(self.options.get("pairwise")),
            has_labels=any(rating.source in ("human", "program") for rating in self._labels),
        )

    def judge(self) -> Comparison:
        contest = self.contest()
        plan = contest.plan()
        if plan.refusal:
            comparison = plan.refused()
            comparison.warnings = self.job.report.warnings()
            return comparison
        _log.info(describe_plan(plan))
        if contest.is_pairwise:
            return run_blocking(contest.play)
        run = run_blocking(lambda: contest.grade(input_names(self.transcripts)))
        comparison = self._count([run], {}, plan.by)
        comparison.spend = Spend(**{f: getattr(run.summary, f) for f in Spend.__struct_fields__})
        comparison.warnings += run.summary.warnings
        return comparison

    def count(self) -> Comparison:
        tables = {str(path): self._read(path) for path in self.tables}
        if self.ratings:
            tables["ratings"] = self.ratings
        ratings = [rating for table in tables.values() for rating in table]
        self._require_dimensions(ratings)
        tables = {name: self._wanted(table) for name, table in tables.items()}
        if any(rating.first for rating in ratings) or self.options.get("pairwise"):
            return self._count_games([rating for table in tables.values() for rating in table])
        items = [item for run in self.runs for item in run.items]
        authors = {rating.author for rating in ratings} | {item.author for item in items}
        by = self.options.get("by") or default_sides(
            authors, set(map(source_file, items)), runs=len(self.runs), files=len(self.tables)
        )
        return self._count(self.runs, tables, by)

    def _count(self, runs: Sequence[Run], tables: dict[str, list[Rating]], by: str) -> Comparison:
        return compare_verdicts(
            self.job.workspace,
            runs,
            tables,
            by=by,
            paired=self.is_paired,
            dimensions=self._dimensions,
            labels=self._wanted(self._labels),
        )

    def _count_games(self, ratings: list[Rating]) -> Comparison:
        if self.runs or not all(rating.first for rating in ratings):
            raise InputError(
                "A head-to-head table has `first` and `second` on every row, and is compared on "
                "its own. To have judges choose, give --pairwise transcripts or a run."
            )
        if self.options.get("by") not in (None, "author") or not self.is_paired:
            raise InputError("A head-to-head table names its sides. Leave out --by and --unpaired.")
        families, games = self.job.workspace.families, PairwiseChoices()
        games.add_ratings(ratings, TableVoters(families))
        if not games.tasks_of:
            raise InputError("No row has two different authors and a rater's choice between them.")
        names = sorted(games.tasks_of)
        return compare_choices(games, {n: Lineage.of(n, [Origin(n)], families) for n in names})

    def _sort(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike) and not Path(source).exists():
            source = find_run_or_file(self.job.workspace.runs_folder, source)
        if isinstance(source, Run):
            self.runs.append(source)
        elif isinstance(source, Rating):
            self.ratings.append(source)
        elif isinstance(source, str | os.PathLike) and is_ratings_table(Path(source)):
            self.tables.append(Path(source))
        else:
            self.transcripts.append(source)

    def _read(self, path: Path) -> list[Rating]:
        options = self.options
        rubrics = self.job.workspace.rubrics_folder.glob("*.y*ml")
        ratings = read_ratings(
            path,
            source=options.get("source"),
            pass_at=options.get("pass_at"),
            fail_at=options.get("fail_at"),
            dimensions={OVERALL, *(rubric.stem for rubric in rubrics), *self._dimensions},
            columns=options.get("columns") or (),
            verdicts_only=True,
        )
        headers = {header for rating in ratings if rating.tags for header in rating.tags}
        if keys := {header: key for header in headers if (key := column_key(header)) != header}:
            # So that "Cost USD" is found as cost_usd too.
            for tags in filter(None, (rating.tags for rating in ratings)):
                tags.update({keys[header]: tags[header] for header in keys.keys() & tags.keys()})
        if column := (options.get("fields") or {}).get("task"):
            if not any(column in (rating.tags or ()) for rating in ratings):
                raise InputError(f"{path} has no column {column!r} to take the task from.")
            ratings = [replace(r, task=(r.tags or {}).get(column, r.task)) for r in ratings]
        if author := options.get("author"):
            ratings = [replace(rating, author=rating.author or author) for rating in ratings]
        return ratings

    @cached_property
    def _labels(self) -> list[Rating]:
        path = self.options.get("labels")
        ratings = self._read(Path(path)) if path else []
        if any(rating.source is None for rating in ratings):
            raise InputError(f"{path} does not say who gave its labels. Add --source human.")
        return ratings

    @property
    def _dimensions(self) -> list[str]:
        given = self.options.get("dimensions") or []
        return [given] if isinstance(given, str) else list(given)

    def _wanted(self, ratings: list[Rating]) -> list[Rating]:
        """Those on the dimensions asked for. A table that names none is on the only one."""
        if not self._dimensions:
            return ratings
        if len(self._dimensions) == 1 and not any(rating.dimension for rating in ratings):
            return [replace(rating, dimension=self._dimensions[0]) for rating in ratings]
        wanted = set(self._dimensions)
        return [rating for rating in ratings if (rating.dimension or OVERALL) in wanted]

    def _require_dimensions(self, ratings: list[Rating]) -> None:
        named = {rating.dimension for rating in ratings}
        present = {name or OVERALL for name in named}.union(*(run.dimensions for run in self.runs))
        missing = [name for name in self._dimensions if name not in present]
        if missing and (named != {None} or len(self._dimensions) > 1):
            known = ", ".join(sorted(present))
            raise InputError(f"Nothing was rated on {missing[0]!r}. There are: {known}.")

    def _refuse_unused_options(self) -> None:
        names = ["model", "api_base", "policy", "join", "dataset", "tags", "limit"]
        for name in names if self.tables else [*names, "author", "fields"]:
            if self.options.get(name):
                flag = name.replace("_", "-").removesuffix("s")
                raise InputError(f"--{flag} is for transcripts, and these are stored verdicts.")
