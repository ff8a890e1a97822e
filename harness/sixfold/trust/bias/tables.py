"""The bias tests on verdicts that were recorded elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.ratings import load
from sixfold.ratings.truth import named_raters
from sixfold.trust.bias.cases import VARIANTS, variant_of
from sixfold.trust.bias.measure import JudgeBias, measure
from sixfold.trust.label_sources import table_options
from sixfold.workspace.records import LabelSource
from sixfold.workspace.workspace import Workspace


def measure_tables(
    workspace: Workspace,
    tables: Sequence[Path],
    source: LabelSource,
    dimensions: Sequence[str],
    truth: Sequence[str],
) -> list[JudgeBias]:
    """Test every judge whose verdicts these tables hold.

    Args:
        workspace: Gives the tolerances and the families.
        tables: The verdicts, and perhaps the labels too.
        source: How to read them, and any table of labels apart.
        dimensions: Only these; by default, all.
        truth: Raters who are people, though no `source` says so.
    """
    how = table_options(source)
    verdicts = load(
        workspace,
        *tables,
        table=how._replace(source=None) if source.labels else how,
        named_by_file=True,
        several_raters=len(tables) == 1 and not source.labels,
    )
    labels = []
    if source.labels:
        labels = load(workspace, Path(source.labels), table=how._replace(columns=None)).rows
    rows = verdicts.rows + labels
    # Where only one of the files names the dimension, both are about it.
    if len(named := {row.dimension for row in rows}) == 2 and None in named:
        (dimension,) = named - {None}
        rows = [replace(row, dimension=dimension) for row in rows]
    if dimensions:
        rows = [row for row in rows if row.dimension in (*dimensions, None)]
    if not rows:
        raise InputError(f"{verdicts.name} has no rating on {' or '.join(dimensions)}.")
    if unknown := sorted({variant_of(row) for row in rows} - {*VARIANTS}):
        raise InputError(
            f"{verdicts.name} has the variant {unknown[0][:60]!r}. "
            f"Use one of: {', '.join(VARIANTS)}."
        )
    people = named_raters(rows, truth) | {row.rater for row in labels if row.source is None}
    if not (judges := measure(rows, workspace, people)):
        raise InputError(
            f"{verdicts.name} holds labels and no judge's verdicts. To probe a judge, run "
            "`sixfold bias PATH --labels TABLE`."
        )
    return judges
