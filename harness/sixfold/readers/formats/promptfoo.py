"""promptfoo's results, as JSON, JSONL or CSV. Its own verdicts are kept apart from the output."""

import re
from collections.abc import Iterator

from sixfold.core.hashing import digest
from sixfold.core.transcript import lookup
from sixfold.readers.columns import ALIASES
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext, RecordFormat
from sixfold.readers.tables import column_key
from sixfold.readers.values import Record, as_dict, as_name, as_text, dicts

_PROVIDER_COLUMN = re.compile(r"\[([^\]]+)\] (.+)", re.DOTALL)
_PROVIDER_PREFIX = re.compile(r"^[^:]*:((chat|messages|responses|completion):)?")
_VARIABLE = re.compile(r"\{\{ *(\w+) *\}\}")
_VERDICT = re.compile(r"\[(PASS|FAIL|ERROR)\] ?(?:\([^\n]*\))?\s*", re.IGNORECASE)
_REASON = re.compile(r"\n\n[ \t]*(?:Pass|Fail) Reason: ")


def _results(record: Record) -> list[Record]:
    return [
        r for r in dicts(lookup(record, "results.results") or record["results"]) if _is_result(r)
    ]


def _is_result(record: Record) -> bool:
    return "provider" in record and "success" in record and type(record.get("prompt")) is dict


def _read_results(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    results = _results(record)
    several = len({as_text(result["prompt"].get("label")) for result in results}) > 1
    for result in results:
        yield _draft(result, name_prompt=several)


def _read_result(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    yield _draft(record, name_prompt=True)


def _draft(result: Record, *, name_prompt: bool) -> LogDraft:
    provider, response = as_dict(result["provider"]), as_dict(result.get("response"))
    author = as_name(provider.get("label")) or as_text(provider.get("id") or result["provider"])
    variables = result.get("vars") or lookup(result, "testCase.vars")
    output = response.get("output")
    if any("function" in call for call in dicts(output)):
        output = {"role": "assistant", "tool_calls": output}
    # `cached` counts replies from promptfoo's own cache, not the provider's.
    usage = {key: as_dict(response.get("tokenUsage")).get(key) for key in ("prompt", "completion")}
    row = {
        "task": _task(variables),
        "author": _author(author, result["prompt"].get("label")) if name_prompt else author,
        "model": _PROVIDER_PREFIX.sub("", as_text(provider.get("id"))),
        "input": result["prompt"].get("raw"),
        "output": output,
        "reference": _references(result, as_dict(variables)),
        "usage": usage if any(usage.values()) else None,
        "cost_usd": result.get("cost") or None,
        "milliseconds": None if response.get("cached") else result.get("latencyMs"),
        # The result's own `error` is often the reason for a failed assertion.
        "error": response.get("error") or (None if response else result.get("error")),
        "vars": variables,
    }
    return LogDraft(
        record=row | {key: result.get(key) for key in ("success", "score", "namedScores")}
    )


def _references(result: Record, variables: Record) -> list[str]:
    """What `equals` asserts. It is saved as typed: a template, or the name of a file."""
    checks = dicts(lookup(result, "testCase.assert"))
    typed = [as_text(check.get("value")) for check in checks if check.get("type") == "equals"]
    filled = [_filled(text, variables) for text in typed]
    return [text for text in filled if "{{" not in text and not text.startswith("file://")]


def _task(variables: object) -> str | None:
    """The same for every provider and prompt that is given one test."""
    return digest(variables)[:16] if variables else None


def _filled(template: str, variables: Record) -> str:
    return _VARIABLE.sub(lambda match: as_text(variables.get(match[1], match[0])), template)


def _author(provider: str, prompt: object) -> str:
    label = " ".join(as_text(prompt).split())
    return f"{provider}: {label if len(label) <= 60 else f'{label[:50]}… {digest(label)[:6]}'}"


def _is_sheet(row: Record) -> bool:
    cells = [as_text(cell) for key, cell in row.items() if _PROVIDER_COLUMN.fullmatch(key)]
    return any(map(_VERDICT.match, cells)) or (bool(cells) and "Grader Reason" in row)


def _read_sheet(rows: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    """The test's variables come first, then a column (or a few) for each provider and prompt."""
    for line, row in rows:
        headers, cells = list(row), list(map(as_text, row.values()))
        outputs = [
            (at, m) for at, key in enumerate(headers) if (m := _PROVIDER_COLUMN.fullmatch(key))
        ]
        if not outputs:
            reading.on_bad(line, "the row has no `[provider] prompt` column; mend or remove it")
            continue
        variables = {key: row[key] for key in headers[: outputs[0][0]] if key != "Description"}
        key = next((key for key in variables if column_key(key) in ALIASES["reference"]), "")
        case = {"reference": variables.pop(key, None), "task": _task(variables)}
        for at, header in outputs:
            text, status = cells[at].replace("\r\n", "\n"), None
            if verdict := _VERDICT.match(text):
                status, text = verdict[1], _REASON.split(text[verdict.end() :])[0]
                if status.upper() == "FAIL" and not _REASON.search(cells[at].replace("\r", "")):
                    text = text.split("\n---\n", 1)[-1]  # Older versions put the reason first.
            elif headers[at + 1 : at + 2] and headers[at + 1].startswith("Status"):
                status = cells[at + 1]
            if status or text:
                failed = as_text(status).upper() == "ERROR"
                item = case | {"author": _author(*header.groups()), "status": status}
                item["input"] = _request(header[2], variables)
                item |= {"output": None, "error": text or "error"} if failed else {"output": text}
                yield LogDraft(record=item, line=line)


def _request(label: str, variables: Record) -> str:
    """A column is headed by its prompt's template, or else only by the prompt's name."""
    if _VARIABLE.search(label) and "{{" not in (prompt := _filled(label, variables)):
        return prompt
    if len(variables) == 1:
        return as_text(*variables.values())
    return "\n".join(f"{key}: {value}" for key, value in variables.items())


RESULTS = RecordFormat("promptfoo", "results", lambda record: bool(_results(record)), _read_results)
RESULT = RecordFormat("promptfoo", "provider", _is_result, _read_result)
SHEET = EventFormat("promptfoo", _is_sheet, _read_sheet)
