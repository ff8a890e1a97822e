"""`recheck`: the scheduled check that each judge's record still holds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Unpack, cast

from msgspec.structs import asdict, replace

from sixfold.api.job import Job, Sources, run_blocking
from sixfold.api.labelled import (
    LabelOptions,
    field_ratings,
    job_and_origin,
    labels_path,
    read_labels,
    stored_run,
    transcripts_in,
)
from sixfold.api.options import Options
from sixfold.core.errors import InputError
from sixfold.core.estimate import WORST_FIRST
from sixfold.core.rating import Rating
from sixfold.core.run import Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import Judge
from sixfold.ratings.truth import settled_labels
from sixfold.readers.sources import is_data_file, walk
from sixfold.stats.proportions import overall_result
from sixfold.trust import canary
from sixfold.trust.labels import (
    label_items,
    label_key,
    match_ratings,
    remembered,
    warn_of_items,
    with_dimensions,
)
from sixfold.trust.renewal import JudgeRecheck, NewLabels, Recheck, recheck_judge, settled
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.split import split_labels
from sixfold.trust.standing import can_certify
from sixfold.trust.status import calibrated_judges
from sixfold.workspace.records import LabelSource, Record
from sixfold.workspace.runs import Run, stored_runs

_log = logging.getLogger(__name__)


def recheck(
    *sources: Sources | Run,
    **options: Unpack[LabelOptions],
) -> Recheck:
    """Rerun each calibrated judge's canary, and test it on the labels added since.

    An alarm makes the judge stale. With no alarm and 25 new labels, its record is renewed. The
    arguments are those of `calibrate`, and none is needed: labels are looked for where they were
    then and in `datasets/labels.csv`; transcripts where they were, in `datasets/` and in runs.

    Raises:
        InputError: The canary's items are absent, or the labels cannot be read.
        IncompleteError: The provider, a pin or the budget stopped it.
    """
    job, given = job_and_origin(options)
    workspace, judges = job.workspace, _judges(job)
    warn_of_retirements(judges)
    if sources and (run := stored_run(workspace, sources)):
        sources = (run,)
    found = {judge: settled(workspace, judge) for judge in judges}
    pending = {j: workspace.records.bound_to(j.info) for j in judges if found[j] is None}
    frozen = {j: canary.read_items(workspace, j, r.canary) for j, r in pending.items()}
    dimensions = list(dict.fromkeys(judge.dimension for judge in pending))
    new = {
        judge: _Search(job, record, sources).new_labels(given, dimensions)
        for judge, record in pending.items()
    }
    spend = Spend()

    async def check() -> None:
        async with job.engine(list(pending), spend) as engine:
            forecast = Forecast()
            for judge in pending:
                for transcript in frozen[judge]:
                    forecast.add(transcript, [judge])
                for item in (item for own in new[judge].values() for item in own):
                    forecast.add(item.transcript, [judge], engine.cache)
            _log.info("Rechecking: %s.", forecast)
            with job.progress(engine, "Rechecking", forecast.items or 1):
                for judge in pending:
                    found[judge] = await recheck_judge(
                        workspace, engine, judge, frozen[judge], new[judge]
                    )

    if pending:
        run_blocking(check)
    return _summary(spend, [outcome for outcome in found.values() if outcome])


def _judges(job: Job) -> list[Judge]:
    """Those assigned; or, where none of them is calibrated, those used through `--model`."""
    judges: list[Judge] = []
    for panel in job.panels:
        calibrated = calibrated_judges(job.workspace, panel.dimension)
        is_assigned = {judge.name for judge in panel.judges} & {j.name for j in calibrated}
        is_chosen = is_assigned or job.options.get("model") or not calibrated
        judges += panel.judges if is_chosen else calibrated
    return judges


def _summary(spend: Spend, outcomes: Sequence[JudgeRecheck]) -> Recheck:
    by_dimension = defaultdict(list)
    for outcome in outcomes:
        by_dimension[outcome.judge.dimension].append(outcome)
    dimensions = {}
    for name, own in by_dimension.items():
        worst = min(own, key=lambda outcome: WORST_FIRST.index(outcome.result))
        dimensions[name] = replace(worst, members=own) if len(own) > 1 else worst
    result = overall_result(outcome.result for outcome in outcomes)
    # A scheduled job that has nothing to check must not look like one that found nothing wrong.
    result = "inconclusive" if result == "not_applicable" else result
    return Recheck(**asdict(spend), result=result, dimensions=dimensions)


class _Search:
    """Finds the labels that a record has not seen, and their transcripts."""

    def __init__(self, job: Job, record: Record, sources: Sequence[Sources | Run]) -> None:
        self.workspace, self.record, self.sources = job.workspace, record, sources
        root, reading = job.workspace.root, record.origin.reading
        before: dict[str, Any] = {
            "fields": reading.get("fields"),
            "join": [root / path for path in reading.get("join", ())],
            "policy": reading.get("policy") and root / reading["policy"],
        }
        now = {name: value for name, value in job.options.items() if value}
        self.job = Job(cast(Options, before | now))
        self.inputs = [root / path for path in record.origin.inputs if (root / path).exists()]
        self.seen = remembered(record.labelled)

    def new_labels(self, given: LabelSource, dimensions: Sequence[str]) -> NewLabels:
        dimension, contents = self.record.dimension, set(self.seen.values())
        inspected = self.workspace.records.of_dimension(dimension)
        development = {task for record in inspected for task in record.development}
        found: NewLabels = {}
        for origin, named in self._origins(given, dimensions):
            table = labels_path(self.workspace, origin).name
            ratings, transcripts = self._labelled(origin, named, table)
            items = label_items(match_ratings(ratings, transcripts), transcripts).get(dimension, [])
            items = [item for item in items if item.content not in contents]
            contents |= {item.content for item in items}
            examples = self.workspace.rubrics[dimension].examples
            found[table] = found.get(table, []) + (
                split_labels(items, 0, development, examples).certifying
            )
        return found

    def _origins(
        self, given: LabelSource, dimensions: Sequence[str]
    ) -> Iterator[tuple[LabelSource, Sequence[str]]]:
        """Where labels are, each with the dimensions that its unnamed labels could be about."""
        before, path = self.record.origin, labels_path(self.workspace, given).absolute()
        old_path = self.workspace.root / before.labels if before.labels else None
        stated = {
            name: value for name, value in asdict(given).items() if value not in (None, (), {})
        }
        is_given = bool(given.labels or given.label_field)
        is_same = before.label_field == given.label_field if given.label_field else path == old_path
        # How the labels were read before, `--source` above all, holds only for those labels.
        if is_same if is_given else before.label_field or (old_path and old_path.exists()):
            before = replace(before, labels=str(old_path) if old_path else None)
            yield replace(before, **stated), [self.record.dimension]
        if not is_same and (is_given or path.exists()):
            yield given, dimensions

    def _labelled(
        self, origin: LabelSource, dimensions: Sequence[str], table: str
    ) -> tuple[list[Rating], dict[str, Transcript]]:
        transcripts = {}
        if origin.label_field:
            transcripts = {t.id: t for t in transcripts_in(self.job, self.sources or self.inputs)}
            ratings = field_ratings(transcripts.values(), origin, dimensions)
        else:
            ratings = with_dimensions(read_labels(self.workspace, origin), dimensions)
        ratings = [rating for rating in ratings if rating.dimension == self.record.dimension]
        unseen = [r for r in settled_labels(ratings) if label_key(r, table) not in self.seen]
        warn_of_items(
            (rating.item for rating in unseen if rating.source is None),
            "their labels have no `source`; if people gave them, pass --source human",
        )
        ratings = [rating for rating in ratings if can_certify([rating.source or ""])]
        wanted = {
            label.item: label.content_hash
            for label in settled_labels(ratings)
            if label_key(label, table) not in self.seen
        }
        transcripts = transcripts or self._transcripts(wanted)
        warn_of_items(
            (item for item in wanted if item not in transcripts),
            "they have new labels, but no transcript here is plainly theirs. Pass the files as "
            "PATH, or put them under datasets/ (git ignores them there unless added with -f)",
        )
        return [r for r in ratings if r.item in wanted and r.item in transcripts], transcripts

    def _transcripts(self, wanted: dict[str, str | None]) -> dict[str, Transcript]:
        """By id. Without a `content_hash`, an id that two transcripts of a place share is none."""
        found: dict[str, Transcript] = {}
        places: list[Callable[[], Iterable[Transcript]]] = [
            partial(transcripts_in, self.job, self.sources or self.inputs)
        ]
        if not self.sources:
            places += [self._in_datasets, partial(self._in_runs, wanted)]
        wanted = dict(wanted)
        for place in places:
            candidates: defaultdict[str, dict[str, Transcript]] = defaultdict(dict)
            for one in place() if wanted else ():
                if one.id in wanted and wanted[one.id] in (None, one.content_hash):
                    candidates[one.id][one.content_hash] = one
            for name, own in candidates.items():
                del wanted[name]
                if len(own) == 1:
                    (found[name],) = own.values()
        return found

    def _in_datasets(self) -> Iterator[Transcript]:
        folder = self.workspace.datasets_folder
        for path in filter(is_data_file, walk(folder, lambda _: None) if folder.is_dir() else ()):
            with suppress(InputError):  # Labels, policies and the like are there too.
                yield from self.job.transcripts([path])

    def _in_runs(self, wanted: dict[str, str | None]) -> Iterator[Transcript]:
        for run in stored_runs(self.workspace.runs_folder):
            yield from run.transcripts(item for item in run if item.id in wanted)
