"""The bytes in the store's rows. Damage to one row costs that row, and nothing else."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import msgspec
import zstandard
from msgspec.structs import replace

from sixfold.core.run import Counts, DimensionSummary, Item, RunSummary
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict

T = TypeVar("T")

TRANSCRIPT_BY_KEY = "SELECT transcript FROM transcripts WHERE key = ?"

decode_item = msgspec.json.Decoder(Item).decode
decode_summary = msgspec.json.Decoder(RunSummary).decode
_TRANSCRIPT = msgspec.json.Decoder(Transcript)
# A damaged row may have another type, and a damaged frame may claim any size.
_DAMAGE = (msgspec.DecodeError, zstandard.ZstdError, UnicodeError, TypeError, MemoryError)


def if_intact(decode: Callable[[bytes], T], stored: bytes) -> T | None:
    """What the bytes hold, or `None` if they are damaged."""
    try:
        return decode(stored)
    except _DAMAGE:
        return None


def fitting(item: Item | None, summary: RunSummary) -> Item | None:
    """The item, unless damage has left it with other dimensions than its run's."""
    return item if item and item.verdicts.keys() <= summary.dimensions.keys() else None


def damaged_item(item_id: str, summary: RunSummary) -> Item:
    """What stands for an item whose row is damaged: it is undecided on every dimension."""
    verdicts = dict.fromkeys(summary.dimensions, Verdict("undecided", cause="damaged"))
    return Item(id=item_id, task=item_id, status="undecided", verdicts=verdicts, content_hash="")


def recounted(summary: RunSummary, items: Iterable[Item]) -> RunSummary:
    """The summary, with its totals worked out afresh from these items."""
    dimensions = {
        name: DimensionSummary(standing=totals.standing, judges=totals.judges)
        for name, totals in summary.dimensions.items()
    }
    summary = replace(summary, items=0, overall=Counts(), dimensions=dimensions)
    for item in items:
        summary.add(item)
    return summary


class Packer:
    """Compresses texts, with a checksum. Each thread needs its own."""

    def __init__(self) -> None:
        self.pack = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self._unpack = zstandard.ZstdDecompressor().decompress

    def text(self, packed: bytes) -> str:
        return self._unpack(packed).decode()

    def transcript(self, packed: bytes) -> Transcript:
        return _TRANSCRIPT.decode(self._unpack(packed))

    def is_vouched_for(self, packed: bytes) -> bool:
        """Whether a checksum holds. Format 1 wrote none."""
        is_whole = bool(if_intact(self._unpack, packed))
        return is_whole and zstandard.get_frame_parameters(packed).has_checksum
