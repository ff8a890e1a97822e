"""`draft`: rules from a policy, as a file to review."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Unpack, overload

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources, flatten
from sixfold.api.options import WorkspaceOptions, takes_options
from sixfold.core.errors import InputError
from sixfold.core.plural import plural
from sixfold.core.run import Spend
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import OTHER
from sixfold.drafting.ask import Proposal, Proposals
from sixfold.drafting.calls import drafting_calls, proposals_in
from sixfold.drafting.draft import Draft, by_structure, from_proposals
from sixfold.drafting.source import Policies, clauses_to_draft, try_checks
from sixfold.engine.forecast import Forecast
from sixfold.judging.call import Fault, HostedModel, StructuredCall
from sixfold.readers.policy import read_policy
from sixfold.reporting.exports.rules_file import rules_file
from sixfold.reporting.text import one_line
from sixfold.workspace.files import write_whole


class DraftOptions(WorkspaceOptions, total=False):
    """How to read the transcripts, and how to reach the model."""

    fields: dict[str, str] | None
    join: str | Path | Sequence[str | Path] | None
    limit: int | None
    api_base: str | None
    api_key_env: str | None
    max_cost: float | None


@overload
def draft(
    *sources: Sources,
    output: str | Path | None = None,
    policy: str | Path | None = None,
    model: str | None = None,
    dry_run: Literal[False] = False,
    **options: Unpack[DraftOptions],
) -> Draft: ...
@overload
def draft(
    *sources: Sources,
    output: str | Path | None = None,
    policy: str | Path | None = None,
    model: str | None = None,
    dry_run: bool,
    **options: Unpack[DraftOptions],
) -> Draft | Forecast: ...
@takes_options
def draft(
    *sources: Sources,
    output: str | Path | None = None,
    policy: str | Path | None = None,
    model: str | None = None,
    dry_run: bool = False,
    **options: Unpack[DraftOptions],
) -> Draft | Forecast:
    """Draft rules from the policy in the transcripts, or in a file. Nothing uses them unasked.

    Args:
        sources: Transcripts. They give the policy, and proposed checks are tried on them.
        output: A new YAML file to write, for `policy=` in `grade`.
        policy: A file of prose to draft from, in place of the transcripts' system messages.
        model: A hosted model that splits, merges and names the rules, and proposes exact checks.
            Without one, the rules follow the policy's layout.
        dry_run: Return the calls and price, and send and write nothing.
        options: See `DraftOptions`.

    Raises:
        InputError: There is no policy, or the output exists.
        IncompleteError: The model gave no usable reply.
    """
    job, path = Job(options), _new_file(Path(output)) if output else None
    endpoint = options.get("api_base"), options.get("api_key_env")
    if any(endpoint) and not model:
        raise InputError("--api-base and --api-key-env go with --model. Name the model too.")
    hosted = job.workspace.hosted_model(model, *endpoint) if model else None
    given = list(flatten(sources))  # They are read again to try the checks.
    if not (given or policy):
        raise InputError("Name the transcripts that hold the policy, or give it with --policy.")

    def transcripts() -> Iterator[Transcript]:
        return job.transcripts([given]) if given else iter(())

    found = Policies(transcripts())
    warnings = job.report.warnings() if given else []
    wordings = [job.redacted(_prose(Path(policy)))] if policy else found.commonest
    clauses, varying = clauses_to_draft(wordings)
    rubrics = job.workspace.rubrics.values()
    taken = {OTHER, *(c.id for r in rubrics if "rules" in r.sees for c in r.criteria)}
    calls = drafting_calls(hosted, clauses, found) if hosted else []
    if dry_run:
        forecast = Forecast(items=found.transcripts)
        with job.cache() as cache:
            forecast.add_calls(calls, cache)
        return forecast
    if hosted:
        spend = Spend()
        proposals = _ask(job, hosted, calls, spend)
        result = replace(from_proposals(proposals, clauses, taken), model=model, spend=spend)
        if any(rule.proposed for rule in result.rules):
            try_checks(result, transcripts(), found.tools)
    else:
        result = by_structure(clauses, taken)
    if not result.rules:
        raise InputError(
            f"No rule was found in the policy, which begins {one_line(wordings[0], 60)!r}. If the "
            "rules are elsewhere, give that file with --policy."
        )

    if varying:
        result.uncovered += [clause.text for clause in varying]
        warnings.append(
            f"No rule was made of {plural(len(varying), 'clause')} whose wording differs between "
            "transcripts."
        )
    if found.others and not policy:
        warnings.append(
            f"These rules are from the commonest policy. {found.others:,} of "
            f"{found.transcripts:,} transcripts have another or none: draft and grade those apart."
        )
    result.transcripts, result.warnings = found.transcripts, warnings
    if path:
        write_whole(path, rules_file(result).encode())
        result.output = str(path)
    return result


def _new_file(path: Path) -> Path:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The rules are written as YAML, so --output must end in .yaml: {path}")
    if path.exists():
        raise InputError(f"{path} exists, and may hold your edits. Delete it, or name another.")
    return path


def _prose(path: Path) -> str:
    if prose := read_policy(path)[0]:
        return prose
    raise InputError(f"{path} is already a list of rules. Pass it to `sixfold grade --policy`.")


def _ask(
    job: Job, model: HostedModel, calls: Sequence[StructuredCall[Proposals]], spend: Spend
) -> list[Proposal]:
    async def ask() -> Sequence[Proposals | Fault]:
        async with job.engine(spend=spend, models=[model]) as engine:
            return await engine.run(calls)

    return proposals_in(run_blocking(ask))
