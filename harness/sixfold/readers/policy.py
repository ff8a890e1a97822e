"""A user's policy: a list of rules, or prose."""

import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sixfold.core.conflicts import check_merged
from sixfold.core.errors import InputError
from sixfold.core.transcript import Rule
from sixfold.readers.files import MAX_RECORD_BYTES, TOO_LARGE, BadRecordError, open_content
from sixfold.readers.jsonfiles import maybe_json, plain_value
from sixfold.readers.tables import read_rows
from sixfold.readers.values import as_name, first, snake_keys


def read_policy(path: Path) -> tuple[str, tuple[Rule, ...]]:
    """The prose and the rules in a policy file. It has one or the other."""
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        from sixfold.core.settings import read_yaml

        value = read_yaml(path)
    elif suffix in (".json", ".jsonl", ".csv", ".tsv", ".xlsx"):
        rows = [row for _, row in read_rows(path, ("id", "text", "severity"))]
        value = rows[0] if len(rows) == 1 and "rules" in rows[0] else rows
    else:
        with open_content(path) as content:
            text = re.sub("\r\n?", "\n", content.text().read(MAX_RECORD_BYTES + 1))
        check_merged(path, text, "Resolve it; or indent the line, if it is part of the policy.")
        prose = text.strip()
        if not 0 < len(prose) < MAX_RECORD_BYTES:
            raise InputError(f"{path}: {TOO_LARGE if prose else 'the policy is empty'}.")
        return prose, ()
    try:
        rules = read_rules(value or [])
    except BadRecordError as error:
        raise InputError(f"{path}: {error}.") from error
    if not rules:
        raise InputError(f"{path} holds no rules; list them, each with an `id` and a `text`.")
    return "", rules


def read_rules(value: Any) -> tuple[Rule, ...]:
    """Rules from a list (bare or under `rules`), a mapping from id to text, or lines of text."""
    value = maybe_json(value)
    if type(value) is dict:
        value = value.get("rules", value)
    if type(value) is str:
        value = [line.strip() for line in value.splitlines() if line.strip()]
    elif type(value) is dict and "text" in value:
        value = [value]
    elif type(value) is dict:
        value = [
            {"id": key, **(rule if type(rule) is dict else {"text": rule})}
            for key, rule in value.items()
        ]
    if type(value) is not list:
        raise BadRecordError("`rules` must be a list of rules, each with an `id` and a `text`")
    rules: dict[str, Rule] = {}
    for number, item in enumerate(value, 1):
        rule = _rule(item, number)
        if rules.setdefault(rule.id, rule) is not rule:
            raise BadRecordError(f"two rules have the id {rule.id!r}; give each its own")
    return tuple(rules.values())


def joined_rules(given: tuple[Rule, ...], own: tuple[Rule, ...]) -> tuple[Rule, ...]:
    """A policy's rules and an item's. An item may add rules, and can change none of the policy."""
    if not own:
        return given
    rules = {rule.id: rule for rule in own}
    added = []
    for rule in given:
        name = rule.id
        if name in rules and rules[name].text != rule.text and re.fullmatch(r"rule-\d+", name):
            name = f"policy-{name}"  # Two lists without ids share nothing but their numbering.
        if name not in rules:
            added.append(replace(rule, id=name))
            continue
        if (other := rules[name]).text != rule.text:
            while other.id in rules or any(other.id == one.id for one in given):
                other = replace(other, id=f"item-{other.id}")
            rules[other.id] = other
        rules[name] = replace(rule, id=name)
    return (*added, *rules.values())


def _rule(item: Any, number: int) -> Rule:
    entry = {"text": item} if type(item) is str else snake_keys(item)
    name = as_name(entry.get("id")) or f"rule-{number}"
    text = first(entry, "text", "rule", "description")
    if type(text) is not str or not text.strip():
        raise BadRecordError(f"rule {name!r} has no `text`; say there what the rule is")
    severity = (as_name(entry.get("severity")) or "block").lower()
    if severity not in ("block", "warn"):
        raise BadRecordError(f"rule {name!r} has severity {severity!r}; use `block` or `warn`")
    check = maybe_json(entry.get("check")) or None
    if check is not None and type(check) is not dict:
        raise BadRecordError(
            f"rule {name!r} has a `check` that is no mapping; write it like "
            '{"kind": "forbidden_tools", "value": ["delete_account"]}'
        )
    return Rule(name, text.strip(), "warn" if severity == "warn" else "block", plain_value(check))
