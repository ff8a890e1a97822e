"""The items as the report's scripts read them: compressed, in parts that are unpacked on demand."""

import zlib
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.incidents import Incident
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import CAUSES, Verdict
from sixfold.reporting.contents import Contents
from sixfold.reporting.html.transcript import transcript_data
from sixfold.reporting.wording import STANDINGS

MOST_BYTES = 18_000_000
"""Mail's own encoding adds a third, and 25 MB is a common limit."""

_VERDICTS_SHARE = 0.6
_PART_BYTES = 400_000


class Payload(Struct, frozen=True):
    """Each string is base64 of zlib of JSON."""

    index: str
    """All that the grid needs."""
    places: str
    """The numbers of the parts that hold each item's verdicts and transcript; each tool's users."""
    parts: dict[str, str]
    no_transcript: Counter[str]
    """The items whose transcripts did not fit, by status."""
    no_evidence: int
    """How many items' explanations and quotes did not fit."""


def payload(contents: Contents) -> Payload:
    """A row for every item, then as much evidence and as many transcripts as there is room for."""
    items, summary = contents.outlines, contents.summary
    order = _most_telling_first(items)
    index = {
        "dimensions": [(name, STANDINGS[own.standing]) for name, own in summary.dimensions.items()],
        "causes": CAUSES,
        "has_text": contents.has_text,
    }
    modes: defaultdict[str, list[str]] = defaultdict(list)
    for mode in contents.modes:
        for item_id in mode.item_ids:
            modes[item_id].append(mode.id)
    rows = (_row(item, summary.dimensions, modes.get(item.id, ())) for item in items)
    packed = _pack_with_rows(index, rows)
    modes.clear()
    parts: dict[str, str] = {}

    def fill(kind: str, values: Iterable[object], share: float) -> dict[int, int]:
        room = (MOST_BYTES - len(packed) - sum(map(len, parts.values()))) * share
        places: dict[int, int] = {}
        fitting = _fitting(zip(order, values, strict=False), room)
        for number, (positions, part) in enumerate(fitting):
            parts[f"{kind}-{number}"] = part
            places |= dict.fromkeys(positions, number)
        return places

    tools: defaultdict[str, list[int]] = defaultdict(list)

    def drawn(position: int, transcript: Transcript) -> object:
        for name in {call.name for _, call in transcript.numbered_calls()}:
            tools[name].append(position)
        return transcript_data(transcript)

    verdicts = (
        {
            "verdicts": [_keyless(item.verdicts[d]) for d in summary.dimensions],
            "incidents": [_incident(one, has_modes=contents.has_modes) for one in incidents],
        }
        for item, incidents in contents.with_incidents(order)
    )
    transcripts = map(drawn, order, contents.transcripts(contents.items(order)))
    places = {
        "verdicts": fill("verdicts", verdicts, _VERDICTS_SHARE if contents.has_text else 1),
        "transcripts": fill("transcripts", transcripts, 1),
    }
    lacking = (items[p].status for p in order if p not in places["transcripts"])
    no_evidence = len(items) - len(places["verdicts"])
    where = _pack({**places, "tools": sorted(tools.items())})
    return Payload(packed, where, parts, Counter(lacking), no_evidence)


def _row(item: Item, dimensions: Iterable[str], modes: Sequence[str]) -> dict[str, object]:
    verdicts = [item.verdicts[name] for name in dimensions]
    return {
        "id": item.id,
        "task": item.task,
        "author": item.author,
        "tags": [f"{name}={value}" for name, value in item.tags.items()],
        "request": item.request,
        "status": item.status,
        "statuses": [verdict.status for verdict in verdicts],
        "categories": [verdict.categories for verdict in verdicts],
        "modes": modes,
        "warnings": [
            f"{name}/{finding.criterion}"
            for name, verdict in item.verdicts.items()
            for finding in verdict.findings
            if finding.severity == "warn"
        ],
    }


def _incident(incident: Incident, *, has_modes: bool) -> dict[str, object]:
    return {
        "mode": incident.mode if has_modes else incident.lead.category,
        "findings": [(cited.dimension, cited.position) for cited in incident.findings],
    }


def _keyless(verdict: Verdict) -> Verdict:
    """Cache keys are of no use to a reader, and do not compress."""
    return replace(verdict, key=None, votes=tuple(map(_keyless, verdict.votes)))


def _most_telling_first(items: Sequence[Item]) -> list[int]:
    """Positions: failures, a few of every category before more of any; undecided; passes."""
    seen: Counter[tuple[str, str]] = Counter()
    ranks = []
    for item in items:
        own = [(d, category) for d, v in item.verdicts.items() for category in v.categories]
        seen.update(own)
        rank = min((seen[category] for category in own), default=0)
        ranks.append((("fail", "undecided", "pass").index(item.status), rank))
    return sorted(range(len(items)), key=ranks.__getitem__)


def _fitting(values: Iterable[tuple[int, object]], room: float) -> Iterator[tuple[list[int], str]]:
    for batch in _batches(values):
        part = _pack(batch)
        if len(part) <= room:
            room -= len(part)
            yield list(batch), part
        elif room < _PART_BYTES:  # Otherwise it was one huge value, and the next may fit.
            return


def _batches(values: Iterable[tuple[int, object]]) -> Iterator[dict[int, msgspec.Raw]]:
    batch: dict[int, msgspec.Raw] = {}
    size = 0
    for position, value in values:
        encoded = msgspec.json.encode(value)
        if batch and size + len(encoded) > _PART_BYTES:
            yield batch
            batch, size = {}, 0
        batch[position] = msgspec.Raw(encoded)
        size += len(encoded)
    if batch:
        yield batch


def _pack_with_rows(head: Mapping[str, object], rows: Iterable[object]) -> str:
    """`_pack` of the head with `rows` as its last key, without holding all of their JSON."""
    packer = zlib.compressobj()
    packed = bytearray(packer.compress(msgspec.json.encode(head)[:-1] + b',"rows":['))
    for number, row in enumerate(rows):
        packed += packer.compress(b"," * bool(number) + msgspec.json.encode(row))
    return b64encode(packed + packer.compress(b"]}") + packer.flush()).decode()


def _pack(value: object) -> str:
    return b64encode(zlib.compress(msgspec.json.encode(value))).decode()
