"""What the commands that read transcripts or call judges have in common."""

import dataclasses
import os
from collections.abc import (
    AsyncIterator,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import (
    AbstractContextManager,
    aclosing,
    asynccontextmanager,
    closing,
    contextmanager,
)
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Unpack, cast

from msgspec.structs import replace

from sixfold.api.options import Options
from sixfold.core.errors import InputError
from sixfold.core.run import JudgeInfo, Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.budget import Budget
from sixfold.engine.engine import Engine
from sixfold.engine.model_queue import ModelQueue
from sixfold.engine.workers import LocalWorkers, Workers
from sixfold.judging.call import HostedModel
from sixfold.judging.checks import validate_policy
from sixfold.judging.judge import Judge, Panel
from sixfold.providers.agent_cost import with_cost
from sixfold.readers.frames import is_frame
from sixfold.readers.in_memory import is_one_log, sources_in
from sixfold.readers.sample import sample_tasks
from sixfold.readers.transcripts import ReadOptions, ReadReport, TranscriptSource, read_transcripts
from sixfold.workspace.cache import Cache
from sixfold.workspace.database import open_database, write_database
from sixfold.workspace.workspace import Workspace

if TYPE_CHECKING:
    from sixfold.workspace.privacy import Privacy

Sources = TranscriptSource | Sequence[TranscriptSource]


@dataclass(frozen=True, eq=False)
class Job:
    """A command's workspace, input and judges. The `with_` methods give a changed copy."""

    given: Mapping[str, Any]
    """The command's keyword arguments. Those that are not `Options` are the command's own."""
    _panels: Sequence[Panel] | None = None
    _workspace: Workspace | None = None
    _reports: list[ReadReport] = field(default_factory=lambda: [ReadReport()])
    one_at_a_time: bool = False
    """Each reading is one item of an endless input, so a field need not match it."""

    def __post_init__(self) -> None:
        for name, least in (("limit", 1), ("sample", 1), ("concurrency", 1), ("max_cost", 0)):
            value = self.given.get(name)
            if value is not None and not value >= least:
                raise InputError(
                    f"--{name.replace('_', '-')} must be {least} or more, not {value}."
                )

    def with_options(self, **changes: Unpack[Options]) -> "Job":
        """The same job and workspace, but for these options."""
        return dataclasses.replace(self, given={**self.given, **changes}, _workspace=self.workspace)

    def with_panels(self, panels: Iterable[Panel]) -> "Job":
        """The same job, with these judges in place of those that its options name."""
        return dataclasses.replace(self, _panels=tuple(panels), _workspace=self.workspace)

    @cached_property
    def options(self) -> Options:
        """A view that cannot be changed."""
        shared = {k: v for k, v in self.given.items() if k in Options.__annotations__}
        return cast(Options, MappingProxyType(shared))

    @cached_property
    def workspace(self) -> Workspace:
        return self._workspace or Workspace.find(self.options.get("workspace"))

    @property
    def report(self) -> ReadReport:
        """What the latest `transcripts` stream, of this job or a copy, has met so far."""
        return self._reports[0]

    @cached_property
    def panels(self) -> list[Panel]:
        if self._panels is not None:
            return list(self._panels)
        return self.workspace.panels(
            dimensions=_listed(self.options.get("dimensions")),
            models=_listed(self.options.get("model")),
            api_base=self.options.get("api_base"),
            api_key_env=self.options.get("api_key_env"),
        )

    @property
    def judges(self) -> list[Judge]:
        return [judge for panel in self.panels for judge in panel.judges]

    def transcripts(self, sources: Sequence[Sources]) -> Iterator[Transcript]:
        """Stream the input, as judges and checks are to see it."""
        self._reports[0] = ReadReport()
        stream = read_transcripts(flatten(sources), self._reading, self.report)
        stream = islice(stream, self.options.get("limit"))
        if size := self.options.get("sample"):
            stream = sample_tasks(stream, size, self.report)
        stream = map(with_cost, stream)
        return map(self._redactor.transcript, stream) if self._redactor else stream

    @cached_property
    def _reading(self) -> ReadOptions:
        options = self.options
        policy = options.get("policy") or self.workspace.config.policy_path(self.workspace.root)
        if policy:
            validate_policy(Path(policy))
        shared, fields = self.workspace.config.fields, dict(options.get("fields") or {})
        return ReadOptions(
            fields={} if self.one_at_a_time else fields,
            shared_fields=shared | fields if self.one_at_a_time else shared,
            join=tuple(map(Path, _listed(options.get("join")))),
            policy=Path(policy) if policy else None,
            author=options.get("author"),
            dataset=options.get("dataset"),
            tags=dict(options.get("tags") or {}),
        )

    def redacted(self, text: str) -> str:
        """Text to be stored beside the transcripts, such as a warning that quotes one."""
        return self._redactor.text(text) if self._redactor else text

    @cached_property
    def _redactor(self) -> "Privacy | None":
        if not (redact := self.workspace.config.redact):
            return None
        from sixfold.workspace.privacy import Privacy

        return Privacy(self.workspace, redact)

    @contextmanager
    def cache(self) -> Iterator[Cache]:
        """The cache, for reading only: it takes no lock and makes no file."""
        with open_database(self.workspace.runs_folder) as database:
            yield Cache(database)

    @asynccontextmanager
    async def engine(
        self,
        judges: Sequence[Judge] | None = None,
        spend: Spend | None = None,
        *,
        models: Sequence[HostedModel] = (),
    ) -> AsyncIterator[Engine]:
        """An engine on the workspace's store. It holds the lock: do not nest two.

        Args:
            judges: Who will be called. By default the job's, unless `models` are given.
            spend: Where to count what the calls use.
            models: Those that will be asked something other than a verdict.
        """
        if judges is None and not models:
            judges = self.judges
        hosted = [*models, *(judge.hosted for judge in judges or () if judge.hosted)]
        # Pins are read under the lock: the process that held it may have written one.
        async with (
            write_database(self.workspace.runs_folder) as database,
            self.engine_on(Cache(database), hosted, spend) as engine,
        ):
            yield engine

    @asynccontextmanager
    async def engine_on(
        self, cache: Cache, models: Iterable[HostedModel], spend: Spend | None = None
    ) -> AsyncIterator[Engine]:
        """An engine within the job's limits, on any cache, such as one in memory. No lock."""
        budget = Budget(spend or Spend(), self.options.get("max_cost"))
        pins, concurrency = self.workspace.models, self.options.get("concurrency")
        new_engine: Callable[[Cache, dict[str, ModelQueue], Budget, Workers], Engine] = Engine
        if self.options.get("batch"):
            from sixfold.engine.batch import BatchEngine

            new_engine = partial(BatchEngine, folder=self.workspace.runs_folder)
        with self._workers() as workers:
            queues = {
                name: ModelQueue(
                    name, pins.as_pinned(name, spec), pins, budget, workers, concurrency
                )
                for name, spec in dict(models).items()
            }
            async with aclosing(new_engine(cache, queues, budget, workers)) as engine:
                yield engine

    def _workers(self) -> AbstractContextManager[Workers]:
        if not (address := self.options.get("ray")):
            return closing(LocalWorkers())
        if self.options.get("batch"):
            raise InputError("--batch leaves the calls to the provider, so --ray has none to make.")
        from sixfold.engine.cluster import LOCAL, ray_workers

        return ray_workers(LOCAL if address is True else address)

    def info(self, judge: Judge, engine: Engine) -> JudgeInfo:
        """Who a judge is, now that the engine's replies may have pinned its model."""
        if (queue := engine.queues.get(judge.name)) is None:
            return judge.info
        families = tuple(sorted(self.workspace.judge_families(queue.spec)))
        return replace(judge.info, served=queue.spec.served, families=families)

    @contextmanager
    def progress(self, engine: Engine, title: str, total: int | None = None) -> Iterator[None]:
        """A progress bar over the next `engine.each`: of `total` items, or of the input stream."""
        if not self.options.get("progress"):
            yield
            return
        from sixfold.reporting.terminal.progress import progress_bar

        start = engine.done
        with progress_bar(
            title,
            done=lambda: engine.done - start,
            total=lambda: total or self._expected_items(),
            spend=engine.spend,
        ):
            yield

    def _expected_items(self) -> float | None:
        if self.report.sample:
            return self.report.sample.items
        read, share = sum(self.report.formats.values()), self.report.fraction_read
        expected = read / share if share else None
        limit = self.options.get("limit")
        return min(expected, limit) if expected and limit else expected or limit


def flatten(sources: Sequence[Sources]) -> Iterable[Any]:
    """Each source, whether given alone or in a collection. One log in a list is one source."""
    groups = list(map(_sources_of, sources))
    each = chain.from_iterable(groups)
    # A list lets the reader check every path, and size up the work, before it starts.
    return list(each) if all(isinstance(group, Sequence) for group in groups) else each


def _sources_of(given: Any) -> Iterable[Any]:
    if isinstance(given, str | os.PathLike | Transcript | Mapping) or is_frame(given):
        return [given]
    if isinstance(given, Sequence):
        return [given] if is_one_log(given) else given
    return sources_in(given)


def _listed(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
