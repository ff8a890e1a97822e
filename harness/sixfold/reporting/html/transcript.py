"""A transcript as the data that `static/transcript.js` draws."""

from sixfold.core.plural import plural
from sixfold.core.transcript import ToolCall, Transcript
from sixfold.judging.rendering import arguments_text
from sixfold.reporting.numbers import money


def transcript_data(transcript: Transcript) -> dict[str, object]:
    """What a person reads to judge an item, for `msgspec.json.encode`.

    It never holds the id, author, models, tags or other fields (labels and rewards among them),
    so it is fit for blind labelling.
    """
    expected = transcript.expected_calls
    return {
        "policy": transcript.policy,
        "rules": transcript.rules,
        "tools": [
            f"{t.name}: {t.description} {arguments_text(t.parameters)}" for t in transcript.tools
        ],
        "documents": transcript.context,
        "steps": [
            {
                **{key: value for key in _STEP_FIELDS if (value := getattr(step, key))},
                "calls": [_call(call) for call in step.calls],
            }
            for step in transcript.steps
        ],
        "answer_step": transcript.answer_step,
        "error": transcript.error,
        "references": transcript.references,
        "expected_calls": expected and [_call(call) for call in expected],
        "usage": _usage(transcript),
    }


_STEP_FIELDS = ("role", "text", "name", "is_error", "thinking", "unseen", "subagent")


def _call(call: ToolCall) -> tuple[str, str]:
    # As text, since JavaScript would round a long number.
    return call.name, arguments_text(call.arguments)


def _usage(transcript: Transcript) -> list[str]:
    tokens = {"input token": transcript.input_tokens, "output token": transcript.output_tokens}
    usage = [plural(len(transcript.steps), "step")]
    usage += [plural(count, noun) for noun, count in tokens.items() if count is not None]
    if transcript.cost_usd is not None:
        usage.append(money(transcript.cost_usd))
    if transcript.seconds is not None:
        usage.append(f"{transcript.seconds:,.1f} s")
    return usage
