"""What frameworks and tracers save besides a plain list of messages. All synthetic."""

import copy
import json

import pytest

from sixfold.core.errors import InputError
from sixfold.core.transcript import Usage
from tests.readers import dialects
from tests.readers.dialects import (
    ANSWER,
    ANTHROPIC,
    ARGUMENTS,
    ASK,
    GENAI,
    MODEL,
    OPENAI,
    OPENAI_USAGE,
    RESPONSES,
    RESPONSES_USAGE,
    RESULT,
    genai_call,
    genai_spans,
    span,
)
from tests.readers.reading import read, read_one, said, save

WHOLE = [("user", ASK), ("assistant", ""), ("tool", RESULT), ("assistant", ANSWER)]
LANGCHAIN = [
    {"type": "human", "content": ASK, "id": "1"},
    {"type": "ai", "content": "", "tool_calls": [{"name": "weather", "args": {}, "id": "c1"}]},
    {"type": "tool", "content": RESULT, "tool_call_id": "c1"},
    {"type": "ai", "content": ANSWER},
]
STATES = [{"messages": LANGCHAIN[:count]} for count in range(1, 5)]


def _event(name, parents, state):
    return {"event": name, "parent_ids": parents, "data": {"output": state}}


def _sdk_span(number, **data):
    return {
        "object": "trace.span",
        "id": f"s{number}",
        "trace_id": "t",
        "started_at": number,
        "ended_at": number + 0.5,
        "span_data": data,
    }


def _generation(**recorded):
    base = {"id": "g", "traceId": "t", "type": "GENERATION", "startTime": 1, "input": OPENAI[:1]}
    return base | recorded


@pytest.mark.parametrize(
    "records",
    [
        STATES,
        [{"values": state, "next": []} for state in (*reversed(STATES), {"messages": []})],
        [_event("on_chain_end", ["root"], STATES[1]), _event("on_chain_end", [], STATES[3])],
        [
            {"object": "trace", "id": "t"},
            _sdk_span(1, type="generation", input=OPENAI[:1], output=OPENAI[1:2]),
            _sdk_span(2, type="function", name="weather", input=ARGUMENTS, output=RESULT),
            _sdk_span(3, type="generation", input=OPENAI[:3], output=OPENAI[3:]),
        ],
        [
            {
                "original_input": ASK,
                "generated_items": [{"raw_item": item} for item in RESPONSES[1:]],
                "model_responses": [{"usage": RESPONSES_USAGE, "output": RESPONSES[-1:]}],
            }
        ],
        [{"input": ASK, "output": ANSWER, "intermediate_steps": [[{"tool": "weather"}, RESULT]]}],
        [
            OPENAI[0],
            {
                "role": "assistant",
                "parts": [
                    {"type": "step-start"},
                    {
                        "type": "tool-weather",
                        "toolCallId": "c1",
                        "state": "output-available",
                        "output": RESULT,
                    },
                    {"type": "text", "text": ANSWER},
                ],
            },
        ],
        [
            *OPENAI[:2],
            OPENAI[2] | {"content": [{"type": "tool_result", "tool_result": RESULT}]},
            OPENAI[3],
        ],
    ],
    ids=["values", "history", "events", "sdk spans", "run state", "steps", "vercel ui", "azure"],
)
def test_one_run_is_one_whole_transcript(records):
    transcript = read_one(save("run.jsonl", records))
    assert said(transcript) == WHOLE
    assert [call.name for _, call in transcript.numbered_calls()] == ["weather"]


def test_langgraph_runs_of_one_request_stay_apart():
    again = [{"messages": [LANGCHAIN[0] | {"id": "2"}, *s["messages"][1:]]} for s in STATES]
    assert [said(each) for each in read(save("a.jsonl", STATES + again))[0]] == [WHOLE, WHOLE]
    rows = [STATES[0] | {"output": answer} for answer in ("Yes.", "No.")]
    assert [each.answer for each in read(save("b.jsonl", rows))[0]] == ["Yes.", "No."]


