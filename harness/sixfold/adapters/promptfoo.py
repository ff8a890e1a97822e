"""A Python assertion for promptfoo."""

from collections.abc import Callable
from typing import Any

from sixfold.adapters._judgement import judge
from sixfold.adapters._reading import transcript_of
from sixfold.api.grader import Grader
from sixfold.core.transcript import Transcript


def assertion(grader: Grader) -> Callable[[Any, dict[str, Any]], dict[str, Any]]:
    """A `get_assert` whose result has a component and a named score for each dimension."""

    def get_assert(output: Any, context: dict[str, Any]) -> dict[str, Any]:
        judged = judge(grader, lambda: _transcript(output, context))

        def result(status: str, dimension: str | None = None) -> dict[str, Any]:
            is_pass = status == "pass"
            return {"pass": is_pass, "score": int(is_pass), "reason": judged.reason(dimension)}

        parts = {name: result(own.status, name) for name, own in judged.applicable.items()}
        scores = {name: part["score"] for name, part in parts.items()}
        return result(judged.status) | {
            "componentResults": list(parts.values()),
            "namedScores": scores | {"undecided": int(judged.status == "undecided")},
            "metadata": judged.details(),
        }

    return get_assert


def _transcript(output: Any, context: dict[str, Any]) -> Transcript:
    """The result as promptfoo would save it. `output` is what is left after any transform."""
    response = context.get("providerResponse") or {}
    result = {
        "provider": context.get("provider") or {},
        "success": None,
        "prompt": {"raw": context.get("prompt")},
        "response": response | {"output": output},
        "cost": response.get("cost"),
        "vars": context.get("vars"),
        "testCase": context.get("test"),
    }
    given = context.get("vars") or {}
    return transcript_of(result, reference=given.get("reference"), fields=given)
