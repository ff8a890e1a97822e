"""Spans, from any tracer, put back together as the conversation that they record."""

from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from sixfold.readers.draft import LogDraft, read_documents
from sixfold.readers.formats.base import ReadContext
from sixfold.readers.formats.sessions import Turn, join_sessions
from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.formats.span_merger import SpanMerger, log_spans
from sixfold.readers.hash_set import HashSet
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.leftovers import check
from sixfold.readers.messages import is_conversation, is_message
from sixfold.readers.payloads import add_reply, add_request, is_reply, repeated
from sixfold.readers.values import as_dict, elapsed, first

MAX_HELD_BYTES = 64 << 20
"""Past this much of a file, the traces that have been quiet longest are taken to be whole."""
_NO_MESSAGES = (
    "the trace has model calls but no messages; turn on the tracer's content capture, give the "
    "file of its log records too, or save the agent's own list of messages"
)


_Spans = dict[str, Span]


def read_traces(spans: Iterable[Span], reading: ReadContext) -> Iterator[LogDraft]:
    """A draft for each session, and for each trace that is in none."""
    traces = (_Trace(trace) for trace in _whole_traces(spans, reading))
    return join_sessions(turn for trace in traces for turn in trace.turns(reading))


def _whole_traces(spans: Iterable[Span], reading: ReadContext) -> Iterator[_Spans]:
    """A trace's spans may come in any order, among those of others, and in several files."""
    traces: dict[str, dict[int, _Spans]] = {}
    sizes: Counter[str] = Counter()
    opened = HashSet()
    held = 0
    for span in spans:
        if span.trace not in traces and not opened.add(span.trace):
            cause = "the rest of this span's trace is far earlier in the file; sort it by trace"
            reading.on_bad(span.line, cause)
            continue
        by_file = traces[span.trace] = traces.pop(span.trace, {})
        _add_span(by_file.setdefault(len(reading.source.parts), {}), span)
        sizes[span.trace] += (size := len(msgspec.json.encode(span)))
        held += size
        while held > MAX_HELD_BYTES and len(traces) > 1:
            oldest = next(iter(traces))
            held -= sizes.pop(oldest)
            yield from _united(traces.pop(oldest).values())
    rest = [trace for by_file in traces.values() for trace in _united(by_file.values())]
    yield from sorted(rest, key=lambda trace: next(iter(trace.values())).line)


def _add_span(trace: _Spans, span: Span) -> None:
    earlier = trace.get(span.id)
    trace[span.id] = _filled(span, earlier, Span.__struct_fields__) if earlier else span


def _united(pieces: Iterable[_Spans]) -> list[_Spans]:
    """What several files hold under one trace id is one trace, unless they disagree on a span."""
    traces: list[_Spans] = []
    for piece in pieces:
        if traces and not any(_clash(traces[-1].get(key), span) for key, span in piece.items()):
            for span in piece.values():
                _add_span(traces[-1], span)
        else:
            traces.append(piece)
    return traces


def _clash(one: Span | None, other: Span) -> bool:
    if one is None:
        return False
    pairs = (one.name, other.name), (one.start, other.start), (one.output, other.output)
    # A span with no id stands for a document that holds a whole trace.
    return not one.id or any(a and b and a != b for a, b in pairs)


def _filled(span: Span, other: Span, names: Iterable[str]) -> Span:
    """The span, with whatever it lacks of these taken from the other."""
    gaps = [name for name in names if getattr(span, name) in (None, "", "other", {}, [])]
    return replace(span, **{name: getattr(other, name) for name in gaps})


class _Trace:
    def __init__(self, spans: dict[str, Span]) -> None:
        self._spans = spans
        self._above: dict[Kind, dict[str, Span | None]] = {}

    def turns(self, reading: ReadContext) -> Iterator[Turn]:
        spans = sorted(self._spans.values(), key=lambda span: span.start or 0)
        root = next((span for span in spans if span.parent not in self._spans), spans[0])
        # A grader's prompt holds the answer key, and its verdict would pass for the answer.
        spans = [s for s in spans if s.kind != "evaluator" and not self._nearest(s, "evaluator")]
        if not spans:
            reading.skip("trace of an evaluator")
            return
        calls = self._model_calls(spans)
        tools = [span for span in spans if span.kind == "tool"]
        draft = LogDraft(line=min(span.line for span in spans), error=root.error)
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
            log_spans(draft, root, spans, calls)
            check(draft)
            session = next((span.session for span in (root, *spans) if span.session), None)
            start = next((span.start for span in spans if span.start), 0)
            yield Turn(draft, session, start, reading.source.part(draft.line)[1])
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
                if _is_data(above.output) and not _is_data(span.output):
                    # The inner tracer flattened the messages to text, and lost their calls.
                    span = replace(span, input=above.input or span.input, output=above.output)
                span, above = _filled(span, above, shared), outer.get(above.id)
            # Two instrumentations side by side report the same response.
            twin = f"{span.call_id}/{span.usage}" if span.call_id else span.id
            if (earlier := calls.get(twin)) is None:
                calls[twin] = span
            elif (span.start or 0) >= (earlier.end or 0):
                calls[span.id] = span
        return list(calls.values())

    def _add_steps(self, draft: LogDraft, calls: list[Span], tools: list[Span]) -> None:
        merger = SpanMerger(draft.steps)
        moments = [(span.start or 0, 2, span) for span in calls]
        moments += [
            (span.start or 0, 1, span) for span in tools if (span.end or 0) > (span.start or 0)
        ]
        moments += [(span.end or span.start or 0, 0, span) for span in tools]
        running: dict[str, Span] = {}
        parts: list[tuple[bool, LogDraft]] = []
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


def _is_data(value: object) -> bool:
    return is_reply(value := maybe_json(value)) or is_message(value) or is_conversation(value)


def _add_outline(draft: LogDraft, spans: list[Span], calls: list[Span]) -> bool:
    """With no messages on model spans, the outermost input and output are all that there is."""
    top = next((s for s in spans if s.kind in ("agent", "other") and s.output is not None), None)
    if top is None:
        return False
    outline, reply = LogDraft(), LogDraft()
    add_request(outline, top.input)
    add_reply(reply, top.output)
    new = reply.steps[repeated(outline.steps, reply.steps) :]
    if any(step.calls for step in new):
        answered = {step.call_id for step in new}
        results = {s.call_id: s for s in draft.steps if s.call_id and s.call_id not in answered}
        draft.steps = outline.steps
        for step in new:
            draft.steps += [step, *(results[call.id] for call in step.calls if call.id in results)]
    else:
        draft.steps = outline.steps + draft.steps + new
    if not calls:
        draft.absorb(reply)
        draft.count_call(None if reply.usage else top.usage, top.model)
        draft.add_cost(top.cost_usd)
    return True
