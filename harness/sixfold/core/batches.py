"""Cutting a stream into parts that each fit in one prompt."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(things: Iterable[T], size_of: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """In order, with sizes that add up to `most` or less. A thing that is larger goes alone."""
    batch: list[T] = []
    size = 0
    for thing in things:
        if batch and size + size_of(thing) > most:
            yield batch
            batch, size = [], 0
        batch.append(thing)
        size += size_of(thing)
    if batch:
        yield batch
