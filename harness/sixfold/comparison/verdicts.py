"""Comparing what runs and tables already say. Nothing is written or called."""

from collections.abc import Iterable, Sequence

from sixfold.analysis.standing import judges_now
from sixfold.comparison.choices import PairwiseChoices
from sixfold.comparison.discounts import discount_omissions
from sixfold.comparison.eligibility import Authorship
from sixfold.comparison.faults import commonest_faults
from sixfold.comparison.head_to_head import compare_choices
from sixfold.comparison.pointwise import compare_votes
from sixfold.comparison.reasons import Appraisal
from sixfold.comparison.sides import default_sides
from sixfold.comparison.tables import TableVoters
from sixfold.comparison.votes import VoteCollector
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.providers.family import Families
from sixfold.ratings import Ratings
from sixfold.ratings.matching import source_file
from sixfold.workspace.workspace import Workspace


def compare_ratings(
    workspace: Workspace,
    ratings: Ratings,
    *,
    by: str | None = None,
    paired: bool = True,
    pairwise: bool = False,
    dimensions: Sequence[str] = (),
    labels: Sequence[Rating] = (),
    unread: int = 0,
) -> Appraisal:
    """Compare the sides of runs and tables, whose verdicts are pooled.

    Args:
        workspace: Knows the families, the rubrics and the judges' standing.
        ratings: Verdicts on single attempts, or choices between two.
        by: What tells the sides apart; by default, as `default_sides` says.
        paired: False for live traffic that was split at random.
        pairwise: The ratings have to be choices.
        dimensions: Only these; by default all.
        labels: Ratings of a sample of the same attempts, to correct by.
        unread: Records that could not be read, beyond those that the runs count.

    Raises:
        InputError: No item has a side, or equal task names hold different work.
    """
    ratings.require(dimensions)
    rows = [row for table in ratings.tables for row in table.rows]
    if pairwise or any(row.first for row in rows):
        rows = _on(rows, dimensions)
        if ratings.runs or not all(row.first for row in rows):
            raise InputError(
                "A head-to-head table has `first` and `second` on every row, and is compared on "
                "its own. To have judges choose, give --pairwise transcripts or a run."
            )
        if by not in (None, "author") or not paired:
            raise InputError("A head-to-head table names its sides. Leave out --by and --unpaired.")
        return _head_to_head(rows, workspace.families)

    collector = VoteCollector(by or _default_sides(ratings, rows), workspace.families)
    judged = set()
    for run in ratings.runs:
        judges = [
            j for j in judges_now(workspace, run) if j.dimension in dimensions or not dimensions
        ]
        collector.add_items(run, judges, run.id)
        judged |= {judge.dimension for judge in judges}
    for table in ratings.tables:
        collector.add_ratings(_on(table.rows, dimensions), table.name)
    collector.add_ratings(_on(labels, dimensions), new=False)
    matrix = collector.count(paired=paired)

    if judged:
        rubrics = {name: rubric for name, rubric in workspace.rubrics.items() if name in judged}
        discount_omissions(matrix, ratings.runs, rubrics)
    appraisal = compare_votes(matrix, unread + sum(run.summary.unread for run in ratings.runs))
    appraisal.figures.runs = [run.id for run in ratings.runs]
    for side, faults in commonest_faults(workspace, matrix, ratings.runs, judged).items():
        appraisal.figures.authors[side].failures = faults
    appraisal.caveats += ratings.gaps
    return appraisal


def _head_to_head(rows: Sequence[Rating], families: Families) -> Appraisal:
    choices = PairwiseChoices()
    choices.add_ratings(rows, TableVoters(families))
    if not choices.tasks_of:
        raise InputError("No row has two different authors and a rater's choice between them.")
    names = sorted(choices.tasks_of)
    return compare_choices(choices, {n: Authorship.of(n, [(n, ())], families) for n in names})


def _default_sides(ratings: Ratings, rows: Sequence[Rating]) -> str:
    found = {(item.author, source_file(item)) for run in ratings.runs for item in run}
    return default_sides(
        {row.author for row in rows} | {author for author, _ in found},
        {file for _, file in found},
        runs=len(ratings.runs),
        files=len(ratings.tables),
    )


def _on(rows: Iterable[Rating], dimensions: Sequence[str]) -> list[Rating]:
    return [row for row in rows if not dimensions or (row.dimension or OVERALL) in dimensions]
