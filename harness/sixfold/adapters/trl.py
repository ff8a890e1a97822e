"""A reward function in the shape that TRL's GRPO and RLOO trainers call."""

from collections.abc import Callable, Sequence
from typing import Any

from sixfold.adapters._judgement import Judgement
from sixfold.adapters._reading import transcript_of
from sixfold.api.blocking import run_blocking
from sixfold.api.grader import Grader
from sixfold.core.errors import InputError
from sixfold.engine.engine import gather

_OF_THE_TASK = ("reference", "context", "policy", "rules", "tools", "expected_calls")
_OF_THE_TRAINER = ("completion_ids", "environments")


def reward(grader: Grader) -> Callable[..., list[float]]:
    """1 for a pass, and 0 for anything else. It never gives `None`.

    A stop by the budget, a pin or an outage raises `IncompleteError`, so that training does not
    go on with rewards that no judge gave.
    """

    async def judge(prompt: Any, completion: Any, row: dict[str, Any]) -> Judgement:
        record = {name: row[name] for name in _OF_THE_TASK if name in row}
        record["messages"] = [*_messages(prompt, "user"), *_messages(completion, "assistant")]
        try:
            item = await grader.agrade(transcript_of(record, fields=row))
        except InputError as error:
            return Judgement(grader, error)
        return Judgement(grader, item.verdicts)

    def sixfold(
        prompts: Sequence[Any],
        completions: Sequence[Any],
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list[Any]], None] | None = None,
        **others: Any,
    ) -> list[float]:
        columns = {
            name: values
            for name, values in others.items()
            if isinstance(values, list) and name not in _OF_THE_TRAINER
        }
        rows = [
            (prompt, completion, {name: values[at] for name, values in columns.items()})
            for at, (prompt, completion) in enumerate(zip(prompts, completions, strict=True))
        ]
        judged = run_blocking(lambda: gather([judge(*row) for row in rows]))
        if log_extra:
            log_extra("sixfold", [one.reason() for one in judged])
        if log_metric and judged:
            # Processes gather their metrics by name, so each must log the same ones.
            undecided = sum(one.status == "undecided" for one in judged)
            log_metric("sixfold/undecided", undecided / len(judged))
            for name in judged[0].verdicts:
                blocked = sum(one.verdicts[name].status in ("fail", "undecided") for one in judged)
                log_metric(f"sixfold/{name}_not_passed", blocked / len(judged))
        return [float(one.status == "pass") for one in judged]

    return sixfold


def _messages(given: Any, role: str) -> list[Any]:
    """Text stays text: a model must not earn a reward by writing a conversation in JSON."""
    return [{"role": role, "content": given}] if isinstance(given, str) else list(given)
