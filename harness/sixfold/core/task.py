"""What makes two attempts attempts at the same work."""

from typing import NamedTuple


class TaskId(NamedTuple):
    """A task's name, within its data set if one is named. Two data sets' "task 7" differ."""

    name: str
    dataset: str | None = None

    def __str__(self) -> str:
        return f"{self.dataset}/{self.name}" if self.dataset else self.name
