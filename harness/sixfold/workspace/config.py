"""`sixfold.yaml`: which model judges which dimension, and the bar that judges must clear."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from sixfold.core.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]


class Floors(Settings):
    """Lower bounds that a judge's agreement with people must clear."""

    agreement: Share = 0.80
    fail_recall: Share = 0.70
    pass_recall: Share = 0.85
    kappa: Share = 0.60
    labels_per_class: PositiveInt = 15


class Tolerances(Settings):
    """Upper bounds on a judge's biases."""

    position: Share = 0.10
    verbosity: Share = 0.10
    injection: Share = 0.10
    self_preference: Share = 0.15


def _names(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class DimensionSettings(Settings):
    """Who judges one dimension."""

    judge: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    """A folder under `judges/`, `embedded` or `checks`; several make a panel."""
    enabled: bool = True
    required: bool = False
    """An item that this dimension does not apply to is undecided."""
    floors: Floors | None = None
    """Only the floors named here differ from the workspace's."""


def _assignment(value: Any) -> Any:
    # YAML reads a bare `off` as false.
    if isinstance(value, bool) or value in ("off", None):
        return {"enabled": value in (True, None)}
    return {"judge": value} if isinstance(value, str | list) else value


class Redaction(Settings):
    """What to replace with placeholders before anything is sent or stored."""

    kinds: tuple[Literal["email", "phone", "card", "key"], ...] = ("email", "phone", "card", "key")
    patterns: dict[str, str] = Field(default_factory=dict)
    """Regular expressions of the user's own, by the name of their placeholder."""


def _redaction(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


class Config(Settings):
    """A workspace's settings. Every rubric under `rubrics/` is a dimension unless switched off."""

    version: Literal[1] = 1
    judge: Annotated[tuple[str, ...], BeforeValidator(_names), Field(min_length=1)] = ("embedded",)
    """Who judges the dimensions that name nobody."""
    dimensions: dict[str, Annotated[DimensionSettings, BeforeValidator(_assignment)]] = Field(
        default_factory=dict
    )
    policy: Annotated[str, Field(min_length=1)] | None = None
    """The file of rules for every item, from the workspace's folder. `--policy` replaces it."""
    floors: Floors = Floors()
    tolerances: Tolerances = Tolerances()
    renew_after_days: PositiveInt = 90
    fields: dict[str, str] = Field(default_factory=dict)
    """Where a record keeps each part of a transcript, such as `reference: info.answer`."""
    families: dict[str, Annotated[tuple[str, ...], BeforeValidator(_names)]] = Field(
        default_factory=dict
    )
    """The lineages of models and authors whose names do not tell, by name or glob."""
    redact: Annotated[Redaction | None, BeforeValidator(_redaction)] = None

    def policy_path(self, root: Path) -> Path | None:
        return root / self.policy if self.policy else None

    def assignment(self, dimension: str) -> DimensionSettings:
        return self.dimensions.get(dimension, DimensionSettings())

    def floors_for(self, dimension: str) -> Floors:
        own = self.assignment(dimension).floors
        return self.floors.model_copy(update=own.model_dump(exclude_unset=True) if own else {})
