"""The folder that holds a project's configuration, rubrics, judges, data sets and runs."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sixfold.core.errors import InputError
from sixfold.core.settings import load_settings
from sixfold.judging.built_in import BUILT_IN, CHECKS
from sixfold.judging.call import HostedModel
from sixfold.judging.judge import Judge, Panel, needs_model
from sixfold.judging.model_judge import ModelJudge
from sixfold.judging.rubric import Rubric, load_rubric
from sixfold.providers.family import families_of
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import check_pin
from sixfold.providers.route import route_of
from sixfold.workspace.config import Config
from sixfold.workspace.models import Models
from sixfold.workspace.records import Records
from sixfold.workspace.run_lookup import find_run, latest_whole_run
from sixfold.workspace.runs import Run

CONFIG_NAME = "sixfold.yaml"
_STARTER = Path(__file__).parent.parent / "starter"
_DATASETS_IGNORE = """\
# Transcripts may hold your users' data, so git ignores all of this folder but the labels.
*
!*/
!.gitignore
!*labels*.csv
"""


class Workspace:
    """A folder with `sixfold.yaml`; or any other, which borrows the starter files."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_initialised = (root / CONFIG_NAME).is_file()
        home = root if self.is_initialised else _STARTER
        self.config_path = home / CONFIG_NAME
        self.config = load_settings(Config, self.config_path)
        self.rubrics_folder = (home if (home / "rubrics").is_dir() else _STARTER) / "rubrics"
        self.runs_folder = root / "runs"
        self.datasets_folder = root / "datasets"
        # Outside a workspace, nothing is written but `runs/`.
        self.judges_folder = (root if self.is_initialised else self.runs_folder) / "judges"
        self.models = Models(self.judges_folder)
        self.records = Records(self.judges_folder)

    @classmethod
    def find(cls, folder: str | Path | None = None) -> Self:
        """The workspace at `folder`; by default the nearest at or above the current folder."""
        if folder is not None:
            if not Path(folder).is_dir():
                raise InputError(
                    f"The workspace {folder} is not a folder. `sixfold init` makes one."
                )
            return cls(Path(folder).resolve())
        here = Path.cwd()
        return cls(next((p for p in (here, *here.parents) if (p / CONFIG_NAME).is_file()), here))

    def run(self, name: str | Run | None = None, *, whole: bool = False) -> Run:
        """The run with this id or start of one; `latest~N` is N runs before the latest.

        Args:
            name: By default, the latest.
            whole: With no name, pass over runs made with `--limit` or by `compare`.
        """
        if name is None and whole:
            return latest_whole_run(self.runs_folder)
        return find_run(self.runs_folder, name)

    def resolve(
        self, given: str | os.PathLike[str] | Run | None, *, folders: bool = False
    ) -> Run | Path:
        """The run or the file that an argument names; with none, the latest run.

        A run's name has no dot or slash, so a mistyped path is reported as a path.

        Args:
            given: A run, its name, or a path.
            folders: The caller reads folders too, so one of this name comes before a run.
        """
        if given is None or isinstance(given, Run):
            return self.run(given)
        path = Path(given)
        if path.is_file() or (folders and path.exists()) or path.suffix or len(path.parts) > 1:
            return path
        try:
            return self.run(str(given))
        except InputError as error:
            if str(given).startswith(("latest", "previous")):  # Nobody meant a file by these.
                raise
            raise InputError(f"{given}: no such file. {error}") from error

    @cached_property
    def rubrics(self) -> dict[str, Rubric]:
        """Every dimension's rubric, switched on or not, in the order of `sixfold.yaml`."""
        paths = self.rubric_paths()
        for name, assignment in self.config.dimensions.items():
            if name not in paths and assignment.enabled:
                raise InputError(
                    f"{self.config_path}: dimensions.{name}: there is no rubric "
                    f"{self.rubrics_folder / name}.yaml. Write it, or remove the line."
                )
        order = dict.fromkeys([*self.config.dimensions, *paths])
        return {name: load_rubric(paths[name]) for name in order if name in paths}

    def own_rubric(self, dimension: str) -> Path:
        """The file of one of `rubrics`, to be edited. A packaged one is an `InputError`."""
        if self.rubrics_folder != self.root / "rubrics":
            raise InputError("These are the packaged rubrics. `sixfold init` makes copies to edit.")
        return self.rubric_paths()[dimension]

    def rubric_paths(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.rubrics_folder.glob("*.y*ml"))}

    def families(self, model: str) -> frozenset[str]:
        """The lineages of a model or author; empty when unknown."""
        return families_of(model, self.config.families)

    def judge_families(self, model: ModelSpec) -> frozenset[str]:
        """A gateway's alias may show its family only in the id that it serves."""
        named = self.families(model.id) | self.families(model.served or "")
        return named.union(model.family)

    def panels(
        self,
        *,
        dimensions: Sequence[str] = (),
        models: Sequence[str] = (),
        api_base: str | None = None,
        api_key_env: str | None = None,
    ) -> list[Panel]:
        """Who judges what.

        Args:
            dimensions: Only these. By default, all that are switched on.
            models: Judges' names or model ids, in place of every assignment.
            api_base: The endpoint of those models.
            api_key_env: The variable that holds their key.
        """
        if (api_base or api_key_env) and not models:
            raise InputError("--api-base and --api-key-env go with --model. Name the model too.")
        if unknown := [name for name in dimensions if name not in self.rubrics]:
            raise InputError(
                f"There is no dimension {unknown[0]!r}. Use one of: {', '.join(self.rubrics)}."
            )
        chosen = dict(
            (m, None) if m in BUILT_IN else self.models.resolve(m, api_base, api_key_env)
            for m in models
        )
        if len(chosen) < len(set(models)):
            raise InputError(
                "Two of the models would be judges of one name. Give each its own "
                f"{self.models.path('NAME')}, and pass --model NAME."
            )
        panels = []
        for dimension in self.rubrics:
            assignment = self.config.assignment(dimension)
            if dimension in dimensions if dimensions else assignment.enabled:
                names = chosen or dict.fromkeys(assignment.judge or self.config.judge)
                judges = [self.judge(name, dimension, chosen.get(name)) for name in names]
                # A rubric of exact checks alone makes every member the same judge.
                distinct = tuple({judge.name: judge for judge in judges}.values())
                panels.append(Panel(dimension, distinct, assignment.required))
        return panels

    def judge(self, name: str, dimension: str, model: ModelSpec | None = None) -> Judge:
        """One judge. Its model is read from `judges/<name>/` unless given."""
        rubric = self.rubrics[dimension]
        if not needs_model(rubric):
            name = CHECKS
        record = self.records.load(name, dimension)
        common: dict[str, Any] = {
            "name": name,
            "dimension": dimension,
            "rubric": rubric,
            "folder": self.rubrics_folder,
            "epoch": record.epoch if record else 0,
        }
        if name in BUILT_IN:
            judge = BUILT_IN[name](**common)
            return replace(judge, families=self.families(judge.model_id or ""))
        spec = _checked(model or self.models.load(name))
        return ModelJudge(spec=spec, families=self.judge_families(spec), **common)

    def hosted_model(
        self, model: str, api_base: str | None = None, api_key_env: str | None = None
    ) -> HostedModel:
        """The model that `--model` names, for a question that is not a verdict."""
        if model in BUILT_IN:
            raise InputError(f"{model} can only grade. Give --model a hosted model's id.")
        name, spec = self.models.resolve(model, api_base, api_key_env)
        return HostedModel(name, _checked(spec))


def _checked(model: ModelSpec) -> ModelSpec:
    """An id that leads nowhere, or that can move, is refused before any work is done."""
    route_of(model)
    check_pin(model)
    return model


def create_workspace(root: Path) -> list[Path]:
    """Add whichever starter files the folder lacks, and return them. Nothing is overwritten."""
    starters = [path for path in sorted(_STARTER.rglob("*")) if path.is_file()]
    contents = {root / path.relative_to(_STARTER): path.read_bytes() for path in starters}
    contents[root / "datasets" / ".gitignore"] = _DATASETS_IGNORE.encode()
    contents[root / "runs" / ".gitignore"] = b"*\n"
    missing = [path for path in contents if not path.exists()]
    try:
        # Pins and records made before there was a workspace move into it.
        if (root / "runs" / "judges").is_dir() and not (root / "judges").exists():
            shutil.move(root / "runs" / "judges", root / "judges")
        (root / "judges").mkdir(parents=True, exist_ok=True)
        for path in missing:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents[path])
    except OSError as error:
        raise InputError(f"Cannot make a workspace in {root}: {error.strerror}.") from error
    return missing
