"""Formats in which one transcript is spread over many records, or many files."""

import json
import zipfile

import pytest

from sixfold.core.errors import InputError
from sixfold.readers.formats import traces
from tests.readers import dialects
from tests.readers.dialects import (
    ANSWER,
    ANTHROPIC,
    ASK,
    GENAI,
    MODEL,
    OPENAI,
    anthropic_reply,
    claude_line,
    codex_line,
    genai_call,
    genai_spans,
    span,
)
from tests.readers.reading import read, read_one, said, save


def user(text):
    return {"role": "user", "content": text}


def test_interleaved_calls_join_their_own_conversations():
    def call(question, at):
        history = [user(question), *OPENAI[1:at]]
        return {"messages": history, "response": dialects.completion(OPENAI[at])}

    transcripts, _ = read(save("a.jsonl", [call("A", 1), call("B", 1), call("B", 3), call("A", 3)]))
    assert [(t.request, len(t.steps), t.input_tokens) for t in transcripts] == [
        ("A", 4, 200),
        ("B", 4, 200),
    ]


def test_repeated_single_calls_stay_separate():
    call = {"messages": OPENAI[:1], "response": dialects.completion(OPENAI[3])}
    transcripts, report = read(save("a.jsonl", [call, call]))
    assert (len(transcripts), report.identical) == (2, 1)


@pytest.mark.parametrize("place", ["p/s1/subagents", "p"])
def test_a_claude_code_subagent_is_part_of_its_session(place):
    lines = [dict(line) for line in dialects.WITH_USAGE["claude-code.jsonl"]]
    lines[-2]["toolUseResult"] = {"agentId": "a123456"}
    session = save("p/s1.jsonl", lines)
    reply = anthropic_reply(3) | {"id": "other", "model": "small"}
    save(f"{place}/agent-a123456.jsonl", [claude_line("x", None, reply, isSidechain=True)])
    transcript = read_one("p")
    assert [step.subagent for step in transcript.steps] == [None, None, "a123456", None, None]
    assert (transcript.models, transcript.input_tokens) == ((MODEL, "small"), 300)
    assert "give the folder" in read(session)[1].warnings()[0]
    assert (transcript.gap, read_one(session).missing_file) == ("", "agent-a123456.jsonl")


def test_claude_code_notices_are_not_the_user_and_a_rewound_branch_is_set_apart():
    lines = [
        claude_line("a", None, user("<command-name>/clear</command-name>")),
        claude_line("b", "a", user("<local-command-stdout></local-command-stdout>")),
        claude_line("c", "b", user("First try")),
        claude_line("d", "c", anthropic_reply(1)),
        claude_line("e", "b", user(ASK)),
        claude_line("f", "e", anthropic_reply(3)),
        {"type": "from-the-future"},
    ]
    [transcript], report = read(save("s.jsonl", lines))
    assert [(step.role, step.subagent) for step in transcript.steps] == [
        *[("system", None)] * 2,
        *(("user", "rewound"), ("assistant", "rewound")),
        *(("user", None), ("assistant", None)),
    ]
    assert report.skipped == {"from-the-future": 1}


def test_stream_json_takes_its_totals_from_the_result_line():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 5, "output_tokens": 400}
    lines = [
        {"type": "assistant", "session_id": "s", "message": anthropic_reply(3)},
        {
            "type": "result",
            "session_id": "s",
            "usage": usage,
            "total_cost_usd": 0.5,
            "duration_ms": 1500,
        },
    ]
    found = read_one(save("s.jsonl", lines))
    assert (found.input_tokens, found.output_tokens, found.cost_usd, found.seconds) == (
        10,
        400,
        0.5,
        1.5,
    )


def test_a_codex_subagent_is_part_of_its_parent():
    child = "00000000-0000-0000-0000-00000000000b"
    items = [
        user("<environment_context>here</environment_context>")
        | {"content": [{"text": "<environment_context>"}]},
        user(ASK),
        {"type": "function_call", "call_id": "c", "name": "spawn_agent"},
        {"type": "function_call_output", "call_id": "c", "output": json.dumps({"agent_id": child})},
    ]
    save("p/rollout-1.jsonl", [codex_line("response_item", item) for item in items])
    save(f"p/rollout-2-{child}.jsonl", dialects.WITH_USAGE["codex.jsonl"])
    transcript = read_one("p")
    assert (transcript.request, transcript.input_tokens) == (ASK, 200)
    assert [step.subagent for step in transcript.steps] == [None] * 4 + [child] * 4


def test_codex_exec_commands_are_calls_with_results():
    command = {
        "id": "i",
        "type": "command_execution",
        "command": "ls",
        "aggregated_output": "no",
        "status": "failed",
    }
    events = [
        {"type": "thread.started", "thread_id": "t"},
        *({"type": f"item.{when}", "item": command} for when in ("started", "completed")),
    ]
    acting, result = read_one(save("e.jsonl", events)).steps
    assert (acting.calls[0].arguments, result.text, result.is_error) == (
        {"command": "ls"},
        "no",
        True,
    )


def test_an_atif_trajectory_goes_on_in_its_continuation():
    first = dialects.WITH_USAGE["atif.json"] | {
        "continued_trajectory_ref": "trajectory.cont-1.json"
    }
    save("p/trajectory.json", first)
    save("p/trajectory.cont-1.json", first | {"steps": [{"source": "agent", "message": "Done."}]})
    assert read_one("p").answer == "Done."


def test_a_link_never_leads_to_a_file_that_was_not_given():
    save("private.json", {"steps": [{"source": "agent", "message": "Secret."}]})
    linking = dialects.WITH_USAGE["atif.json"] | {"continued_trajectory_ref": "../private.json"}
    assert read_one(save("p/trajectory.json", linking)).answer == ANSWER


