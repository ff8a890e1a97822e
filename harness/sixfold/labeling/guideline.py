"""A rubric as raters read it, and a ruling's way back into its file as an example."""

import re
from typing import cast

import yaml

from sixfold.core.errors import InputError
from sixfold.core.rating import UNCLEAR
from sixfold.core.settings import parse_settings
from sixfold.core.transcript import Severity, Transcript
from sixfold.judging.checks.base import NeedsValue, ValueCheck
from sixfold.judging.rendering import arguments_text
from sixfold.judging.rubric import Criterion, Example, Rubric, load_rubric
from sixfold.workspace.files import write_whole
from sixfold.workspace.workspace import Workspace

# A rubric also tells its judge how to write the reply, which is nothing that a rater does.
_FOR_THE_JUDGE = re.compile(r"(?:^|(?<=\. ))(?:Quote the|Cite the|Point to the|File a) [^.]*\. ?")
_UNSURE = re.compile(r"(?<=: )unsure\b")


def guideline(rubric: Rubric, transcript: Transcript | None = None) -> dict[str, list[str]]:
    """The rubric's paragraphs by heading, starting with its question."""

    def criteria(severity: Severity) -> list[str]:
        own = (_worded(c, transcript) for c in rubric.criteria if c.severity == severity)
        return list(filter(None, own))

    low_score = []
    if scale := rubric.scale:
        low_score = [f"It scores under {scale.pass_at:g}, from {scale.min:g} to {scale.max:g}."]
    guidance = _FOR_THE_JUDGE.sub("", rubric.guidance).strip()
    sections = {
        "Question": [rubric.question],
        "It fails if": criteria("block") + low_score,
        "How to tell": [guidance] if guidance else [],
        "These alone do not fail it": criteria("warn"),
        "Leave to the other questions": list(rubric.ignore),
        "Close calls": [_UNSURE.sub(UNCLEAR, case) for case in rubric.borderline],
        "Examples": [f"{e.text}\n{e.verdict.capitalize()}: {e.why}" for e in rubric.examples],
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def particulars(rubric: Rubric, transcript: Transcript) -> dict[str, list[str]]:
    """The lines of an item's guideline that rest on its own fields."""
    common = guideline(rubric)
    return {
        heading: [line for line in lines if line not in common.get(heading, ())]
        for heading, lines in guideline(rubric, transcript).items()
    }


def _worded(criterion: Criterion, transcript: Transcript | None) -> str | None:
    """A rater needs an exact check's limit or list to apply it, and one with none is no rule."""
    check = criterion.check
    if not isinstance(check, ValueCheck):
        return criterion.description
    values = []
    if check.value not in (None, ()):
        values.append(_shown(check.value))
    if transcript and (own := check.own_value(transcript, _shown)):
        values.append(f"for this item: {own}")
    if values:
        return f"{criterion.description} ({'; '.join(values)})"
    return None if isinstance(check, NeedsValue) else criterion.description


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    return f"{value:,.10g}" if isinstance(value, float) else arguments_text(value)


def add_example(workspace: Workspace, dimension: str, example: Example) -> str:
    """Put the example first in the rubric, and say what follows from it."""
    path = workspace.own_rubric(dimension)
    before = load_rubric(path)
    if any(own.content_hash == example.content_hash for own in before.examples):
        raise InputError(f"{path.name} already has this example. Change it there.")
    old = path.read_bytes().decode("utf-8-sig")
    new = _with_example(old.replace("\r\n", "\n"), example)
    try:
        after = parse_settings(Rubric, yaml.safe_load(new), str(path))
    except (yaml.YAMLError, InputError):
        after = None
    if after != before.model_copy(update={"examples": (example, *before.examples)}):
        raise InputError(f"{path.name} is laid out so that an example must be added by hand.")
    write_whole(path, new.replace("\n", "\r\n" if "\r\n" in old else "\n").encode())
    return (
        f"Added to {path.name}. Its judges are now stale, and this task no longer certifies "
        "them. Run `sixfold calibrate` when the rulings are done."
    )


def _with_example(text: str, example: Example) -> str:
    """A YAML library would drop the comments, so it only says where the lines go."""
    entry = yaml.safe_dump([example.model_dump()], sort_keys=False, allow_unicode=True, width=96)
    pairs = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader)).value
    key, value = next(((k, v) for k, v in pairs if k.value == "examples"), (None, None))
    if key is None or value is None:
        return f"{text.rstrip(chr(10))}\n\nexamples:\n{_indented(entry, 2)}"
    if value.value and not value.flow_style:
        at = text.index("\n", key.end_mark.index) + 1
        return text[:at] + _indented(entry, value.start_mark.column) + text[at:]
    at = value.start_mark.index + 1  # Just inside the `[`.
    return text[:at] + example.model_dump_json() + (", " if value.value else "") + text[at:]


def _indented(lines: str, width: int) -> str:
    return "".join(" " * width * bool(line) + f"{line}\n" for line in lines.split("\n")[:-1])
