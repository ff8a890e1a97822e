"""`label`: draw a sample of a run, and collect people's labels on it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.options import as_names
from sixfold.core.errors import InputError
from sixfold.labeling.desks import RoundDesk
from sixfold.labeling.label_file import LabelFile
from sixfold.labeling.reading import rater_name
from sixfold.labeling.rounds import (
    Purpose,
    stored_rounds,
)
from sixfold.labeling.sample_request import SampleRequest, round_for
from sixfold.labeling.server import LOOPBACK, LabelServer, check_host
from sixfold.labeling.session import LabelSession
from sixfold.labeling.sheet import export_sheet, import_sheet
from sixfold.reporting.labelling import LabelProgress
from sixfold.trust.label_sources import default_labels
from sixfold.workspace.looks import in_full
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def label(
    run: str | Run | None = None,
    *,
    purpose: Purpose = "certify",
    dimensions: str | Sequence[str] | None = None,
    count: int | None = None,
    overlap: float | None = None,
    new: bool = False,
    rater: str | None = None,
    labels: str | Path | None = None,
    export: str | Path | None = None,
    import_from: str | Path | None = None,
    dry_run: bool = False,
    host: str = LOOPBACK,
    port: int = 0,
    on_ready: Callable[[LabelProgress], None] = lambda ready: print(ready.url, flush=True),
    workspace: str | Path | None = None,
) -> LabelProgress:
    """Serve the labelling page until interrupted; or export a workbook, or import one.

    The last sample that fits the arguments is resumed. Otherwise one is drawn and kept.

    Args:
        run: What to draw from. By default the latest, passing over those of `compare`.
        purpose: `certify`; `weekly`, for `recheck`; `review`, with the judges' findings in view;
            `rulings`, on what raters disputed; or `reference`, the owner's own labels on a random
            choice of what they labelled, for `audit`.
        dimensions: Only these. By default, all that exact checks do not decide alone.
        count: How many items to draw. By default, what the purpose is likely to take.
        overlap: The share of items that go to a second rater. By default 0.2.
        new: Draw another sample, of items that have no label yet.
        rater: Who labels. Without it, the page asks. With it, a finished sample is served too,
            so that they can undo.
        labels: The CSV file to add to. By default `datasets/labels.csv`.
        export: Write the items that are left to this XLSX file, and serve nothing.
        import_from: Add the answers in such a file, as the rater's.
        dry_run: Only state the target and its hours.
        host: The name or address to listen on.
        port: By default, any that is free.
        on_ready: Called with the target and the link, once the page can be opened.
        workspace: By default, the nearest.

    Raises:
        InputError: An argument, the labels' file or the workbook is wrong.
    """
    if count is not None and count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    if overlap is not None and not 0 <= overlap <= 1:
        raise InputError(f"--overlap must be from 0 to 1, not {overlap}.")
    if (export or import_from) and (purpose in ("review", "rulings") or (export and import_from)):
        raise InputError("Give only one of --export, --import, --review and --rulings.")
    if export and (Path(export).suffix.casefold() != ".xlsx" or Path(export).exists()):
        raise InputError(f"--export takes a new .xlsx file, so that no answers are lost: {export}")
    if not rater and (import_from or purpose == "reference"):
        raise InputError("Say whose answers these are, with --rater NAME.")
    check_host(host)
    found = Workspace.find(workspace)
    if purpose == "reference" and run is None:
        run = next((one.run for one in stored_rounds(found) if one.purpose == "certify"), None)
    source = in_full(found.runs_folder, found.run()) if run is None else found.run(run)
    rater = rater_name(rater) if rater else ""
    label_file = LabelFile(found, Path(labels or default_labels(found)))
    if import_from:
        return import_sheet(found, label_file, Path(import_from), rater, dry_run=dry_run)

    asked = as_names(dimensions)
    if unknown := [name for name in asked if name not in found.rubrics]:
        raise InputError(
            f"There is no dimension {unknown[0]!r}. Use one of: {', '.join(found.rubrics)}."
        )
    if purpose == "rulings":
        session = LabelSession.of_disputes(found, label_file, asked or list(found.rubrics))
    else:
        request = SampleRequest(
            purpose=purpose,
            run=source,
            is_run_named=run is not None,
            dimensions=asked,
            count=count,
            overlap=overlap,
            rater=rater,
            is_new=new,
        )
        drawn = round_for(found, label_file, request, keep=not dry_run)
        session = LabelSession.of_round(found, label_file, drawn)

    if export and not dry_run:
        if not (keys := session.queue(rater, session.given())):
            raise InputError("This sample has no item left to label. Draw another with --new.")
        export_sheet(found, session, keys, Path(export))
        return replace(session.summary(), exported=len(keys))
    if not dry_run and (session.summary().readings_left or session.can_undo(rater)):
        desk = RoundDesk(found, session, is_elsewhere=labels is not None)

        def announce(url: str) -> None:
            on_ready(replace(session.summary(), url=url))

        with suppress(KeyboardInterrupt):
            run_blocking(lambda: LabelServer(found, desk, host, rater).serve(port, announce))
    return session.summary()