def test_an_openhands_folder_of_events_is_one_transcript():
    for number, event in enumerate(dialects.OPENHANDS_EVENTS):
        save(f"c1/events/event-{number:05}.json", event)
    save("c1/base_state.json", dialects.OPENHANDS_STATE)
    transcript = read_one("c1")
    assert (transcript.id, transcript.answer, transcript.input_tokens) == ("c1", ANSWER, 200)


def test_fenced_commands_of_mini_swe_agent_are_calls():
    messages = [user(ASK), {"role": "assistant", "content": "So:\n```bash\nls\n```"}, user("a.py")]
    _, acting, result = read_one(
        {"trajectory_format": "mini-swe-agent-1", "messages": messages}
    ).steps
    assert (acting.calls[0].arguments, result.role) == ({"command": "ls"}, "tool")


@pytest.mark.parametrize("chunked", [False, True])
def test_an_inspect_archive_matches_its_json_log(chunked):
    log, sample = dialects.WITH_USAGE["inspect.json"], dialects.INSPECT_SAMPLE
    members = {"header.json": {"eval": log["eval"]}, "samples/7_epoch_1.json": sample}
    if chunked:
        shell = {k: v for k, v in sample.items() if k not in ("messages", "events", "attachments")}
        parts = {
            "sample": shell | {"message_refs": [[0, 1], [2, 5]]},
            "messages/2": sample["messages"][1:],
            "messages/0": [sample["messages"][0], user("Only the scorer saw this.")],
            "events/0": sample["events"],
            "attachments/0": [ASK],
        }
        del members["samples/7_epoch_1.json"]
        members |= {f"samples/7_epoch_1/{name}.json": part for name, part in parts.items()}
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, json.dumps(member))
    found, wanted = read_one("log.eval"), read_one(log)
    assert (found.id, found.dataset, found.references) == ("7/1", "forecast", ("sunny",))
    assert (found.steps, found.usage) == (wanted.steps, wanted.usage)


def test_nested_instrumentation_counts_a_call_once():
    inner = genai_call(GENAI[:1], [GENAI[3]])
    usage_only = {key: value for key, value in inner.items() if "messages" not in key}
    spans = [
        span("outer", 1, inner),
        span("middle", 2, usage_only, "outer"),
        span("inner", 3, usage_only, "middle"),
    ]
    transcript = read_one(save("t.json", spans))
    assert (transcript.answer, transcript.input_tokens) == (ANSWER, 100)


def test_a_model_call_inside_a_tool_is_a_subagent():
    inside = span(
        "inside", 20.5, genai_call([user("Look outside.")], [ANTHROPIC[3]]), "tool", length=0.1
    )
    transcript = read_one(save("t.json", [*genai_spans(), inside]))
    assert [step.subagent for step in transcript.steps] == [
        None,
        None,
        "weather",
        "weather",
        None,
        None,
    ]
    assert transcript.input_tokens == 300


def test_the_same_call_made_twice_in_a_trace_is_two_calls():
    history = [*dialects.GEMINI[:3], *dialects.GEMINI[1:]]
    spans = [span(f"m{at}", at, genai_call(history[:at], [history[at]])) for at in (1, 3, 5)]
    roles = [step.role for step in read_one(save("t.json", spans)).steps]
    assert roles == ["user", *["assistant", "tool"] * 2, "assistant"]


def test_retrieved_documents_become_evidence():
    found = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.content": "Dry.",
    }
    [document] = read_one(save("t.json", [*genai_spans(), span("r", 1, found)])).context
    assert document.text == "Dry."


def test_a_trace_without_content_says_how_to_capture_it():
    bare = span("m", 1, {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5})
    with pytest.raises(InputError, match="content capture"):
        read(save("t.json", [bare]))


def test_traces_may_be_interleaved_and_one_too_far_apart_is_reported(monkeypatch):
    pairs = zip(genai_spans("t1"), genai_spans("t2"), strict=True)
    path = save("t.jsonl", [each for pair in pairs for each in pair])
    transcripts, _ = read(path)
    assert [said(each)[-1] for each in transcripts] == [("assistant", ANSWER)] * 2
    monkeypatch.setattr(traces, "MAX_HELD_BYTES", 1)
    assert "sort it by trace" in read(path)[1].problems[0]


def _event(name, **attributes):
    return {"name": name, "attributes": attributes}


@pytest.mark.parametrize(
    "recorded",
    [
        span("m", 1, {"gen_ai.request.model": MODEL})
        | {
            "events": [
                _event("gen_ai.user.message", content=json.dumps([{"text": ASK}])),
                _event("gen_ai.choice", message=json.dumps([{"text": ANSWER}])),
            ]
        },
        span(
            "m",
            1,
            {
                "gen_ai.request.model": MODEL,
                "gen_ai.prompt.0.content": ASK,
                "gen_ai.completion.0.content": ANSWER,
            },
        ),
        span(
            "m",
            1,
            {
                "gen_ai.request.model": MODEL,
                "ai.prompt.messages": json.dumps(OPENAI[:1]),
                "ai.response.text": ANSWER,
            },
        ),
        span(
            "m",
            1,
            {
                "llm": {
                    "model_name": MODEL,
                    "input_messages": [{"message": OPENAI[0]}],
                    "output_messages": [{"message": OPENAI[3]}],
                }
            },
        ),
        span(
            "m", 1, {"openinference.span.kind": "CHAIN", "input.value": ASK, "output.value": ANSWER}
        ),
    ],
    ids=["events", "numbered", "vercel", "nested", "no model span"],
)
def test_other_ways_that_spans_hold_messages(recorded):
    assert said(read_one(save("t.json", [recorded]))) == [("user", ASK), ("assistant", ANSWER)]
