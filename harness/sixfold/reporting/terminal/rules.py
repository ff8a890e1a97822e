"""Results rule by rule."""

import shlex
from itertools import islice

from sixfold.drafting.clauses import DIRECTIVE
from sixfold.drafting.source import instructions
from sixfold.reporting.terminal.console import say
from sixfold.workspace.runs import Run

_ITEMS_LOOKED_AT = 5


def print_rules_hint(run: Run) -> None:
    """After grading, the way to a table of rules: `failures`, or `draft` if there are none yet."""
    if "rules" not in run.dimensions:
        return
    first = list(run.transcripts(list(islice(run, _ITEMS_LOOKED_AT))))
    if any(transcript.rules for transcript in first):
        say("To see how often each rule is broken: `sixfold failures --dimension rules`.")
    elif any(DIRECTIVE.search(instructions(transcript)) for transcript in first):
        inputs = run.summary.inputs
        paths = shlex.quote(inputs[0]) if len(inputs) == 1 else "PATH"
        source = "--policy FILE" if first[0].given_policy else paths
        say(
            f"To count failures rule by rule, turn the policy into rules: `sixfold draft {source}`."
        )
