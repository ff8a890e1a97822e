"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator
from typing import Any

from sixfold.readers.draft import LogDraft, delegated
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.messages import add_messages
from sixfold.readers.parts import read_result
from sixfold.readers.values import Record, as_dict, as_name, as_number, as_text, dicts, elapsed


def _read(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = _trajectory(record, reading)
    draft.record = {"id": record.get("session_id"), "extra": record.get("extra")}
    if draft.steps:
        yield draft


def _trajectory(record: Record, reading: ReadContext) -> LogDraft:
    agent = as_dict(record.get("agent"))
    draft = LogDraft(requested_model=as_name(agent.get("model_name")))
    draft.offer_tools(agent.get("tool_definitions"))
    parts = [record]
    while following := _linked(parts[-1].get("continued_trajectory_ref"), reading):
        parts.append(following)
    steps = [step for part in parts for step in dicts(part.get("steps"))]
    steps = [step for step in steps if not step.get("is_copied_context")]
    embedded = {
        as_text(child.get("trajectory_id") or child.get("session_id")): child
        for part in parts
        for child in dicts(part.get("subagent_trajectories"))
    }
    draft.log("", {"steps": steps})
    for step in steps:
        _add_step(draft, step, embedded, reading)
    for name, child in embedded.items():
        _add_subagent(draft, child, name, reading)
    draft.seconds = elapsed(step.get("timestamp") for step in steps)
    _add_totals(draft, as_dict(parts[-1].get("final_metrics")))
    return draft


def _linked(name: Any, reading: ReadContext) -> Record:
    if reading.path is None or type(name) is not str or "\0" in name or len(name) > 200:
        return {}
    return next((record for _, record in reading.follow(reading.path.parent / name)), {})


def _add_step(
    draft: LogDraft, step: Record, embedded: dict[str, Record], reading: ReadContext
) -> None:
    calls = dicts(step.get("tool_calls"))
    message = {"role": step.get("source") or "agent", "content": step.get("message")}
    add_messages(
        draft, [message | {"tool_calls": calls, "thinking": step.get("reasoning_content")}]
    )
    metrics = as_dict(step.get("metrics"))
    draft.count_call(metrics, step.get("model_name"))
    draft.add_cost(as_number(metrics.get("cost_usd")))
    results = dicts(as_dict(step.get("observation")).get("results"))
    for result in results:
        for link in dicts(result.get("subagent_trajectory_ref")):
            name = as_text(link.get("trajectory_id") or link.get("session_id"))
            child = embedded.pop(name, None) or _linked(link.get("trajectory_path"), reading)
            _add_subagent(draft, child, name, reading)
        call_id = result.get("source_call_id")
        if call_id is None and len(results) == 1 and len(calls) > 1:
            # One screen of output answers a whole batch of commands.
            draft.steps += [read_result(call, "") for call in calls[:-1]]
        if call_id or calls or result.get("content"):
            draft.steps.append(read_result({"id": call_id}, result.get("content")))


def _add_subagent(draft: LogDraft, record: Record, name: str, reading: ReadContext) -> None:
    child = _trajectory(record, reading)
    draft.steps += delegated(child.steps, name or "subagent")
    draft.absorb(child)


def _add_totals(draft: LogDraft, totals: Record) -> None:
    """The totals can exceed the steps' sum, since they take in sub-agents in other files."""
    whole = LogDraft()
    whole.count_call(totals)
    counted = sum(usage.input_tokens or 0 for usage in draft.usage)
    if whole.usage and (not draft.usage or (whole.usage[0].input_tokens or 0) > counted):
        draft.usage = whole.usage
    if (cost := as_number(totals.get("total_cost_usd"))) is not None:
        draft.cost_usd = max(cost, draft.cost_usd or 0)


TRAJECTORY = RecordFormat(
    "atif", "schema_version", lambda r: as_text(r["schema_version"]).startswith("ATIF"), _read
)
