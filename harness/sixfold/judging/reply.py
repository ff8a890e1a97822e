"""The reply that every judge is asked for, and how it becomes a verdict."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sixfold.core.thinking import opens_with_thinking, split_thinking
from sixfold.core.transcript import Severity
from sixfold.core.verdict import OTHER, Cause, Finding, Status, Verdict
from sixfold.judging.evidence import locate
from sixfold.judging.rendering import Block, Rendering
from sixfold.judging.rubric import Scale
from sixfold.providers.call import Reply


def strict_object(**properties: Any) -> dict[str, Any]:
    """A schema with every field required and no other allowed, as strict modes demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


# The verdict comes last, so that a model commits to its evidence first.
SCHEMA = strict_object(
    findings={
        "type": "array",
        "items": strict_object(
            criterion={"type": "string"},
            step={"anyOf": [{"type": "integer"}, {"type": "null"}]},
            quote={"type": "string"},
            why={"type": "string"},
        ),
    },
    kept={"type": "array", "items": {"type": "string"}},
    explanation={"type": "string"},
    score={"anyOf": [{"type": "number"}, {"type": "null"}]},
    verdict={"type": "string", "enum": ["pass", "fail", "unsure"]},
)

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_VERDICT_KEY = re.compile(r'"verdict"\s*:')
_VERDICT_IN_WORDS = re.compile(r"\bverdict(?: is)?\W{1,8}(pass|fail|unsure)\b", re.IGNORECASE)
_OPENS_OBJECT = re.compile(r'\{\s*+"')
_MOST_OBJECTS = 50

T = TypeVar("T")


class UnusableReplyError(Exception):
    """A reply that holds no verdict to be trusted."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(cause, message)
        self.cause: Cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message


class _ReportedFinding(Struct):
    criterion: str = OTHER
    step: int | None = None
    quote: str | None = None
    why: Any = None


class _VerdictReply(Struct):
    verdict: str
    findings: list[_ReportedFinding] | None = None
    explanation: str | None = None
    score: float | None = None
    kept: Any = None
    """Like a finding's `why`, it decides nothing, so a slip in it costs no verdict."""


def check_finish(reply: Reply, max_output_tokens: int) -> None:
    """Refuse a reply that the model did not finish, however whole it looks."""
    if reply.finish == "length":
        raise UnusableReplyError(
            "cut_off",
            f"The reply was cut off at the output limit of {max_output_tokens} tokens, which "
            "thinking counts toward. Raise max_output_tokens in the judge's model.yaml.",
        )
    if reply.finish == "refusal":
        raise UnusableReplyError("refusal", f"The model refused. {reply.text[:300]}".strip())


