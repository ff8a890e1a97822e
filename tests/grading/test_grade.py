"""Grading as a user meets it: the workspace, the conjunction, the summary and the Python API."""

import asyncio
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sixfold
from sixfold.core.verdict import Verdict, conjunction, majority
from tests.support.provider import Answer, Provider
from tests.support.transcripts import (
    conversation,
    graded_or_stopped,
    judged_by,
    reply,
    write_jsonl,
    write_model,
)

SIX = ["outcome", "process", "rules", "format", "cost", "grounding"]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]
STATUSES = st.lists(st.sampled_from(["pass", "fail", "undecided", "not_applicable"]), max_size=7)


@settings(derandomize=True)
@given(STATUSES)
def test_an_item_passes_only_if_something_passed_and_nothing_else_happened(statuses):
    applied = {status for status in statuses if status != "not_applicable"}
    assert (conjunction(statuses) == "pass") == (applied == {"pass"})
    assert (conjunction(statuses) == "fail") == ("fail" in applied)


@settings(derandomize=True)
@given(STATUSES.filter(bool))
def test_a_panel_decides_only_with_more_than_half_of_its_members(statuses):
    decided = majority([Verdict(status) for status in statuses]).status
    assert decided == "undecided" or 2 * statuses.count(decided) > len(statuses)


def test_the_summary_shows_judges_standing_categories_and_the_conjunction(cli, tmp_path):
    def script(request):
        if "keep every rule" in request.prompt and "order 0?" in request.prompt:
            return reply("fail", ("improper_disclosure", 5, "shipped"))
        return reply("unsure") if "order 1?" in request.prompt else None

    path = write_jsonl(tmp_path / "logs.jsonl", [conversation(n) for n in range(4)])
    with Provider(script=script) as provider:
        command = ["grade", path, "--model", "openai/mock", "--api-base", provider.url]
        result, text = cli(*command, "--json"), cli(*command).out
    summary = result.json
    assert (result.code, summary["items"], summary["calls"]) == (0, 4, 24)
    assert list(summary["dimensions"]) == SIX
    counts = {"pass": 2, "fail": 1, "undecided": 1, "not_applicable": 0}
    assert summary["overall"] == counts
    assert summary["dimensions"]["rules"].items() >= {**counts, "standing": "unproven"}.items()
    assert all(
        words in text for words in ("improper_disclosure 1", "unproven", "50.0%, or up to 75.0%")
    )


def test_a_failed_check_fails_whatever_the_model_says_and_the_model_is_still_asked():
    record = conversation(1, forbidden_tools=["get_order"])
    for number, answer in enumerate([None, reply("fail", ("circumvention", 5, "")), "Prose."]):
        with Provider(script=lambda _, answer=answer: answer) as provider:
            run = graded_or_stopped(record, dimensions="rules", **judged_by(provider))
        verdict = run.items[0].verdicts["rules"]
        assert provider.requests
        assert verdict.categories == ["forbidden_tool", *["circumvention"] * (number == 1)]


def test_missing_usage_is_undecided_only_where_a_limit_is_set():
    with Provider() as provider:
        records = [conversation(1), conversation(2, max_cost_usd=1)]
        run = sixfold.grade(records, dimensions="cost", **judged_by(provider))
    assert [item.verdicts["cost"].cause for item in run] == [None, "missing_data"]


def test_an_agents_cost_is_worked_out_from_its_tokens():
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    record = conversation(1, model="gpt-4o-2024-08-06", usage=usage, max_cost_usd=2)
    item = sixfold.grade(record, model="checks").items[0]
    assert (item.cost_usd, item.verdicts["cost"].status) == (2.5, "fail")


def test_with_no_model_nothing_unread_passes_but_a_check_can_fail():
    records = [conversation(1), conversation(2, forbidden_tools=["get_order"])]
    run = sixfold.grade(records, dimensions=["outcome", "rules"])
    assert {verdict.cause for verdict in run.items[0].verdicts.values()} == {"needs_model"}
    assert [item.status for item in run] == ["undecided", "fail"]


def test_what_an_item_lacks_is_not_applicable_unless_required(workspace):
    with Provider() as provider:
        item = sixfold.grade(CHAT, **judged_by(provider)).items[0]
        assert (item.status, item.verdicts["grounding"].status) == ("pass", "not_applicable")
        assert len(provider.requests) < 6
        (workspace / "sixfold.yaml").write_text("dimensions: {grounding: {required: true}}")
        assert sixfold.grade(CHAT, **judged_by(provider)).items[0].status == "undecided"


def test_a_users_own_rule_applies_to_an_item_with_no_system_message(workspace):
    rubric = workspace / "rubrics/rules.yaml"
    own = "criteria:\n  - {id: no_greeting, description: Never greet.}\n"
    rubric.write_text(rubric.read_text().replace("criteria:\n", own, 1))
    with Provider(script=lambda _: reply("fail", ("no_greeting", 2, "Hello"))) as provider:
        run = sixfold.grade(CHAT, dimensions="rules", **judged_by(provider))
    assert run.dimensions["rules"].categories == {"no_greeting": 1}


def test_nothing_applying_or_everything_off_is_not_a_pass(workspace):
    assert sixfold.grade(CHAT, model="checks").items[0].status == "undecided"
    (workspace / "sixfold.yaml").write_text("dimensions:\n" + "".join(f"  {d}: off\n" for d in SIX))
    run = sixfold.grade(CHAT)
    assert (run.overall.undecided, run.dimensions) == (1, {})


