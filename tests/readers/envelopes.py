"""The formats that `dialects` leaves out, since they cannot hold its whole conversation alone."""

import json

from tests.readers.dialects import (
    ANSWER,
    ANTHROPIC,
    ARGUMENTS,
    ASK,
    GEMINI,
    GEMINI_USAGE,
    LANGCHAIN,
    MODEL,
    OPENAI,
    OPENAI_USAGE,
    OPENHANDS_EVENTS,
    RESPONSES,
    RESPONSES_USAGE,
    RESULT,
    anthropic_reply,
    completion,
)

_ADK_EVENTS = [
    {
        "author": "user" if at == 0 else "forecaster",
        "invocation_id": "i1",
        "content": content,
        "usage_metadata": GEMINI_USAGE,
    }
    for at, content in enumerate(GEMINI)
]
_PROMPTFOO = {
    "provider": {"id": f"openai:{MODEL}"},
    "prompt": {"raw": ASK, "label": "{{city}}"},
    "vars": ARGUMENTS,
    "testCase": {"assert": [{"type": "equals", "value": "{{city}}"}]},
    "response": {"output": ANSWER, "tokenUsage": {"prompt": 100, "completion": 10}},
    "success": True,
}
_CALL = json.dumps({"name": "weather", "arguments": ARGUMENTS})

ENVELOPES = {
    "agents-sdk-spans.jsonl": [
        {
            "object": "trace.span",
            "trace_id": "t1",
            "id": "s1",
            "span_data": {"type": "generation", "input": OPENAI[:3], "output": OPENAI[3:]},
        }
    ],
    "agents-sdk-state.json": {
        "original_input": ASK,
        "generated_items": RESPONSES[1:],
        "context": {"usage": {"request_usage_entries": [OPENAI_USAGE]}},
    },
    "codex-exec.jsonl": [
        {"type": "thread.started", "thread_id": "t1"},
        {
            "type": "item.completed",
            "item": {"type": "command_execution", "command": "ls", "aggregated_output": RESULT},
        },
        {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
        {"type": "turn.completed", "usage": RESPONSES_USAGE},
    ],
    "gemini-stream.jsonl": [
        {"type": "init", "session_id": "s1", "model": MODEL},
        {"type": "message", "role": "user", "content": ASK},
        {"type": "tool_use", "tool_name": "weather", "tool_id": "c1", "parameters": ARGUMENTS},
        {"type": "tool_result", "tool_id": "c1", "output": RESULT},
        {"type": "message", "role": "assistant", "content": ANSWER, "delta": True},
        {"type": "result", "stats": {"input_tokens": 100, "duration_ms": 5}},
    ],
    "adk-events.jsonl": _ADK_EVENTS,
    "adk-results.json": {
        "eval_set_id": "e1",
        "eval_case_results": [{"eval_id": "c1", "session_details": {"events": _ADK_EVENTS}}],
    },
    "adk-cases.json": {
        "eval_set_id": "e1",
        "eval_cases": [
            {
                "conversation": [
                    {
                        "user_content": GEMINI[0],
                        "intermediate_data": {"invocation_events": _ADK_EVENTS[1:3]},
                        "final_response": GEMINI[3],
                    }
                ]
            }
        ],
    },
    "autogen-team.json": {
        "agent_states": {
            "manager": {
                "message_thread": [
                    {"source": "user", "type": "TextMessage", "content": ASK},
                    {"source": "forecaster", "type": "TextMessage", "content": ANSWER},
                ]
            }
        }
    },
    "langgraph.jsonl": [
        {"next": [], "values": {"messages": LANGCHAIN}},
        {"next": ["agent"], "values": {"messages": LANGCHAIN[:1]}},
    ],
    "promptfoo.json": {"results": {"results": [_PROMPTFOO]}},
    "promptfoo-lines.jsonl": [_PROMPTFOO],
    "promptfoo-sheet.jsonl": [
        {"city": city, f"[{MODEL}] Weather in {{{{city}}}}?": f"[PASS] {ANSWER}"}
        for city in ("Oslo", "Lima")
    ],
    "batch.jsonl": [{"custom_id": "r1", "response": {"body": completion(OPENAI[3])}}],
    "bedrock-log.jsonl": [
        {
            "schemaType": "ModelInvocationLog",
            "modelId": MODEL,
            "input": {"inputBodyJson": {"messages": ANTHROPIC[:3]}},
            "output": {"outputBodyJson": anthropic_reply(3)},
        }
    ],
    "openhands-run.json": {"instance_id": "i1", "history": OPENHANDS_EVENTS},
    "hermes.json": {
        "conversations": [
            {"from": "human", "value": ASK},
            {"from": "gpt", "value": f"<tool_call>{_CALL}</tool_call>"},
            {"from": "tool", "value": f"<tool_response>{RESULT}</tool_response>"},
            {"from": "gpt", "value": ANSWER},
        ]
    },
}
