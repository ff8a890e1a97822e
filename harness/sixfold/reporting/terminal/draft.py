"""What `draft` made of a policy."""

import shlex
from collections.abc import Sequence

from sixfold.core.plural import plural
from sixfold.drafting.draft import Draft
from sixfold.reporting.exports.rules_file import trial_result
from sixfold.reporting.terminal.console import say
from sixfold.reporting.terminal.run import print_spend
from sixfold.reporting.text import one_line

_MOST_ROWS = 8


def print_draft(draft: Draft, grade_arguments: Sequence[str]) -> None:
    """`grade_arguments` name the transcripts and the model, for the next command."""
    _print_list("These became no rule:", [one_line(clause, 96) for clause in draft.uncovered])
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
    say(f"Read the file, then run `sixfold grade {command}`.")


def _print_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(title, "bold")
        for line in lines[:_MOST_ROWS]:
            say(f"  {line}")
        if len(lines) > _MOST_ROWS:
            say(f"  and {len(lines) - _MOST_ROWS:,} more")
        say()
