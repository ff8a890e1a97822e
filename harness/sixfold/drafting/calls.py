"""The calls that have a model draft rules, and what they gave."""

from collections.abc import Sequence

from sixfold.core.errors import IncompleteError
from sixfold.core.verdict import CAUSES
from sixfold.drafting.ask import Proposal, Proposals, requests_for
from sixfold.drafting.clauses import Clause
from sixfold.drafting.draft import from_proposals
from sixfold.drafting.source import Policies
from sixfold.judging.call import Fault, HostedModel, StructuredCall
from sixfold.judging.reply import UnusableReplyError


def drafting_calls(
    model: HostedModel, clauses: Sequence[Clause], found: Policies
) -> list[StructuredCall[Proposals]]:
    def has_a_real_quote(answer: Proposals) -> None:
        # Or one bad reply would be cached, and `draft` could never be run again to any use.
        if answer.rules and not from_proposals(answer.rules, clauses, ()).rules:
            raise UnusableReplyError("malformed", "No rule in it quotes the policy.")

    requests = requests_for(clauses, found.tools, model.spec.max_output_tokens)
    return [
        StructuredCall(model, request, Proposals, about=found.sample, check=has_a_real_quote)
        for request in requests
    ]


def proposals_in(answers: Sequence[Proposals | Fault]) -> list[Proposal]:
    """Raises `IncompleteError` if any call failed, since its rules would be missing."""
    proposals = []
    for answer in answers:
        if isinstance(answer, Fault):
            reason = answer.explanation or f"{CAUSES[answer.cause].capitalize()}."
            raise IncompleteError(
                f"The model's reply was refused, so nothing was written. {reason}"
            )
        proposals += answer.rules
    return proposals
