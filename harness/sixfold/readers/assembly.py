"""Drafts made into transcripts, with ids, side files and all else that the user adds."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.policy import policy_hash
from sixfold.core.transcript import Rule, Transcript
from sixfold.readers.calls import SortedDraft, join_calls
from sixfold.readers.columns import Columns, FieldMap
from sixfold.readers.draft import LogDraft
from sixfold.readers.files import RECORD_ERRORS, describe
from sixfold.readers.ids import Ids, derive_task, own_id
from sixfold.readers.inputs import Input
from sixfold.readers.items import build
from sixfold.readers.joins import SideFile, open_cells
from sixfold.readers.jsonfiles import plain_value
from sixfold.readers.leftovers import check, unread_request
from sixfold.readers.policy import joined_rules, read_policy
from sixfold.readers.records import NoConversationError, read_conversation
from sixfold.readers.report import ReadReport
from sixfold.readers.values import as_text


class ReadOptions(Struct, kw_only=True, dict=True):
    """What the user adds to, or says about, the transcripts."""

    fields: dict[str, str] = {}
    """Our name for a value, to the column or dotted path that holds it."""
    shared_fields: dict[str, str] = {}
    """The same, from settings that serve many inputs, so that one may match nothing."""
    join: tuple[Path, ...] = ()
    """Files that supply references, policies, tags or any field, by id, task or input."""
    policy: Path | None = None
    """Rules or prose that apply to every item, besides any of its own."""
    author: str | None = None
    dataset: str | None = None
    tags: dict[str, str] = {}

    @cached_property
    def given_policy(self) -> tuple[str, tuple[Rule, ...], str]:
        """The policy's prose, rules and hash. It is read once, however many readings there are."""
        prose, rules = read_policy(Path(self.policy)) if self.policy else ("", ())
        return prose, rules, policy_hash(prose, rules)


class Assembly:
    """Finishes every transcript of one reading, whichever source it came from."""

    def __init__(self, options: ReadOptions, report: ReadReport) -> None:
        self.mapping = FieldMap(options.shared_fields | options.fields)
        self._options, self._report = options, report
        self._sides = [SideFile(Path(path), self.mapping) for path in options.join]
        self._prose, self._rules, self._policy = options.given_policy
        self._adds = any((options.policy, options.author, options.dataset, options.tags))
        self._ids = Ids(report)

    def from_drafts(
        self, drafts: Iterable[LogDraft], source: Input, kind: str = ""
    ) -> Iterator[Transcript]:
        for found in join_calls(self._with_steps(drafts, source)):
            draft, columns = found.draft, found.columns
            place = source.place(draft.line)
            item_id = self._ids.take(own_id(columns.named), source, found.number, place)
            try:
                item = build(draft, columns, item_id, place)
            except RECORD_ERRORS as error:
                source.fault(f"{place}: {describe(error)}.")
            else:
                self._report.formats[kind or draft.format] += 1
                if draft.format == "table" and "input" not in columns.named:
                    item = self._without_input(item, columns)
                yield self._with_options(item) if self._adds else item

    def adopt(self, item: Transcript, source: Input, kind: str) -> Transcript:
        """A caller's own transcript, with whatever a reader would have filled in."""
        try:
            msgspec.json.encode(item)
        except (UnicodeEncodeError, TypeError):
            item = msgspec.convert(plain_value(item), Transcript)
        source.records += 1
        self._report.formats[kind] += 1
        place = item.source or source.name
        item = replace(
            item,
            id=self._ids.take(item.id, source, source.records, source.name),
            task=item.task or derive_task(item.steps, item.context, place),
            author=item.author or next(iter(item.models), None),
            source=place,
        )
        return self._with_options(item)

    def mistake(self) -> str | None:
        """Names a joined file or a given field that nothing so far has matched."""
        for name, path in self._options.fields.items():
            if name in self.mapping.unused:
                return (
                    f"No record has a value under `{path}`, which the field `{name}` is mapped to. "
                    "Mend the `--field`; `sixfold show PATH` lists the fields."
                )
        return next((side.unmatched() for side in self._sides if not side.is_used), None)

    def unused(self) -> Iterator[str]:
        """Warnings about joined rows and mapped fields that no record has needed."""
        yield from filter(None, (side.unmatched() for side in self._sides))
        for name, path in self.mapping.unused.items():
            yield f"No record has `{path}`, which the field `{name}` is mapped to."

    def _with_steps(self, drafts: Iterable[LogDraft], source: Input) -> Iterator[SortedDraft]:
        for draft in drafts:
            source.records += 1
            try:
                columns = self.mapping.sort(draft.record)
                if columns.rest and draft.format == "table":
                    columns.rest = open_cells(columns.rest)
                if not draft.steps:
                    for side in self._sides:  # They may supply the input or the messages.
                        request = as_text(columns.named.get("input"))
                        side.supply(columns, source.default_id(source.records), request)
                    read_conversation(draft, columns, self.mapping)
                check(draft)
                for side in self._sides:
                    request = next((step.text for step in draft.steps if step.role == "user"), "")
                    side.supply(columns, source.default_id(source.records), request)
            except RECORD_ERRORS as error:
                problem = f"{source.place(draft.line)}: {describe(error)}."
                source.fault(problem, unrelated=isinstance(error, NoConversationError))
            else:
                yield SortedDraft(draft, columns, source.records)

    def _without_input(self, item: Transcript, columns: Columns) -> Transcript:
        if item.request or item.context:
            return item
        if gap := unread_request(columns):
            return replace(item, partly_read=gap)
        self._report.without_request += 1
        return item

    def _with_options(self, item: Transcript) -> Transcript:
        options = self._options
        return replace(
            item,
            author=options.author or item.author,
            dataset=options.dataset or item.dataset,
            tags=options.tags | item.tags,
            policy="\n\n".join(dict.fromkeys(filter(None, (self._prose, item.policy)))),
            given_policy=self._policy or item.given_policy,
            rules=joined_rules(self._rules, item.rules),
        )
