"""Steps from spans that overlap: every model call repeats the history before it."""

from collections import Counter

from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.core.transcript import Step, ToolCall
from sixfold.readers.draft import LogDraft, Logged
from sixfold.readers.formats.span import Span
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.messages import as_one_turn, is_message
from sixfold.readers.pairing import paired
from sixfold.readers.parts import read_result
from sixfold.readers.payloads import add_reply, add_request, add_system
from sixfold.readers.values import as_dict, is_prose

_NOT_CALLS = ("handoff to ", "(merged tools)")
"""Tool spans that the OpenAI Agents SDK and ADK add beside those of the model's calls."""


class SpanMerger:
    """The steps so far. Each model call repeats some of them, and a tool's span may again."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._said: Counter[tuple[str, str, str]] = Counter()
        self._calls: dict[tuple[str, str], list[str]] = {}
        """By thread and by name with arguments, the ids of such calls."""
        self._latest: dict[str | None, str] = {}
        """Our id for the latest call that was made with each id."""
        self._waiting: dict[str, tuple[ToolCall, str | None]] = {}
        self._results: dict[str | None, int] = {}

    def add_model_call(self, span: Span, owner: Span | None) -> LogDraft:
        thread, name = (owner.id, owner.name or "subagent") if owner else ("", None)
        request, reply = LogDraft(), LogDraft()
        add_request(request, span.input)
        add_system(request, maybe_json(span.system))
        add_reply(reply, span.output)
        if reply.steps[:1] and reply.steps[0].role == "system":
            add_system(request, reply.steps.pop(0).text)
        self._add_history(request.steps, thread, name)
        for step in as_one_turn(reply.steps):
            self._add(step, thread, name)
        asked = span.requested_model or request.requested_model
        part = LogDraft(requested_model=asked, cost_usd=span.cost_usd)
        part.offer_tools(span.tools)
        part.tools = part.tools or request.tools or reply.tools
        model = span.model or next(iter(reply.models), asked)
        part.count_call(span.usage, model)
        part.usage = part.usage or [replace(usage, model=model) for usage in reply.usage]
        return part

    def add_tool_run(self, span: Span, owner: Span | None) -> None:
        arguments = maybe_json(span.input)
        named = [key for key, (call, _) in self._waiting.items() if call.name == span.name]
        exact = [key for key in named if self._waiting[key][0].arguments == arguments]
        key = self._latest.get(span.call_id) if span.call_id else None
        key = key or next(iter(exact or named), None)
        if key is None:
            if (owner and owner.name == span.name) or span.name.startswith(_NOT_CALLS):
                return  # The same run, traced twice or under another name.
            call = ToolCall(span.name or "tool", arguments, span.call_id or span.id)
            thread, name = (owner.id, owner.name) if owner else ("", None)
            [key] = self._add(Step("assistant", calls=(call,)), thread, name)
        if key in self._waiting:
            output = maybe_json(span.output)
            output = as_dict(output).get("output", output) if len(as_dict(output)) == 1 else output
            if is_message(output):
                output = as_dict(output.get("kwargs") or output).get("content")
            result = read_result({"id": key, "error": span.error}, output)
            self._add_result(result, None)

    def _add_history(self, steps: list[Step], thread: str, name: str | None) -> None:
        said: Counter[tuple[str, str, str]] = Counter()
        made: Counter[str] = Counter()
        ours: dict[str | None, str] = {}
        for step in paired(steps):
            if step.role == "tool":
                call_id = ours.get(step.call_id) or self._latest.get(step.call_id, step.call_id)
                named = (
                    key for key, (c, _) in self._waiting.items() if step.name in (c.name, None)
                )
                self._add_result(replace(step, call_id=call_id or next(named, None)), name)
                continue
            new = []
            for call in step.calls:
                signature = _signature(call)
                known = self._calls.get((thread, signature), [])
                if (same := self._latest.get(call.id, "")) in known and made[same] == 0:
                    ours[call.id] = same
                elif made[signature] < len(known):
                    ours[call.id] = known[made[signature]]
                elif not same:
                    new.append(call)
                made.update((signature, ours.get(call.id, "")))
            said[key := _utterance(step, thread)] += 1
            if new or (key[2] and said[key] > self._said[key]):
                ids = self._add(replace(step, calls=tuple(new)), thread, name)
                ours.update(zip((call.id for call in new), ids, strict=True))

    def _add(self, step: Step, thread: str, name: str | None) -> list[str]:
        if step.role == "tool":
            call_id = self._latest.get(step.call_id, step.call_id)
            self._add_result(replace(step, call_id=call_id), name)
            return []
        ids: list[str] = []
        for call in step.calls:
            key = call.id or ""
            if not key or key in self._latest:
                key = f"call-{len(self._steps) + 1}-{len(ids) + 1}"
            self._latest[call.id or key] = key
            self._waiting[key] = (call, name)
            self._calls.setdefault((thread, _signature(call)), []).append(key)
            ids.append(key)
        calls = tuple(replace(call, id=key) for call, key in zip(step.calls, ids, strict=True))
        self._said[_utterance(step, thread)] += 1
        self._steps.append(replace(step, calls=calls, subagent=name))
        return ids

    def _add_result(self, step: Step, name: str | None) -> None:
        """The first time that history holds a result, it replaces the span's: the model saw it."""
        if (at := self._results.get(step.call_id or step.text)) is not None:
            if at >= 0 and step.text:
                earlier = self._steps[at]
                self._steps[at] = replace(earlier, text=step.text, unseen=step.unseen)
            self._results[step.call_id or step.text] = -1
            return
        _, name = self._waiting.pop(step.call_id or "", (None, name))
        self._results[step.call_id or step.text] = len(self._steps)
        self._steps.append(replace(step, subagent=name))


def log_spans(draft: LogDraft, root: Span, spans: list[Span], calls: list[Span]) -> None:
    """Log what the spans record. Of the histories, the last holds the others."""
    counted = {span.id: span for span in calls}
    last = calls[-1] if calls else root
    for span in (counted.get(span.id, span) for span in spans):
        place = f"the span `{span.name[:40]}`" if span.name else "the trace"
        if span.kind == "tool" and not span.name.startswith(_NOT_CALLS):
            run = {"type": "tool_call", "name": span.name or "tool", "output": span.output}
            draft.log(place, run | {"id": span.call_id or span.id})
        elif span.id in counted or (span is root and span.kind != "model"):
            output = maybe_json(span.output)
            is_said = span.id in counted or is_prose(output)
            said = {"role": "agent", "content": output} if is_said else output
            draft.log(place, {"input": span.input if span is last else None, "output": said})
        if span.unread and span.kind != "other":
            draft.logged.append(Logged(place, {"output": [*span.unread.values()]}, is_unknown=True))


def _signature(call: ToolCall) -> str:
    return digest(call.name, call.arguments or None)


def _utterance(step: Step, thread: str) -> tuple[str, str, str]:
    return thread, step.role, step.text.strip() or str(step.unseen or "")
