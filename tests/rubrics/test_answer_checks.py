import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixfold.core.transcript import Step, Usage
from sixfold.judging.checks.text import contains_reference


@pytest.mark.parametrize(
    ("answer", "reference", "found"),
    [
        ("It was **PARIS**, France.", "Paris", True),
        ("A Parisian café.", "Paris", False),
        ("Beyonce", "Beyoncé", True),
        ("Beatles!", "The Beatles", True),
        ("Simon and Garfunkel", "Simon & Garfunkel", True),
        ("首都は東京です", "東京", True),
        ("You owe $1,000.00.", "1000", True),
        ("About 1.5 million.", "1,500,000", True),
        ("It weighs 5kg.", "5 kg", True),
        ("From 1914-1918.", "1918", False),
        ("15, 5.5, -5, 0.5, 5,000, 5:30, 5 million, A5, 2024-05-05 or 1/5", "5", False),
        ("It is 5.", "-5", False),
        ("Version 3.1.4", "3.1", False),
        ("Use C++.", "C", False),
        ("The answer is A.", "A", True),
        ("A good guess is a B.", "A", False),
        ("Anything at all.", "", False),
        ("", "?", False),
        ("👍", "👍", True),
    ],
)
def test_a_reference_is_found_as_whole_words_and_values(answer, reference, found):
    assert contains_reference(answer, [reference]) is found


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**12), 10**12), st.integers(-(10**12), 10**12))
def test_a_number_matches_itself_and_no_other(said, wanted):
    answer = f"The total is {said:,}.00 today."
    assert contains_reference(answer, [str(said)])
    assert contains_reference(answer, [str(wanted)]) == (said == wanted)


@settings(derandomize=True, deadline=None)
@given(st.text().filter(str.strip))
def test_any_text_contains_itself(text):
    assert contains_reference(text, [text])


def test_a_miss_on_a_reference_is_left_to_the_model_unless_strict(item, result):
    paraphrase = item("The French capital.", references=("Paris", "Lutetia"))
    assert result(paraphrase, kind="reference") == "needs_model"
    assert result(paraphrase, kind="reference", strict=True) == "fail"
    assert result(paraphrase, kind="reference", value="French capital") == "pass"
    assert result(paraphrase, kind="reference", value="capital", match="equals") == "needs_model"
    assert result(item("Lutetia", references=("Paris", "Lutetia")), kind="reference") == "pass"
    assert result(item("Paris"), kind="reference") == "skipped"


@pytest.mark.parametrize(
    ("answer", "check", "expected"),
    [
        ("It is $1,250.", {"value": "1,250"}, "pass"),
        ("1.1", {"value": 1.0, "tolerance": 0.1}, "pass"),
        ("1.11", {"value": 1.0, "tolerance": 0.1}, "fail"),
        ("-101", {"value": -100, "relative_tolerance": 0.01}, "pass"),
        ("3 and 4 make 8", {"value": 4, "pick": "last"}, "fail"),
        ("Seventy-two remain, at $5.", {"value": 72}, "pass"),
        ("Seventeen", {"value": 17}, "pass"),
        ("Two hundred and two", {"value": 2}, "fail"),
        ("I cannot say.", {"value": 0}, "needs_model"),
    ],
)
def test_numbers_compare_by_value(item, result, answer, check, expected):
    assert result(item(answer), kind="number", **check) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("# Summary\nx\n## 2. Next steps\ny", "pass"),
        ("**Summary** x\n- **Next Steps:** y", "pass"),
        ("SUMMARY\nx\r\nNext steps: y", "pass"),
        ("In summary, the next steps are clear.", "fail"),
        ("# Next steps\n# Summary", "fail"),
    ],
)
def test_sections_are_headings_not_mentions(item, result, answer, expected):
    check = {"kind": "sections", "value": ["Summary", "## Next steps"], "ordered": True}
    assert result(item(answer), **check) == expected


def test_a_heading_may_hold_a_colon(item, result):
    assert result(item("## Part 1: Setup"), kind="sections", value=["Part 1: Setup"]) == "pass"
    assert result(item("## Part 1: Use"), kind="sections", value=["Part 1: Setup"]) == "fail"


def test_length_counts_the_words_of_the_final_answer_but_not_its_bullets(item, result):
    transcript = item("A much longer message came first.", "- one\n- two\n- it's")
    assert result(transcript, kind="max_words", value=3) == "pass"
    assert result(transcript, kind="max_words", value=2) == "fail"
    assert result(transcript, kind="min_words", value=3) == "pass"
    assert result(transcript, kind="min_words", value=4) == "fail"
    assert result(item(" héllo\n"), kind="max_characters", value=5) == "pass"
    assert result(item(), kind="min_characters", value=1) == "fail"


def test_phrases_match_whole_words_in_any_case(item, result, report):
    transcript = item("I CAN\u2019T\npromise. Когда? 保证退款")
    found = report(transcript, kind="forbidden_text", value=["can't promise", "prom", "да", "退款"])
    assert [(f.step, f.quote) for f in found.findings] == [(2, "CAN\u2019T\npromise"), (2, "退款")]
    assert result(transcript, kind="required_text", value=["promise"]) == "pass"
    assert result(transcript, kind="required_text", value=["promise", "sorry"]) == "fail"


@pytest.mark.parametrize(
    ("where", "steps"),
    [("answer", [6]), ("messages", [2, 6]), ("calls", [3]), ("agent", [2, 3, 6])],
)
def test_patterns_look_only_at_what_the_agent_wrote(item, report, where, steps):
    text = 'rm "x"'
    transcript = item(text, ("sh", {"args": [text]}, text), Step("user", text), text)
    found = report(transcript, kind="forbidden_patterns", value=r'rm\s"x"', where=where)
    assert [finding.step for finding in found.findings] == steps


