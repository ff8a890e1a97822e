"""A draft as the YAML file that `--policy` reads, with notes for its reviewer in comments."""

import json
import textwrap
from collections.abc import Iterator

import yaml

from sixfold.core.plural import plural
from sixfold.drafting.draft import Draft, DraftRule, TriedCheck
from sixfold.reporting.text import one_line

_HEADER = """\
# Rules drafted {how}. Nothing uses them until you pass this file to --policy,
# or set `policy:` in sixfold.yaml. Reword, rename or delete any of them first.
# A `block` rule fails the conversation that breaks it; a `warn` rule is only counted.
# Judges are shown `id`, `severity` and `text`. `clause` is there for you to check them against.
"""
_WIDTH = 96


def rules_file(draft: Draft) -> str:
    how = "by a model" if draft.model else "from the policy's layout"
    parts = [_HEADER.format(how=how), "rules:", *map(_entry, draft.rules)]
    if draft.uncovered:
        parts += ["# These became no rule. Add one for any that the agent could break."]
        parts += [_yaml({"uncovered": [" ".join(text.split()) for text in draft.uncovered]})]
    return "\n".join(parts)


def trial_result(trial: TriedCheck) -> str:
    if not trial.tried:
        return "was not tried, as no transcripts were given"
    return f"fails {trial.broken:,} of {plural(trial.tried, 'transcript')}"


def _entry(rule: DraftRule) -> str:
    clause, *others = (" ".join(text.split()) for text in (rule.clause, *rule.other_clauses))
    entry = {"id": rule.id, "severity": rule.severity, "text": rule.text, "clause": clause}
    text = _yaml([{**entry, "other_clauses": others} if others else entry])
    notes = "".join(f"  # {line}\n" for line in _notes(rule.proposed)) if rule.proposed else ""
    return textwrap.indent(text + notes, "  ")


def _notes(trial: TriedCheck) -> Iterator[str]:
    yield f"The check below {trial_result(trial)}."
    for example in trial.examples:
        yield "  " + "".join(filter(str.isprintable, one_line(example, _WIDTH)))
    yield "If it covers the whole rule, remove its `# `: code then decides, and no judge does."
    yield f"check: {json.dumps(trial.check)}"


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=_WIDTH)