@pytest.mark.parametrize("history", [GENAI[:3], GENAI[2:3]], ids=["sent again", "on the server"])
def test_calls_that_are_each_a_trace_join_while_the_turn_is_unfinished(history):
    calls = [(GENAI[:1], GENAI[1:2]), (history, GENAI[3:]), (GENAI[:1], GENAI[3:])]
    spans = [span("m", at + 1, genai_call(*call), trace=f"t{at}") for at, call in enumerate(calls)]
    (joined, other), _ = read(save("t.json", spans))
    assert (said(joined), joined.input_tokens, len(other.steps)) == (WHOLE, 200, 2)


@pytest.mark.parametrize(
    "names", [("a.jsonl", "b.jsonl"), ("b.jsonl", "a.jsonl"), ("a.jsonl",) * 2]
)
def test_messages_sent_as_log_records_find_their_span(names):
    def log(event, **body):
        values = [{"key": key, "value": {"stringValue": text}} for key, text in body.items()]
        return {
            "traceId": "t",
            "spanId": "m",
            "attributes": [],
            "eventName": event,
            "body": {"kvlistValue": {"values": values}},
        }

    logs = [log("gen_ai.user.message", content=ASK), log("gen_ai.choice", message=ANSWER)]
    files = {name: [] for name in names}
    files[names[0]].append(span("m", 1, {"gen_ai.request.model": MODEL}, trace="t"))
    files[names[1]].append({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]})
    paths = sorted(save(name, records) for name, records in files.items())
    assert said(read_one(*paths)) == [WHOLE[0], WHOLE[3]]


def test_tool_spans_do_not_pass_for_a_conversation_that_was_not_captured():
    spans = [_sdk_span(1, type="response"), _sdk_span(2, type="function", name="weather")]
    with pytest.raises(InputError, match="no messages"):
        read(save("t.jsonl", spans))


@pytest.mark.parametrize(("kind", "shown"), [("EVALUATOR", 0), ("GUARDRAIL", 2)])
def test_a_verdict_inside_a_trace_is_not_the_answer(kind, shown):
    asked = genai_call([{"role": "user", "content": "Right?"}], [OPENAI[3] | {"content": "PASS"}])
    extra = [span("e", 90, {"openinference.span.kind": kind}), span("j", 91, asked, "e")]
    transcript = read_one(save("t.json", [*genai_spans(), *extra]))
    assert (transcript.answer, len(transcript.steps)) == (ANSWER, 4 + shown)
    assert transcript.input_tokens == (300 if shown else 200)


@pytest.mark.parametrize("name", ["handoff to billing", "(merged tools)"])
def test_a_frameworks_own_tool_span_is_not_a_call(name):
    extra = span("x", 25, {"openinference.span.kind": "TOOL", "tool.name": name})
    assert said(read_one(save("t.json", [*genai_spans(), extra]))) == WHOLE


@pytest.mark.parametrize(
    "output",
    [
        {"index": 0, "message": OPENAI[1] | {"content": "Looking."}},
        json.dumps({"content": {"role": "model", "parts": ["Looking.", *ANTHROPIC[1]["content"]]}}),
        [{"type": "text", "text": "Looking."}, *ANTHROPIC[1]["content"]],
        [{"role": "assistant", "content": "Looking."}, OPENAI[1]],
    ],
    ids=["choice", "adk", "content", "split"],
)
def test_a_reply_saved_in_part_is_one_step_with_its_text_and_calls(output):
    _, step = read_one(save("t.json", [_generation(output=output)])).steps
    assert (step.text, [call.name for call in step.calls]) == ("Looking.", ["weather"])


def test_a_tracers_sheet_keeps_its_usage():
    row = _generation(input=ASK, output=ANSWER, usageDetails='"{""input"":100,""output"":10}"')
    sheet = f"{','.join(row)}\n{','.join(map(str, row.values()))}\n"
    assert read_one(save("t.csv", sheet)).usage == (Usage(100, 10),)


