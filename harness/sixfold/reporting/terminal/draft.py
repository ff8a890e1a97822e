"""What `draft` made of a policy, or of labels."""

import shlex
from collections.abc import Sequence

from sixfold.core.plural import plural
from sixfold.drafting.draft import Draft
from sixfold.drafting.edit import FEWEST_TO_WIN, RubricEdit
from sixfold.reporting.exports.rules_file import trial_result
from sixfold.reporting.numbers import points
from sixfold.reporting.terminal.console import say, say_next
from sixfold.reporting.terminal.run import print_spend
from sixfold.reporting.text import one_line

_MOST_ROWS = 8


def print_draft(draft: Draft, grade_arguments: Sequence[str]) -> None:
    """`grade_arguments` name the transcripts and the model, for the next command."""
    _print_list("These became no rule:", [one_line(clause, 76) for clause in draft.uncovered])
    _print_list(
        "Refused from the model's reply:",
        [one_line(f"{refused.id}: {refused.reason}") for refused in draft.refused],
    )
    _print_list(
        "Code could decide these. Each check is off until you switch it on in the file:",
        [
            f"{rule.id}: {rule.proposed.check['kind']} {trial_result(rule.proposed)}"
            for rule in draft.rules
            if rule.proposed
        ],
    )
    if draft.spend:
        print_spend(draft.spend)
    say(f"Drafted {plural(len(draft.rules), 'rule')} into {draft.output}.", "bold")
    if not draft.model:
        say("They follow the policy's layout. With --model, they are split and named by meaning.")
    command = shlex.join([*grade_arguments, "--policy", draft.output or "FILE"])
    say_next(f"read the file, then run `sixfold grade {command}`.")


def _print_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(title, "bold")
        for line in lines[:_MOST_ROWS]:
            say(f"  {line}")
        if len(lines) > _MOST_ROWS:
            say(f"  and {len(lines) - _MOST_ROWS:,} more")
        say()


def print_edit(edit: RubricEdit) -> None:
    if edit.diff:
        say(edit.diff)
    print_spend(edit.spend)
    found = (
        f"{edit.judge} disagrees with the {edit.dimension} labels on {edit.disagreements:,} of "
        f"{plural(edit.tasks, 'development task')}."
    )
    if edit.written_from:
        say(f"These {edit.tasks:,} tasks are now for development, and can no longer certify.")
    if not edit.written_from:
        say(f"{found} It takes {FEWEST_TO_WIN + 1} to write an edit and test it.", "bold")
        say(
            "Add labels with `sixfold label --review`. If some are kept to certify, --dev-share 1 "
            "gives them up to this."
        )
    elif not edit.diff:
        say(f"{found} The model saw nothing to add to the rubric.", "bold")
        say("To read the disagreements yourself: `sixfold calibrate --dev`.")
    else:
        say(
            f"{found} This edit was written from {len(edit.written_from):,} of them. On "
            f"{plural(edit.tested_on, 'other task')}, it agrees more on {edit.better:,} and less "
            f"on {edit.worse:,}: {points(edit.change)} points."
        )
        if not edit.recommended:
            say("It is not recommended, as that does not show it to be better.", "bold")
            say("To read the disagreements yourself: `sixfold calibrate --dev`.")
        elif edit.output:
            say(
                f"It is recommended. To apply it: `patch -p1 < {shlex.quote(edit.output)}`.", "bold"
            )
        else:
            say("It is recommended. Make the change, or save it with --output FILE.", "bold")
