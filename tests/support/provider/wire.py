"""Each provider's way of writing a request, a reply and an error."""

import re
import time
from typing import ClassVar

import msgspec

from tests.support.provider.exchange import CHARS_PER_TOKEN, Received

MOST_MARKS = 4
_REASONS = re.compile(r"gpt-[5-9]|o\d")
_CACHES_AT_MARKS = re.compile(r"(openai/)?gpt-(5\.[6-9]|[6-9])")


def _flatten(preamble, messages, mark):
    """The prompt's text, and how much of it lies up to each block that carries `mark`."""
    pieces = [msgspec.json.encode(part).decode() for part in preamble if part]
    marked = ()
    for role, content in messages:
        pieces.append(f"\n{role}: ")
        for block in [{"text": content}] if isinstance(content, str) else content or ():
            pieces.append(block.get("text", ""))
            if mark in block:
                marked += (sum(map(len, pieces)),)
    if len(marked) > MOST_MARKS:
        raise ValueError(f"A maximum of {MOST_MARKS} blocks with {mark} may be provided.")
    return "".join(pieces), marked


class OpenAI:
    name = "openai"
    finishes: ClassVar = {"refusal": "content_filter"}
    codes: ClassVar = {401: "invalid_api_key", 429: "rate_limit_exceeded", 500: "server_error"}

    def read(self, path, headers, body):
        form = body.get("response_format") or {}
        messages = [(message["role"], message.get("content")) for message in body["messages"]]
        model = body["model"]
        mark = "cache_control" if "anthropic/" in model else "prompt_cache_breakpoint"
        prompt, marks = _flatten((body.get("tools"), form), messages, mark)
        if "max_tokens" in body and _REASONS.match(model):
            raise ValueError("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if model.startswith("deepseek-") and form.get("type") == "json_schema":
            raise ValueError("This response_format type is unavailable now")
        if function := self._forced_function(body):
            schema = function.get("parameters", {})
        else:
            schema = form.get("json_schema", {}).get("schema")
        is_explicit = body.get("prompt_cache_options", {}).get("mode") == "explicit"
        if not is_explicit and mark != "cache_control":
            # From GPT-5.6, the provider's own mark comes after the last message, and is paid for.
            marks = (*marks, len(prompt)) if _CACHES_AT_MARKS.match(model) else None
        return Received(self.name, path, headers, body, model, prompt, schema, marks)

    @staticmethod
    def _forced_function(body):
        functions = [tool["function"] for tool in body.get("tools") or ()]
        choice = body.get("tool_choice")
        if isinstance(choice, dict):
            return {each["name"]: each for each in functions}[choice["function"]["name"]]
        return functions[0] if choice == "required" else None

    def key(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def too_long(self, tokens, limit):
        return (
            f"This model's maximum context length is {limit} tokens. However, your messages "
            f"resulted in {tokens} tokens. Please reduce the length of the messages."
        )

    def reply(self, request, done):
        message = {"role": "assistant", "content": done.text}
        finish = self.finishes.get(done.finish, done.finish)
        if function := self._forced_function(request.body):
            called = {"name": function["name"], "arguments": done.text}
            calls = [{"id": "call_mock", "type": "function", "function": called}]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
            finish = "tool_calls" if finish == "stop" else finish
        body = {
            "id": f"chatcmpl-mock-{done.number}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": done.served,
            "choices": [
                {"index": 0, "message": message, "finish_reason": finish, "logprobs": None}
            ],
        }
        if done.has_usage:
            body["usage"] = {
                "prompt_tokens": done.prompt_tokens,
                "completion_tokens": done.output_tokens,
                "total_tokens": done.prompt_tokens + done.output_tokens + done.hidden_tokens,
                "prompt_tokens_details": {
                    "cached_tokens": done.cached_tokens,
                    "cache_write_tokens": done.written_tokens,
                },
            }
        return body

    def error(self, status, code, message):
        code = code or self.codes.get(status, "invalid_request_error")
        return {"error": {"message": message, "type": code, "param": None, "code": code}}


class Azure(OpenAI):
    name = "azure"

    def read(self, path, headers, body):
        if ("/deployments/" in path) != ("api-version=20" in path):
            raise ValueError("API version not supported")
        return super().read(path, headers, body)

    def key(self, headers):
        return headers.get("api-key") or super().key(headers)


class Ollama:
    def read(self, path, headers, body):
        messages = [(message["role"], message["content"]) for message in body["messages"]]
        prompt, _ = _flatten((), messages, None)
        window = body["options"].get("num_ctx", 4096) * CHARS_PER_TOKEN
        # A digit is a token of its own.
        if len(prompt) + (CHARS_PER_TOKEN - 1) * sum(map(str.isdigit, prompt)) > window:
            if body.get("truncate") is False:
                raise ValueError(self.too_long(None, None))
            prompt = prompt[-len(prompt) // 2 :]
        return Received("ollama", path, headers, body, body["model"], prompt, body["format"], None)

    def key(self, headers):
        return None

    def too_long(self, tokens, limit):
        return "the prompt is longer than the context length currently available to the model"

    def reply(self, request, done):
        return {
            "model": done.served,
            "message": {"role": "assistant", "content": done.text},
            "done": True,
            "done_reason": done.finish,
            "prompt_eval_count": done.prompt_tokens,
            "eval_count": done.output_tokens,
        }

    def error(self, status, code, message):
        return {"error": message}


class Anthropic:
    finishes: ClassVar = {"stop": "end_turn", "length": "max_tokens"}
    codes: ClassVar = {
        401: "authentication_error",
        404: "not_found_error",
        429: "rate_limit_error",
        500: "api_error",
        529: "overloaded_error",
    }

    def read(self, path, headers, body):
        form = body.get("output_config", {}).get("format") or body.get("output_format") or {}
        messages = [("system", body.get("system"))]
        messages += [(message["role"], message["content"]) for message in body["messages"]]
        prompt, marked = _flatten((body.get("tools"), form), messages, "cache_control")
        if "output_format" in body and "structured-outputs" not in headers.get(
            "anthropic-beta", ""
        ):
            raise ValueError("output_format: Extra inputs are not permitted")
        if "max_tokens" not in body:
            raise ValueError("max_tokens: Field required")
        schema = body["tools"][0]["input_schema"] if body.get("tools") else form.get("schema")
        return Received("anthropic", path, headers, body, body["model"], prompt, schema, marked)

    def key(self, headers):
        return headers.get("x-api-key")

    def too_long(self, tokens, limit):
        return f"prompt is too long: {tokens} tokens > {limit} maximum"

    def reply(self, request, done):
        block = {"type": "text", "text": done.text}
        finish = self.finishes.get(done.finish, done.finish)
        if request.body.get("tools") and finish == "end_turn" and done.text.startswith("{"):
            name, finish = request.body["tools"][0]["name"], "tool_use"
            arguments = msgspec.json.decode(done.text)
            block = {"type": "tool_use", "id": "toolu_mock", "name": name, "input": arguments}
        usage = {
            "input_tokens": done.prompt_tokens - done.cached_tokens - done.written_tokens,
            "output_tokens": done.output_tokens,
            "cache_read_input_tokens": done.cached_tokens,
            "cache_creation_input_tokens": done.written_tokens,
        }
        return {
            "id": f"msg_mock_{done.number}",
            "type": "message",
            "role": "assistant",
            "model": done.served,
            "content": [block] if done.text else [],
            "stop_reason": finish,
            "stop_sequence": None,
            "usage": usage if done.has_usage else {},
        }

    def error(self, status, code, message):
        code = self.codes.get(status, "invalid_request_error")
        return {"type": "error", "error": {"type": code, "message": message}}


class Gemini:
    finishes: ClassVar = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}
    codes: ClassVar = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}

    def read(self, path, headers, body):
        # Google's JSON takes each field in either spelling.
        config = body.get("generationConfig", {})
        schemas = [value for key, value in config.items() if key.lower().endswith("schema")]
        system = body.get("systemInstruction") or body.get("system_instruction") or {}
        messages = [("system", system.get("parts"))]
        messages += [(content.get("role"), content["parts"]) for content in body["contents"]]
        prompt, _ = _flatten(schemas, messages, None)
        model = path.rpartition("/models/")[2].partition(":")[0]
        schema = schemas[0] if schemas else None
        return Received("gemini", path, headers, body, model, prompt, schema, None)

    def key(self, headers):
        return headers.get("x-goog-api-key")

    def too_long(self, tokens, limit):
        return (
            f"The input token count ({tokens}) exceeds the maximum number of tokens "
            f"allowed ({limit})."
        )

    def reply(self, request, done):
        candidate = {"finishReason": self.finishes.get(done.finish, done.finish), "index": 0}
        if done.finish != "refusal":
            candidate["content"] = {"role": "model", "parts": [{"text": done.text}]}
        usage = {
            "promptTokenCount": done.prompt_tokens,
            "candidatesTokenCount": done.output_tokens,
            "totalTokenCount": done.prompt_tokens + done.output_tokens,
            "cachedContentTokenCount": done.cached_tokens,
        }
        return {
            "candidates": [candidate],
            "modelVersion": done.served,
            "responseId": f"mock-{done.number}",
            "usageMetadata": usage if done.has_usage else {},
        }

    def error(self, status, code, message):
        word = self.codes.get(status, "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": word}}


WIRES = {
    "openai": OpenAI(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "azure": Azure(),
    "ollama": Ollama(),
}