def test_a_promptfoo_sheet_gives_each_prompt_and_keeps_the_answer_key_apart():
    sheet = (
        "city,ground_truth,[m] Weather in {{city}}?,[m] prompts/short.txt\n"
        "Oslo,sunny,[PASS] Fine.,[PASS] Dry.\n"
    )
    (written, named), _ = read(save("a.csv", sheet))
    assert (written.request, named.request, written.references) == (ASK, "Oslo", ("sunny",))
    assert written.task == named.task


def test_an_inspect_subagents_calls_come_before_its_result():
    log = copy.deepcopy(dialects.WITH_USAGE["inspect.json"])
    log["samples"][0]["events"][:0] = [
        {"event": "span_begin", "type": "tool", "id": "t"},
        {"event": "tool", "id": "c1", "function": "weather"},
        {"event": "span_begin", "type": "agent", "id": "a", "parent_id": "t", "name": "scout"},
        {"event": "tool", "id": "c2", "span_id": "a", "function": "look", "result": "Dry."},
    ]
    _, _, call, result, *rest = read_one(log).steps
    assert (call.calls[0].name, result.text, result.subagent) == ("look", "Dry.", "scout")
    assert [step.subagent for step in rest] == [None, None]


def test_adk_eval_results_give_each_cases_session():
    case = {"eval_id": "forecast", "session_details": dialects.WITH_USAGE["adk.json"]}
    transcript = read_one({"eval_set_id": "s", "eval_case_results": [case]})
    assert (transcript.task, transcript.answer) == ("forecast", ANSWER)


def test_totals_beside_a_response_do_not_hide_its_cached_tokens():
    response = {"choices": [{"message": OPENAI[3]}], "usage": OPENAI_USAGE}
    row = {"messages": OPENAI[:1], "response": response, "prompt_tokens": 100}
    assert read_one(row | {"completion_tokens": 10}).usage == (Usage(100, 10, 40),)


def test_a_call_of_no_tokens_is_unknown():
    nothing = {"prompt_tokens": 0, "completion_tokens": 0}
    assert read_one({"messages": [OPENAI[0], OPENAI[3] | {"usage": nothing}]}).usage == ()


def test_a_label_inside_an_input_is_not_shown():
    transcript = read_one({"input": {"question": ASK, "label": "good"}, "output": ANSWER})
    assert (transcript.request, transcript.references) == (ASK, ())


def test_a_row_whose_input_is_not_recognised_is_partly_read():
    row = {"frage": ASK, "output": ANSWER}
    assert "--field input=frage" in read_one(row).partly_read
    assert not read_one({"output": ANSWER, "reviewer_note": "Reads well."}).partly_read
    assert read(row, fields={"input": "frage"})[1].warnings() == []


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"prompt": OPENAI[:1], "chosen": OPENAI[3:], "rejected": OPENAI[3:]}, "say which"),
        ({"choices": [{"delta": {"content": "It"}, "finish_reason": None}]}, "one chunk"),
        ({"input": ASK, "output": ANSWER, "cost": "1,202"}, "plain number"),
    ],
)
def test_what_would_be_misread_is_refused(record, message):
    with pytest.raises(InputError, match=message):
        read(record)


@pytest.mark.parametrize("cell", ["1,202", "1.202", "1\u00a0202", "1'202", "1202"])
def test_a_count_of_tokens_may_be_grouped(cell):
    assert read_one({"input": ASK, "output": ANSWER, "input_tokens": cell}).input_tokens == 1202


def test_a_simulated_users_own_tools_are_not_the_agents():
    own = {"id": "u1", "name": "restart_phone", "arguments": {}, "requestor": "user"}
    messages = [
        {"role": "user", "content": None, "tool_calls": [own]},
        {"role": "tool", "id": "u1", "content": "Restarted.", "requestor": "user"},
        {"role": "assistant", "content": ANSWER},
    ]
    transcript = read_one(save("run.json", {"messages": messages}))
    assert said(transcript) == [
        ("user", "[The user runs restart_phone]"),
        ("user", "[The user sees: Restarted.]"),
        ("assistant", ANSWER),
    ]
    assert not list(transcript.numbered_calls())