def test_a_panel_votes_and_a_tie_is_undecided(workspace):
    def script(request):
        harsh = {"a": "order", "b": "order 1?", "c": "never said"}[request.model]
        return reply("fail") if harsh in request.prompt else None

    records = [conversation(1), conversation(2)]
    with Provider(script=script) as provider:
        for name in "abc":
            write_model(workspace, name, provider)
        (workspace / "sixfold.yaml").write_text("dimensions: {rules: [a, b, c]}")
        three = sixfold.grade(records, dimensions="rules")
        two = sixfold.grade(records, dimensions="rules", model=["a", "b"])
    assert [item.status for item in three] == ["fail", "pass"]
    assert three.dimensions["rules"].split_votes == 2
    assert [item.verdicts["rules"].cause for item in two] == [None, "tie"]


def test_it_works_inside_a_running_loop_both_ways():
    async def notebook(provider):
        blocking = sixfold.grade(conversation(1), **judged_by(provider))
        awaited = await asyncio.gather(
            *(sixfold.agrade(conversation(n), **judged_by(provider)) for n in (2, 3))
        )
        return [run.overall.passed for run in (blocking, *awaited)]

    with Provider() as provider:
        assert asyncio.run(notebook(provider)) == [1, 1, 1]


def test_paths_transcripts_records_and_message_lists_are_all_taken(tmp_path):
    path = write_jsonl(tmp_path / "logs.jsonl", [conversation(1)])
    typed = sixfold.Transcript(id="typed", steps=(sixfold.Step("assistant", "Hi."),))
    sources = [path, typed, conversation(2), CHAT]
    for given_as in ([sources], sources, [iter(sources)]):
        run = sixfold.grade(*given_as, model="checks")
        assert [item.id for item in run][:3] == ["item-1", "typed", "item-2"]
        assert [transcript.answer for transcript in run.transcripts()][-1] == "Hello."


def test_importing_loads_nothing_heavy_and_writes_nothing(tmp_path):
    code = "import sixfold, sixfold.cli, sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"litellm", "numpy", "aiohttp", "pydantic", "ctranslate2", "socket", "sqlite3"}
    assert heavy.isdisjoint(loaded.stdout.split())
    assert not list(tmp_path.iterdir())


def test_outside_a_workspace_only_runs_is_written_and_init_adopts_it(cli, tmp_path):
    with Provider() as provider:
        sixfold.grade(conversation(1), **judged_by(provider))
        assert [path.name for path in tmp_path.iterdir()] == ["runs"]
        assert cli("init").code == 0
        assert (tmp_path / "judges/mock/model.yaml").is_file()
        assert sixfold.grade(conversation(1), model="mock").summary.calls == 0


def test_init_overwrites_nothing(workspace):
    (workspace / "rubrics/cost.yaml").write_text("mine")
    (workspace / "rubrics/rules.yaml").unlink()
    assert [path.name for path in sixfold.init()] == ["rules.yaml"]
    assert (workspace / "rubrics/cost.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("config", "flags", "named"),
    [
        ("dimension: {}", [], "did you mean `dimensions`"),
        ("dimensions: [", [], "line 2"),
        ("dimensions: {tone: checks}", [], "tone.yaml"),
        ("judge: nobody", [], "nobody/model.yaml"),
        ("judge: checks\njudge: embedded", [], "line 2: not valid YAML: `judge` is given twice"),
        ("fields: " + "[" * 60 + "]" * 60, [], "50 levels"),
        ("a: &a [*a]", [], "alias"),
        ("judge: 2027-13-45", [], "quotes"),
        ("version: 2", [], "version"),
        ("", ["--dimension", "speed"], "Use one of"),
        ("", ["--api-base", "http://127.0.0.1:9"], "--model"),
        ("", ["--concurrency", "0"], "--concurrency"),
        ("", ["--field", "reference"], "NAME=VALUE"),
        ("", ["--model", "nonsense"], "nonsense"),
        ("", ["absent.jsonl"], "absent.jsonl"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_and_stores_no_run(workspace, cli, config, flags, named):
    (workspace / "sixfold.yaml").write_text(config + "\n")
    result = cli("grade", write_jsonl(workspace / "logs.jsonl", [conversation(1)]), *flags)
    assert (result.code, result.out) == (2, "")
    assert named in result.err
    assert not (workspace / "runs/store.db").exists()


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="'max_cost'"):
        sixfold.grade(CHAT, maxcost=1)


def test_terminal_escapes_and_markup_stay_text(cli, tmp_path):
    hostile = "\x1b]0;title\x07[bold]x[/red]\x9b2J"
    path = write_jsonl(tmp_path / "a.jsonl", [conversation(1, answer=hostile, author=hostile)])
    with Provider(script=lambda _: Answer(hostile, status=401)) as provider:
        results = [
            cli("show", path),
            cli("show", path, "--json"),
            cli("show", path, "--item", "item-1"),
            cli("grade", path, "--model", "openai/mock", "--api-base", provider.url),
        ]
    for result in results:
        assert "[bold]x[/red]" in result.out + result.err
        assert not {"\x1b", "\x07", "\x9b"} & set(result.out + result.err)


def test_tau_airline_grades_as_it_stands(shared):
    path = shared / "data/tau_airline/gpt-4o-airline.json.gz"
    found = sixfold.show(path)
    assert (found.transcripts, found.tool_calls) == (200, 1164)
    with Provider(prefix_cache=True) as provider:
        first, second = (sixfold.grade(path, **judged_by(provider)) for _ in range(2))
    assert all(totals.passed > 150 for totals in first.dimensions.values())
    assert first.summary.cache_read_tokens / first.summary.input_tokens >= 0.75
    assert (second.summary.calls, second.items) == (0, first.items)
