"""What the keys and type names in a log of unknown format are likely to mean."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from sixfold.readers.held import Voice
from sixfold.readers.loose_names import NOT_THE_AGENT
from sixfold.readers.tables import column_key

Likeness = Voice | Literal["", "call", "unseen"]


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


ROLE_KEYS = _names("role speaker sender")
_SPEAKERS = (*ROLE_KEYS, *_names("type kind part_kind from source author"))
_TOOL_NAMES = _names("tool_name function_name tool action_name function name action")
_ARGUMENTS = _names(
    "arguments args tool_input tool_args tool_arguments action_input function_args input kwargs"
    " parameters params input_parameters inputs"
)
_CALL_IDS = _names("tool_call_id call_id tool_use_id source_call_id")
_OUTPUTS = _names("output result response observation tool_output tool_result")
TEXTS = frozenset(_names("content contents text message parts value blocks body"))
CARRIERS = TEXTS | {"data", "payload", "kwargs", "results"}
"""What is under these keys is said by whoever said the object that has them."""
RESULTS = frozenset(
    _names(
        "observation observations tool_output tool_outputs tool_result tool_results tool_response"
        " tool_responses function_response function_result tool_return"
    )
)
AGENTS = frozenset(("assistant", "ai", "bot"))
_PAYLOADS = TEXTS.union(
    RESULTS,
    AGENTS,
    _names("input inputs output outputs result response messages prompt answer command action"),
    _names("query question tool_calls function_call reply completion stdout"),
)
_NOT_THE_RUN = re.compile(
    r"^(task|chosen|rejected|target|correct\w*|ground_truth\w*|properties|parameters|metrics)$"
    r"|demo|shot|schema|config|template|logprobs|alternat|baseline|available|allowed|forbidden"
    r"|required|assert|thought|thinking|reasoning|citation|^(response_format|tool_choice|notes?)$"
    r"|usage"
)
_METADATA = re.compile(r"meta|^(info|extra|tags|state|vars)$")
LIKE_A_CALL = re.compile(r"call|tool|function|action|invocation")
_NAMES_OF_CALLS = re.compile(r"(tool|function)s?_(used|called|calls|invoked)|(used|called)_tools")


class Key(Struct, frozen=True):
    """What one key suggests of its value."""

    own: str = ""
    name: str = ""
    """In one spelling."""
    is_skipped: bool = False
    """It holds labels, settings, thinking or examples, and not what the agent did."""
    is_metadata: bool = False
    may_be_said: bool = False
    """Text under it is worth a look."""
    lists_calls: bool = False


class Shape(Struct, frozen=True):
    """The keys, as spelled, that play each part in objects of one shape, the surest first."""

    speakers: tuple[str, ...]
    names: tuple[str, ...]
    arguments: tuple[str, ...]
    call_ids: tuple[str, ...]
    """Less `id`, which anything may have."""
    outputs: tuple[str, ...]
    inner: tuple[Key, ...]


@lru_cache(maxsize=4096)
def key_of(own: str) -> Key:
    name = column_key(own)
    is_skipped = bool(NOT_THE_AGENT.search(name) or _NOT_THE_RUN.search(name))
    lists_calls = bool(_NAMES_OF_CALLS.fullmatch(name))
    return Key(own, name, is_skipped, bool(_METADATA.search(name)), name in _PAYLOADS, lists_calls)


@lru_cache(maxsize=1024)
def shape_of(keys: tuple[str, ...]) -> Shape:
    spelled = {key_of(own).name: own for own in keys}
    speakers, names, arguments, call_ids, outputs = (
        tuple(spelled[name] for name in group if name in spelled)
        for group in (_SPEAKERS, _TOOL_NAMES, _ARGUMENTS, _CALL_IDS, _OUTPUTS)
    )
    inner = tuple(key for key in map(key_of, keys) if not key.is_skipped)
    return Shape(speakers, names, arguments, call_ids, outputs, inner)


@lru_cache(maxsize=1024)
def likeness(word: str) -> Likeness:
    """What a role or a type says of its object, as in `assistant`, `tool.result` or `AIMessage`."""
    words = set(re.split(r"[\W_]+", column_key(word.replace("AIM", "AiM"))))

    def has(names: str) -> bool:
        return not words.isdisjoint(names.split())

    if has("thinking think reasoning image audio video file document blob binary"):
        return "unseen"
    if has("tool function call") and has("result output response return"):
        return "tool"
    if has("call") or words >= {"tool", "use"}:
        return "call"
    if words - {"message"} in ({"tool"}, {"function"}, {"observation"}):
        return "tool"
    if has("assistant ai gpt bot gemini") or words in ({"model"}, {"response"}):
        return "agent"
    return "anyone" if has("user human agent system customer message") else ""
