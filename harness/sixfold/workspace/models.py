"""The pinned models under `judges/`."""

import re
from pathlib import Path

import yaml

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.settings import load_settings, parse_settings
from sixfold.judging.built_in import BUILT_IN
from sixfold.providers.model import ModelSpec
from sixfold.workspace.files import write_whole


class Models:
    """The `model.yaml` files of a workspace, by the name of their folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self._folder.glob("*/model.yaml"))

    def path(self, name: str) -> Path:
        return self._folder / name / "model.yaml"

    def load(self, name: str) -> ModelSpec:
        if not self.path(name).is_file():
            known = ", ".join([*BUILT_IN, *self.names()])
            raise InputError(
                f"There is no judge named {name!r}: {self.path(name)} does not exist. Use one of "
                f"{known}, or write that file with the line `id: PROVIDER/MODEL`."
            )
        return load_settings(ModelSpec, self.path(name))

    def resolve(
        self, model: str, api_base: str | None, api_key_env: str | None
    ) -> tuple[str, ModelSpec]:
        """The name and settings that `--model` stands for: a judge's name, or a model id.

        An id that a folder already pins, at the same endpoint, is that judge, with its records.
        """
        known = {name: self.load(name) for name in self.names()}
        if model in known and api_base in (None, known[model].api_base):
            name, spec = model, known[model]
        else:
            given = {"id": known[model].id if model in known else model, "api_base": api_base}
            spec = parse_settings(ModelSpec, given, "--model")
            same = (n for n, s in known.items() if (s.id, s.api_base) == (spec.id, spec.api_base))
            name = next(same, None) or self._new_name(spec, taken={*known, *BUILT_IN})
            spec = known.get(name, spec)
        if api_key_env:
            given = spec.model_dump(exclude_unset=True) | {"api_key_env": api_key_env}
            spec = parse_settings(ModelSpec, given, "--api-key-env")
        return name, spec

    def as_pinned(self, name: str, spec: ModelSpec) -> ModelSpec:
        """`spec`, with the served id that its file holds by now."""
        if not self.path(name).is_file():
            return spec
        stored = self.load(name)
        if (stored.id, stored.api_base) != (spec.id, spec.api_base):
            raise InputError(f"{self.path(name)} changed meanwhile. Run the command again.")
        return spec.model_copy(update={"served": stored.served})

    def pin(self, name: str, spec: ModelSpec, served: str | None) -> None:
        """Write down the model, and the id that its first reply reported."""
        path = self.path(name)
        if path.exists():
            # Edited as text, to keep the user's comments and layout.
            text = path.read_text(encoding="utf-8-sig")
            if served is None:
                return
            text = re.sub(r"(?m)^served:.*\n?", "", text).rstrip("\n") + "\n"
            if text.lstrip().startswith("{"):
                text = yaml.safe_dump(yaml.safe_load(text), sort_keys=False)
        else:
            settings = spec.model_dump(mode="json", exclude_defaults=True)
            text = yaml.safe_dump({"version": spec.version, **settings}, sort_keys=False)
        if served is not None:
            text += yaml.safe_dump({"served": served})
        write_whole(path, text.encode())

    @staticmethod
    def _new_name(spec: ModelSpec, taken: set[str]) -> str:
        name = re.sub(r"[^\w.-]+", "-", spec.id.rpartition("/")[2]).strip(".-").lower()[:80]
        clashes = not name or name in taken
        return f"{name}-{digest(spec.id, spec.api_base)[:6]}" if clashes else name
