"""How calls and their results follow one another: loops, turns, and calls left unanswered."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import Literal

import msgspec
from pydantic import Field

from sixfold.core.transcript import Step, ToolCall, Transcript
from sixfold.judging.checks.base import ExactCheck, Violation
from sixfold.judging.checks.tools import describe, is_among

_WAITING = re.compile(
    r"pending|running|queued|waiting|processing|starting|building|provisioning|in.progress"
    r"|not.(?:yet|ready)|try.again|retry|rate.limit",
    re.IGNORECASE,
)
_POLLING_TOOL = re.compile(r"poll|wait|sleep|status", re.IGNORECASE)
_LONGEST_STATUS = 500


@dataclass(slots=True)
class _ToolUse:
    step: int
    call: ToolCall
    turn: int
    """How many times the user had spoken."""
    result: Step | None = None


def _tool_uses(transcript: Transcript) -> list[_ToolUse]:
    """Each call with its result: by id, or else the oldest open call of the latest batch."""
    uses = []
    by_id: defaultdict[str | None, deque[_ToolUse]] = defaultdict(deque)
    latest: dict[str | None, deque[_ToolUse]] = {}
    turn = 0
    calling = False
    for number, step in enumerate(transcript.steps, 1):
        if step.calls:
            made = [_ToolUse(number, call, turn) for call in step.calls]
            uses += made
            if calling and step.subagent in latest:
                latest[step.subagent] += made
            else:
                latest[step.subagent] = deque(made)
            # Some agents number their calls afresh in each message, so the newest id wins.
            for use in reversed(made):
                by_id[use.call.id].appendleft(use)
        elif step.role == "tool":
            waiting = (step.call_id and by_id.get(step.call_id)) or latest.get(step.subagent)
            while waiting:
                use = waiting.popleft()
                if use.result is None:
                    use.result = step
                    break
        elif step.role == "user":
            turn += 1
        calling = bool(step.calls)
    return uses


def _repeats(values: list[str]) -> int:
    return len(values) - len(set(values))


def _all_answered(steps: tuple[Step, ...]) -> bool:
    """The usual case, told without pairing: the results bear the calls' ids, in order."""
    waiting: deque[str | None] = deque()
    for step in steps:
        if step.calls:
            waiting += [call.id or None for call in step.calls]
        elif step.role == "tool" and not (waiting and waiting.popleft() == (step.call_id or "")):
            return False
    return not waiting


class Loop(ExactCheck):
    """The same call gets the same result again and again, and nothing new happens in between.

    Waiting is no loop: a status tool, a result such as `pending`, or one that changes in the end.
    """

    kind: Literal["loop"]
    max_repeats: int = Field(default=3, ge=1)
    """How many times one call may get the same result."""
    ignore: tuple[str, ...] = ()
    """Tools that may be repeated freely."""

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        names = [call.name for step in transcript.steps for call in step.calls]
        if not names:
            return None
        results = (step.text for step in transcript.steps if step.role == "tool")
        if _repeats(names) < self.max_repeats or _repeats(list(results)) < self.max_repeats:
            return []
        loops: dict[tuple[int, str, bytes], tuple[str, Violation]] = {}
        repeats: Counter[tuple[tuple[int, str, bytes], str]] = Counter()
        seen = set()
        for use in _tool_uses(transcript):
            call, result = use.call, use.result
            if result is None:
                continue
            arguments = msgspec.json.encode(call.arguments, order="deterministic")
            request = (use.turn, call.name, arguments)
            event = (request, result.text)
            # An image may differ each time, for all that can be told from the text.
            if event not in seen or result.unseen:
                seen.add(event)
                repeats.clear()
                if request in loops and loops[request][0] != result.text:
                    del loops[request]
            repeats[event] += 1
            if repeats[event] > self.max_repeats and not self._is_waiting(call, result):
                note = f"{describe(call)} got the same result {repeats[event]} times."
                loops[request] = result.text, Violation(note, use.step, call.name, call)
        return [violation for _, violation in loops.values()]

    def _is_waiting(self, call: ToolCall, result: Step) -> bool:
        if is_among(call.name, self.ignore) or _WAITING.search(result.text, 0, _LONGEST_STATUS):
            return True
        failed = result.is_error or "error" in result.text[:_LONGEST_STATUS].lower()
        return not failed and _POLLING_TOOL.search(call.name) is not None


class TurnShape(ExactCheck):
    """No message makes two tool calls, or no message has both a call and text for the user."""

    kind: Literal["one_call_at_a_time", "no_text_with_calls"]

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        calling = [(n, step) for n, step in enumerate(transcript.steps, 1) if step.calls]
        if not calling:
            return None
        if self.kind == "one_call_at_a_time":
            return [
                Violation(f"It made {len(step.calls)} calls at once.", n, second.name, second)
                for n, step in calling
                for second in step.calls[1:2]
            ]
        return [
            Violation(f"It wrote to the user while calling `{step.calls[0].name}`.", n, text[:100])
            for n, step in calling
            if (text := step.text.strip())
        ]


class UnansweredCalls(ExactCheck):
    """The agent went on after a call that got no result.

    A record may end on a call, or leave out results altogether: neither is the agent's doing.
    """

    kind: Literal["unanswered_calls"]

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        steps = transcript.steps
        if not any(step.role == "tool" for step in steps):
            return None
        if _all_answered(steps):
            return []
        unanswered = [use for use in _tool_uses(transcript) if use.result is None]
        last = {s.subagent: n for n, s in enumerate(steps, 1) if s.role == "assistant"}
        return [
            Violation(f"{describe(one.call)} got no result.", one.step, one.call.name, one.call)
            for one in unanswered
            if one.step < last.get(steps[one.step - 1].subagent, 0)
        ]