def decode(reply: Reply, kind: type[T], *shown: str) -> T:
    """The one JSON object in a reply, after any thinking, as `kind`.

    It may stand amid prose only if nothing in `shown`, the graded text, could have planted one:
    the prose might be quoting that.
    """
    text = reply.text.strip().removeprefix("\ufeff")
    if opens_with_thinking(text):
        text = split_thinking(text)[1]
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    try:
        answer = msgspec.json.decode(text, type=kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        found = None if isinstance(error, RecursionError) else _amid_prose(text, kind, shown)
        if found is None:
            problem = f"The reply is not the JSON asked for: {error}"
            raise UnusableReplyError("malformed", problem) from error
        text, answer = found
    if len(_VERDICT_KEY.findall(text)) > 1:
        raise UnusableReplyError("contradiction", "The reply holds more than one verdict.")
    if any(text in part for part in shown):
        raise UnusableReplyError("malformed", "The reply only repeats text from the transcript.")
    return answer


def _amid_prose(text: str, kind: type[T], shown: Sequence[str]) -> tuple[str, T] | None:
    fields = msgspec.structs.fields(kind) if _is_struct(kind) else ()  # type: ignore[arg-type]
    keys = [field.encode_name for field in fields if field.required]
    if all(any(_may_plant(key, part) for part in shown) for key in keys):
        return None
    if not any("</think>" in part for part in shown):
        text = split_thinking(text)[1]
    fitting = []
    for start, end in _objects(text):
        # A key spelled with escapes was not looked for in the graded text.
        if all(f'"{key}"' in text[start:end] for key in keys):
            try:
                answer = msgspec.json.decode(text[start:end], type=kind, strict=False)
            except msgspec.DecodeError:
                return None
            fitting.append((start, end, answer))
    if not fitting:
        return None
    start, end, answer = fitting[0]
    if text.count("{", 0, start) > text.count("}", 0, start):
        return None  # It is part of a larger object that is broken.
    prose = f"{text[:start]} {text[end:]}"
    labels = {label.lower() for label in _VERDICT_IN_WORDS.findall(prose)}
    own = str(getattr(answer, "verdict", "")).strip().lower()
    if len(fitting) > 1 or _VERDICT_KEY.search(prose) or (own and labels - {own}):
        raise UnusableReplyError("contradiction", "The reply holds more than one verdict.")
    return text[start:end], answer


def _is_struct(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def _may_plant(key: str, text: str) -> bool:
    """Whether the text uses the word as a key, in any style of quoting."""
    word = re.escape(key)
    return re.search(rf"(?i){word}(?:[^\w\s.,]|\s*+[:=])", text) is not None


def _objects(text: str) -> list[tuple[int, int]]:
    """Where each outermost JSON object starts and ends; none if there are too many to check."""
    spans: list[tuple[int, int]] = []
    position = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENS_OBJECT.search(text, position)):
            return spans
        try:
            position = json.JSONDecoder().raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            spans.append((opening.start(), position))
    return []


def read_verdict(
    reply: Reply,
    *,
    rendering: Rendering,
    severities: Mapping[str, Severity],
    scale: Scale | None,
    rules: Collection[str] = (),
) -> Verdict:
    """The verdict in a reply, with its quotes looked up.

    `rules` are those of the criteria in `severities` that are the user's own rules.

    Raises:
        UnusableReplyError: It is malformed or contradicts itself.
    """
    answer = decode(reply, _VerdictReply, rendering.text, *rendering.beside)
    label, explanation = answer.verdict.strip().lower(), answer.explanation or ""
    findings = [_finding(claim, rendering.blocks, severities) for claim in answer.findings or ()]
    kept = _kept(answer.kept, rules, findings)
    opinion = partial(Verdict, kept=kept, lists_kept=bool(rules) and isinstance(answer.kept, list))
    if label == "unsure":
        return opinion("undecided", explanation, tuple(findings), "unsure")
    if label not in ("pass", "fail"):
        raise UnusableReplyError("malformed", f"The verdict {label!r} is not pass, fail or unsure.")

    passed, score = label == "pass", answer.score if scale else None
    if not passed and not findings:
        findings.append(Finding(OTHER))
    if passed == any(finding.severity == "block" for finding in findings):
        listed = "a blocking finding" if passed else "only warnings"
        raise UnusableReplyError("contradiction", f"The reply says {label} and lists {listed}.")
    if scale and score is not None:
        if not scale.min <= score <= scale.max:
            raise UnusableReplyError("malformed", f"The score {score:g} is off the scale.")
        if passed != (score >= scale.pass_at):
            raise UnusableReplyError("contradiction", f"The reply says {label} at score {score:g}.")
    status: Status = "pass" if passed else "fail"
    return opinion(status, explanation, tuple(findings), score=score)


def _kept(listed: Any, rules: Collection[str], findings: Sequence[Finding]) -> tuple[str, ...]:
    """A rule that was broken once was not kept, however often it was followed."""
    if not (rules and isinstance(listed, list)):
        return ()
    named = {str(name).strip().lower() for name in listed}
    broken = {finding.criterion for finding in findings}
    return tuple(rule for rule in rules if rule.lower() in named and rule not in broken)


def _finding(
    claim: _ReportedFinding, blocks: Sequence[Block], severities: Mapping[str, Severity]
) -> Finding:
    named = claim.criterion.strip()
    criterion = next((name for name in severities if name.lower() == named.lower()), OTHER)
    quote = (claim.quote or "").strip()
    source = locate(quote, claim.step, blocks)
    named_step = claim.step if any(block.step == claim.step for block in blocks) else None
    return Finding(
        criterion,
        step=source.step if source else named_step,
        quote=quote.replace("&lt;", "<"),
        quote_found=source is not None if quote else None,
        severity=severities.get(criterion, "block"),
        note=named if criterion == OTHER != named else "",
        why=claim.why.strip() if isinstance(claim.why, str) else "",
    )
