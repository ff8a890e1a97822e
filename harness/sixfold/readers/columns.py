"""Which key or column of a record holds what: the common names, and the user's own mapping."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.transcript import lookup
from sixfold.readers.tables import column_key
from sixfold.readers.values import Record

# Our name first, then the others that are recognised, the surest first. None of them may be a
# word that people use for a grade (`label`, `score`, `result`): a judge would be shown it.
_SPELLINGS = (
    "id transcript_id item_id item custom_id _id uuid example_id case_id test_id sample_id"
    " record_id",
    "task task_id instance_id question_id problem_id prompt_id",
    "trial epoch attempt trial_id",
    "author agent agent_name",
    "model model_name model_id",
    "dataset data_set",
    "messages traj trajectory conversation conversations transcript history contents turns chat"
    " dialogue chat_history steps",
    "input request responses_create_params inputs prompt question query user_input user_query"
    " user_message user_prompt instruction problem model_input body",
    "output response actual_output completion outputs model_output model_response agent_response"
    " assistant_response generated_answer model_answer prediction generation reply llm_response"
    " llm_output llm_answer actual_answer actual_response predicted_answer generated_response"
    " generated_output generated_text output_text response_text final_answer final_output answer"
    " summary",
    "system system_prompt system_instruction instructions",
    "reference references ground_truth expected_output expected_answer reference_answer"
    " expected_response gold_answer golden_answer correct_answer ground_truths gold_answers"
    " golden_answers ground_truth_answer true_answer ideal_answer reference_output"
    " reference_outputs expected_outcome expected ideal target gold",
    "context contexts documents document doc",
    "retrieval_context retrieved_contexts retrieved_context retrieved_documents tool_results",
    "tool_calls tools_called intermediate_steps",
    "expected_calls expected_tool_calls expected_tools reference_tool_calls",
    "policy",
    "rules",
    "tools functions tool_definitions",
    "tags",
    "usage token_usage usage_metadata",
    "input_tokens prompt_tokens",
    "output_tokens completion_tokens",
    "cache_read_tokens cached_tokens",
    "cache_write_tokens",
    "cost_usd total_cost_usd agent_cost response_cost token_cost total_cost cost",
    "seconds duration_seconds duration_s latency_seconds latency_s latency_sec elapsed_seconds",
    "milliseconds duration_ms latency_ms elapsed_ms",
    "error",
)
ALIASES = {names[0]: names for names in map(str.split, _SPELLINGS)}
KNOWN_COLUMNS = frozenset(alias for names in ALIASES.values() for alias in names)


class Columns(Struct):
    """A record, sorted into the values that we have a name for and the rest."""

    named: Record
    keys: dict[str, str]
    """The key that each named value came from."""
    rest: Record
    mapped: dict[str, str]
    """The user's own `fields`, about which nothing is guessed."""

    def put_back(self, name: str) -> None:
        """This value turned out not to be what its key suggested."""
        if name in self.named:
            self.rest[self.keys.get(name, name)] = self.named.pop(name)


class FieldMap:
    """Sorts records by the user's `fields`, then by the common names."""

    def __init__(self, fields: dict[str, str]) -> None:
        for name in fields:
            if name not in ALIASES and not (name.startswith("tags.") and name != "tags."):
                import difflib

                meant = [ours for ours, names in ALIASES.items() if name in names]
                close = meant or difflib.get_close_matches(name, ALIASES, n=1)
                hint = f"Did you mean `{close[0]}`? " if close else ""
                raise InputError(
                    f"fields: `{name}` is not a name that can be mapped. {hint}"
                    f"The names are {', '.join(ALIASES)} and tags.NAME."
                )
        self.fields = fields
        self.unused = dict(fields)
        """The mappings that no record has had a value for yet."""
        self.known_columns = KNOWN_COLUMNS | {column_key(path) for path in fields.values()}
        self._taken = frozenset(map(column_key, fields.values()))

    def sort(self, record: Record) -> Columns:
        columns = Columns({}, {}, dict(record), self.fields)
        named, rest = columns.named, columns.rest
        for name, path in self.fields.items():
            key = path if path in record else _spelled(record, path)
            if not _is_blank(value := lookup(record, key)):
                named[name], columns.keys[name] = value, key
                self.unused.pop(name, None)
                if name == "messages":
                    remove_path(rest, key)
        for name, key in _plan(tuple(record), self._taken):
            if _is_blank(record[key]):
                del rest[key]
            elif name not in named:
                named[name], columns.keys[name] = rest.pop(key), key
        return columns

    def has(self, record: Record, name: str) -> bool:
        """Whether the record has a key for this name, even an empty one."""
        if name in self.fields and _spelled(record, self.fields[name]) in record:
            return True
        return any(name == planned for planned, _ in _plan(tuple(record), self._taken))


def remove_path(record: Record, path: str) -> None:
    """Take a value out of a record, copying the objects on the way: others share them."""
    head, _, tail = path.partition(".")
    if path in record:
        del record[path]
    elif type(record.get(head)) is dict:
        record[head] = dict(record[head])
        remove_path(record[head], tail)


def _is_blank(value: Any) -> bool:
    return value is None or (type(value) is str and (not value or value.isspace()))


def _spelled(record: Record, path: str) -> str:
    """The path with its first key as this record spells it."""
    spellings = _spellings(tuple(record))
    head, dot, tail = path.partition(".")
    return spellings.get(column_key(path)) or spellings.get(column_key(head), head) + dot + tail


@lru_cache(maxsize=256)
def _spellings(keys: tuple[str, ...]) -> dict[str, str]:
    return {column_key(key): key for key in reversed(keys)}


@lru_cache(maxsize=256)
def _plan(keys: tuple[str, ...], taken: frozenset[str]) -> list[tuple[str, str]]:
    spellings = _spellings(keys)
    return [
        (name, spellings[alias])
        for name, aliases in ALIASES.items()
        for alias in aliases
        if alias in spellings and alias not in taken
    ]
