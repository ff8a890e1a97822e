"""Remembering millions of values in about ten bytes each."""

import struct
from collections import defaultdict
from collections.abc import Hashable

_packed = struct.Struct("q").pack


class HashSet:
    """A set of 64-bit hashes, packed into byte strings. A `set` takes ten times more."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def add(self, value: Hashable) -> bool:
        """Remember the value, and say whether it is new."""
        number = hash(value)
        bucket, key = self._buckets[number & 0xFFFF], _packed(number)
        if key in bucket:
            return False
        bucket += key
        return True
