"""Spans, from any tracer, put back together as the conversation that they record."""

from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from sixfold.readers.draft import Draft, read_documents
from sixfold.readers.formats.base import ReadContext
from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.formats.span_merger import SpanMerger
from sixfold.readers.hash_set import HashSet
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.payloads import add_reply, add_request, repeated
from sixfold.readers.values import as_dict, elapsed, first

MAX_HELD_BYTES = 64 << 20
"""Past this much of a file, the traces that have been quiet longest are taken to be whole."""
_NO_MESSAGES = (
    "the trace has model calls but no messages; turn on the tracer's content capture, give the "
    "file of its log records too, or save the agent's own list of messages"
)


def read_traces(spans: Iterable[Span], reading: ReadContext) -> Iterator[Draft]:
    """A draft for each trace. A trace's spans may come in any order, among those of others."""
    traces: dict[str, dict[str, Span]] = {}
    sizes: Counter[str] = Counter()
    opened = HashSet()
    held = 0
    for span in spans:
        if span.trace not in traces and not opened.add(span.trace):
            cause = "the rest of this span's trace is far earlier in the file; sort it by trace"
            reading.on_bad(span.line, cause)
            continue
        trace = traces[span.trace] = traces.pop(span.trace, {})
        earlier = trace.get(span.id)
        trace[span.id] = _filled(span, earlier, Span.__struct_fields__) if earlier else span
        sizes[span.trace] += (size := len(msgspec.json.encode(span)))
        held += size
        while held > MAX_HELD_BYTES and len(traces) > 1:
            oldest = next(iter(traces))
            held -= sizes.pop(oldest)
            yield from _Trace(traces.pop(oldest)).drafts(reading)
    for trace in sorted(traces.values(), key=lambda trace: next(iter(trace.values())).line):
        yield from _Trace(trace).drafts(reading)


def _filled(span: Span, other: Span, names: Iterable[str]) -> Span:
    """The span, with whatever it lacks of these taken from the other."""
    gaps = [name for name in names if getattr(span, name) in (None, "", "other", {}, [])]
    return replace(span, **{name: getattr(other, name) for name in gaps})


class _Trace:
    def __init__(self, spans: dict[str, Span]) -> None:
        self._spans = spans
        self._above: dict[Kind, dict[str, Span | None]] = {}

    def drafts(self, reading: ReadContext) -> Iterator[Draft]:
        spans = sorted(self._spans.values(), key=lambda span: span.start or 0)
        root = next((span for span in spans if span.parent not in self._spans), spans[0])
        # A grader's prompt holds the answer key, and its verdict would pass for the answer.
        spans = [s for s in spans if s.kind != "evaluator" and not self._nearest(s, "evaluator")]
        if not spans:
            reading.skip("trace of an evaluator")
            return
        calls = self._model_calls(spans)
        tools = [span for span in spans if span.kind == "tool"]
        draft = Draft(line=min(span.line for span in spans), error=root.error)
        # With no span around an agent's loop, each of its calls is a trace of its own.
        draft.is_one_call = len(calls) == 1 and not tools
        draft.record = {"id": root.trace}
        for span in spans:
            draft.record |= span.record
            if span.kind == "retriever":
                found = maybe_json(span.output)
                draft.context += read_documents(
                    first(as_dict(found), "documents", "output") or found
                )
        draft.seconds = elapsed(time for span in spans for time in (span.start, span.end))
        self._add_steps(draft, calls, tools)
        told = any(span.input or span.output for span in calls) or _add_outline(draft, spans, calls)
        if (told or not calls) and any(step.role != "system" for step in draft.steps):
            yield draft
        elif calls:
            reading.on_bad(draft.line, _NO_MESSAGES)
        else:
            reading.skip("trace with no model call")

    def _nearest(self, span: Span, kind: Kind) -> Span | None:
        """The closest ancestor of this kind."""
        known = self._above.setdefault(kind, {})
        path = []
        found = None
        while span.id not in known and (parent := self._spans.get(span.parent or "")):
            known[span.id] = None  # Parents that form a ring end here.
            path.append(span.id)
            if parent.kind == kind:
                found = parent
                break
            span = parent
        else:
            found = known.get(span.id)
        known.update(dict.fromkeys(path, found))
        return found

    def _model_calls(self, spans: list[Span]) -> list[Span]:
        """One span for each call: where instrumentation is nested, the innermost."""
        models = [span for span in spans if span.kind == "model"]
        outer = {
            span.id: above
            for span in models
            if (above := self._nearest(span, "model"))
            and self._nearest(above, "tool") is self._nearest(span, "tool")
        }
        wraps = Counter(above.id for above in outer.values())
        calls: dict[str, Span] = {}
        for span in (span for span in models if span.id not in wraps):
            above = outer.get(span.id)
            while above and wraps.pop(above.id, 0) == 1:
                wraps[above.id] = 0
                shared = ("input", "output", "system", "tools", "model", "usage", "cost_usd")
                span, above = _filled(span, above, shared), outer.get(above.id)
            # Two instrumentations side by side report the same response.
            twin = f"{span.call_id}/{span.usage}" if span.call_id else span.id
            if (earlier := calls.get(twin)) is None:
                calls[twin] = span
            elif (span.start or 0) >= (earlier.end or 0):
                calls[span.id] = span
        return list(calls.values())

    def _add_steps(self, draft: Draft, calls: list[Span], tools: list[Span]) -> None:
        merger = SpanMerger(draft.steps)
        moments = [(span.start or 0, 2, span) for span in calls]
        moments += [
            (span.start or 0, 1, span) for span in tools if (span.end or 0) > (span.start or 0)
        ]
        moments += [(span.end or span.start or 0, 0, span) for span in tools]
        running: dict[str, Span] = {}
        parts: list[tuple[bool, Draft]] = []
        own = [span for span in calls if not self._nearest(span, "guardrail")]
        main = self._nearest(own[0], "agent") if own else None
        for _, event, span in sorted(moments, key=lambda moment: moment[:2]):
            if event == 1:
                running[span.id] = span
                continue
            running.pop(span.id, None)
            tool, agent = self._nearest(span, "tool"), self._nearest(span, "agent")
            if event == 2 and not tool and agent is not main:
                # Some tracers hang an agent that is called as a tool beside the tool, not under it.
                tool = next(reversed(running.values()), None)
            owner = tool and (agent if agent and agent is not main else tool)
            owner = self._nearest(span, "guardrail") or owner
            if event == 0:
                merger.add_tool_run(span, owner)
            else:
                parts.append((owner is not None, merger.add_model_call(span, owner)))
        for _, part in sorted(parts, key=lambda part: part[0]):
            draft.absorb(part)
        if calls and calls[-1].error:
            draft.error = draft.error or calls[-1].error


def _add_outline(draft: Draft, spans: list[Span], calls: list[Span]) -> bool:
    """With no messages on model spans, the outermost input and output are all that there is."""
    top = next((s for s in spans if s.kind in ("agent", "other") and s.output is not None), None)
    if top is None:
        return False
    outline, reply = Draft(), Draft()
    add_request(outline, top.input)
    add_reply(reply, top.output)
    new = reply.steps[repeated(outline.steps, reply.steps) :]
    middle = [] if any(step.calls for step in new) else draft.steps
    draft.steps = outline.steps + middle + new
    if not calls:
        draft.absorb(reply)
        draft.count_call(None if reply.usage else top.usage, top.model)
        draft.add_cost(top.cost_usd)
    return True
