"""`taxonomy.yaml`, which is the user's, and the record of which finding went to which mode."""

from collections import Counter
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import Struct
from pydantic import model_validator

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.settings import Settings, load_settings
from sixfold.core.verdict import OTHER
from sixfold.judging.rubric import CATEGORY_ID, Text
from sixfold.workspace.files import write_whole
from sixfold.workspace.yaml_lists import append_to_list

TAXONOMY_NAME = "taxonomy.yaml"
_HEADER = """\
# The ways in which your agent fails. Reword, add or remove modes, and commit this file.
# To rename or merge, list the old ids under the mode that stays, as `was: [old_id]`.
version: 1
modes: []
"""


class ModeEntry(Settings):
    """A recurring kind of mistake."""

    id: Text
    definition: Text
    dimension: str | None = None
    """The rubric that it would be a criterion of."""
    was: tuple[str, ...] = ()
    """The ids that it had before, or that were merged into it."""

    @property
    def wording(self) -> str:
        return digest(self.definition.split())[:12]


class Taxonomy(Settings):
    """The contents of `taxonomy.yaml`."""

    version: Literal[1] = 1
    modes: tuple[ModeEntry, ...] = ()

    @model_validator(mode="after")
    def _ids_are_usable(self) -> Self:
        ids = [name for mode in self.modes for name in {mode.id, *mode.was}]
        for name, count in Counter(ids).items():
            if count > 1:
                raise ValueError(f"`{name}` names {count} modes; to merge it, remove its own entry")
            if name == OTHER or not CATEGORY_ID.fullmatch(name):
                raise ValueError(f"`{name}` cannot be an id; write it like `gives_up_early`")
        return self

    @property
    def wordings(self) -> dict[str, str]:
        return {mode.id: mode.wording for mode in self.modes}

    def heirs(self, wordings: dict[str, str]) -> dict[str, str]:
        """Today's id for each earlier one that lives on: by its id, by `was`, or by its wording."""
        by_id = {name: mode.id for mode in self.modes for name in (mode.id, *mode.was)}
        by_wording = {mode.wording: mode.id for mode in self.modes}
        heirs = {name: by_id.get(name) or by_wording.get(own) for name, own in wordings.items()}
        return {name: heir for name, heir in heirs.items() if heir}


class Sorting(Struct, kw_only=True):
    """How a model sorted one run's or table's findings. It holds none of their words."""

    version: Literal[1] = 1
    model: str
    wordings: dict[str, str]
    """The modes that were on offer, each with a hash of its definition."""
    first: dict[str, str | None] = {}
    """By finding, its mode, or `None` if none fits."""
    second: dict[str, str | None] = {}
    """An independent answer, for a sample of them."""
    added: list[str] = []
    """The modes that its leftovers added to a taxonomy drawn from other runs."""
    is_explored: bool = False
    """Whether its leftovers were searched for new modes."""


def load_taxonomy(root: Path) -> Taxonomy:
    path = root / TAXONOMY_NAME
    return load_settings(Taxonomy, path) if path.exists() else Taxonomy()


def add_modes(root: Path, modes: list[ModeEntry]) -> None:
    """Append to the file, and leave the user's wording and comments as they are."""
    entries = [mode.model_dump(exclude_defaults=True) for mode in modes]
    append_to_list(root / TAXONOMY_NAME, "modes", entries, Taxonomy, if_missing=_HEADER)


def load_sorting(path: Path) -> Sorting | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Sorting)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Remove it, and run `sixfold failures --model ID`."
        ) from error


def save_sorting(path: Path, sorting: Sorting) -> None:
    write_whole(path, msgspec.json.encode(sorting))