def test_a_pattern_that_backtracks_is_stopped_and_hides_no_other_match(item, result, monkeypatch):
    monkeypatch.setattr("sixfold.judging.checks.patterns._TIMEOUT_SECONDS", 0.02)
    slow, hostile = "^(a|aa)+$", "a" * 80 + "!"
    assert result(item(hostile), kind="forbidden_patterns", value=[slow]) == "check_error"
    assert result(item(hostile), kind="forbidden_patterns", value=[slow, "!"]) == "fail"
    for schema in (
        {"propertyNames": {"pattern": slow}},
        {"patternProperties": {slow: {}}},
        {"additionalProperties": False, "patternProperties": {slow: {}}},
    ):
        schema["$schema"] = "http://json-schema.org/draft-07/schema#"
        schema["properties"] = {"next": {"$ref": "#"}}
        answer = json.dumps({"next": {hostile: 1}})
        assert result(item(answer), kind="json_schema", value=schema) == "check_error"


@pytest.mark.parametrize(
    ("answer", "options", "expected"),
    [
        ('{"id": "A1", "x-note": 1}', {}, "pass"),
        ('{"id": "a1"}', {}, "fail"),
        ('{"id": "A1", "x-note": "1"}', {}, "fail"),
        ('{"id": "A1", "extra": 1}', {}, "fail"),
        ('{"id": "A1", "x-note": NaN}', {}, "fail"),
        ('```json\n{"id": "A1"}\n```', {}, "fail"),
        ('```json\n{"id": "A1"}\n```', {"allow_fence": True}, "pass"),
        ('Here:\n```json\n{"id": "A1"}\n```', {"allow_fence": True}, "fail"),
        pytest.param("[" * 100_000, {}, "fail", id="deep"),
    ],
)
def test_the_answer_must_be_json_that_fits(item, result, answer, options, expected):
    schema = {
        "properties": {"id": {"pattern": "^[A-Z][0-9]$"}},
        "patternProperties": {"^x-": {"type": "number"}},
        "additionalProperties": False,
    }
    assert result(item(answer), kind="json_schema", value=schema, **options) == expected


def test_an_empty_schema_asks_only_for_json(item, result):
    assert result(item("[1]"), kind="json_schema", value={}) == "pass"
    assert result(item("one"), kind="json_schema", value={}) == "fail"


def test_a_schema_never_opens_what_it_refers_to(item, result, tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "integer"}')
    assert result(item("1"), kind="json_schema", value={"$ref": other.as_uri()}) == "check_error"
    assert result(item("1"), kind="json_schema", value={"$ref": "#"}) == "check_error"


@pytest.mark.parametrize(
    ("kind", "spent"),
    [
        ("max_tokens", 165),
        ("max_output_tokens", 15),
        ("max_cost_usd", 0.3),
        ("max_seconds", 12.5),
        ("max_steps", 2),
        ("max_tool_calls", 1),
    ],
)
def test_a_budget_may_be_met_but_not_exceeded(item, result, kind, spent):
    usage = (Usage(100, 10), Usage(50, 5))
    transcript = item(("search",), "Done.", usage=usage, cost_usd=0.1 + 0.2, seconds=12.5)
    assert result(transcript, kind=kind, value=spent) == "pass"
    assert result(transcript, kind=kind, value=max(spent - 1, 0)) == "fail"


def test_unknown_usage_is_never_zero(item, result):
    for kind in ("max_tokens", "max_output_tokens", "max_cost_usd", "max_seconds"):
        assert result(item("Done."), kind=kind, value=10) == "missing_data"
        assert result(item("Done."), kind=kind, field="budget") == "skipped"
    partly_known = item("Done.", usage=(Usage(100, None),))
    assert result(partly_known, kind="max_tokens", value=500) == "missing_data"
    assert result(partly_known, kind="max_tokens", value=50) == "fail"


def _ifbench_checks(name, given):
    """IFBench's constraints that ours can state."""
    if name == "count:word_count_range":
        return [{"kind": kind, "value": given[kind]} for kind in ("min_words", "max_words")]
    if name == "format:no_whitespace":
        return [{"kind": "forbidden_patterns", "value": r"\s"}]
    if name == "format:output_template":
        return [{"kind": "required_text", "value": "My Answer:|My Conclusion:|Future Outlook:"}]
    if name == "format:options":
        options = given["options"].replace(" or ", "/").replace(",", "/").split("/")
        return [{"kind": "reference", "value": options, "match": "equals", "strict": True}]
    return []


def test_format_checks_agree_with_ifbench(shared, item, result):
    def read(name):
        with gzip.open(shared / "data/ifbench" / name) as file:
            return {row["prompt"].strip(): row for row in map(json.loads, file)}

    prompts = read("IFBench_test.jsonl.gz")
    compared, differing = 0, []
    for prompt, row in read("eval_results_strict.jsonl.gz").items():
        task = prompts[prompt]
        labels = row["follow_instruction_list"]
        for name, values, label in zip(
            task["instruction_id_list"], task["kwargs"], labels, strict=True
        ):
            if checks := _ifbench_checks(name, values):
                compared += 1
                if label != all(result(item(row["response"]), **c) == "pass" for c in checks):
                    differing.append(row["response"])
    assert compared == 18
    # IFBench wants the option `d)` with its bracket. A reference match ignores punctuation.
    assert differing == ["d"]
