import inspect

import pytest

import sixfold
from tests.support.contest import (
    OUTSIDER,
    OWN_JUDGES,
    VENDORS,
    attempts,
    scripted_judge,
    write_table,
)
from tests.support.provider import Provider
from tests.support.transcripts import reply, write_jsonl, write_model

GPT, CLAUDE, GEMINI = VENDORS
OUTCOME = ("--dimension", "outcome")


@pytest.fixture
def provider():
    with Provider(script=scripted_judge) as running:
        yield running


@pytest.fixture
def logs(workspace):
    records = attempts(GPT, 20, 20) + attempts(CLAUDE, 6, 20)
    return write_jsonl(workspace / "logs.jsonl", records)


@pytest.fixture
def pin(workspace, provider):
    def write(*names):
        for name in names:
            write_model(workspace, name, provider, price={"input": 1, "output": 2}, served=name)
        (workspace / "sixfold.yaml").write_text(f"judge: [{', '.join(names)}]\n")

    return write


def called(provider):
    return {request.model for request in provider.requests}


def test_one_command_picks_the_outside_judge_grades_and_ranks(cli, logs, pin, provider):
    pin("gpt-judge", OUTSIDER)
    outcome = cli("compare", logs)
    assert outcome.code == 0
    answer, basis, *rest = outcome.out.splitlines()
    assert answer.startswith(f"{GPT} beats {CLAUDE}. {GPT} wins on cost, format")
    assert len(rest) <= 22
    assert basis.startswith("Checked: cost, format")
    assert basis.endswith("Standing of the judges: unproven.")
    assert called(provider) == {OUTSIDER}
    assert f"{len(provider.requests)} model calls, about $" in outcome.err
    assert not any(GPT in request.prompt for request in provider.requests)

    provider.reset()
    again, stored = cli("compare", logs, "--json").json, cli("compare", "--json").json
    assert not provider.requests
    assert again["pairs"] == stored["pairs"]
    assert len(stored["authors"][GPT]["dimensions"]) == 6


def test_a_dry_run_prices_the_work_and_sends_and_stores_nothing(
    cli, logs, pin, provider, workspace
):
    pin(OUTSIDER)
    plan = cli("compare", logs, *OUTCOME, "--dry-run", "--json").json
    assert (plan["calls"], plan["shared_tasks"], plan["method"]) == (40, 20, "panel")
    assert plan["cost_usd"] > 0
    assert "for 10 points" in cli("compare", logs, "--dry-run").out
    assert not provider.requests
    assert [path.name for path in (workspace / "runs").iterdir()] == [".gitignore"]


def test_a_refusal_comes_before_any_call(cli, logs, provider):
    outcome = cli(
        "compare", logs, "--model", "openai/gpt-5-2025-08-07", "--api-base", provider.url, "--json"
    )
    assert outcome.code == 3
    assert outcome.json["authors"].keys() == {GPT, CLAUDE}
    assert not provider.requests


def test_each_pair_gets_the_third_vendors_judge(cli, logs, pin, workspace):
    pin(*OWN_JUDGES)
    third = write_jsonl(workspace / "third.jsonl", attempts(GEMINI, 6, 20))
    result = cli("compare", logs, third, *OUTCOME, "--json").json
    assert result["method"] == "pairs"
    assert [(pair["judges"], pair["winner"]) for pair in result["pairs"]] == [
        (["gemini-judge"], GPT),
        (["claude-judge"], GPT),
        (["gpt-judge"], None),
    ]


def test_an_assigned_judge_that_is_fair_is_not_joined_by_others(
    cli, logs, pin, provider, workspace
):
    pin(OUTSIDER, "grok-judge")
    (workspace / "sixfold.yaml").write_text("judge: grok-judge")
    assert cli("compare", logs, *OUTCOME).code == 0
    assert called(provider) == {"grok-judge"}


@pytest.mark.parametrize("assigned", ["embedded", "checks", "gpt-judge"])
def test_a_pinned_model_that_is_not_assigned_is_sent_nothing(
    cli, logs, pin, provider, workspace, assigned
):
    pin(OUTSIDER, "gpt-judge")
    (workspace / "sixfold.yaml").write_text(f"judge: {assigned}")
    outcome = cli("compare", logs, "--dimension", "rules")
    assert (outcome.code, provider.requests) == (3, [])
    assert (f"named by --model: {OUTSIDER}" in outcome.err) == (assigned == "gpt-judge")


@pytest.mark.parametrize("how", [(), ("--pairwise",)])
def test_hidden_models_get_rates_from_one_family_and_a_winner_from_three(cli, pin, workspace, how):
    logs = write_jsonl(workspace / "l.jsonl", attempts("acme", 20, 20) + attempts("zed", 4, 20))
    pin("gpt-judge")
    assert "rates, but no winner" in cli("compare", logs, *OUTCOME, *how, "--dry-run").out
    alone = cli("compare", logs, *OUTCOME, *how)
    assert (alone.code, "Add judges of 2 more families" in alone.out) == (3, True)
    assert ("90.0%" if how else "20.0%") in alone.out
    assert how or alone.out.endswith(" --sides acme zed\n")
    pin(*OWN_JUDGES)
    three = cli("compare", logs, *OUTCOME, *how)
    assert (three.code, three.out.splitlines()[0]) == (0, "acme beats zed.")
    assert "openai +80.0, anthropic +80.0, google +80.0" in three.out
    assert "assumes that each side runs on one family" in three.out


def test_head_to_head_a_side_wins_nothing_by_handing_in_only_its_best(pin):
    pin(OUTSIDER)
    records = attempts(GPT, 12, 12) + attempts(CLAUDE, 30, 30)[12:] + attempts(CLAUDE, 0, 12)
    (pair,) = sixfold.compare(records, dimensions="outcome", pairwise=True).pairs
    assert (pair.winner, pair.result) == (None, "tasks_missing")


def test_the_embedded_model_does_not_judge_google_but_checks_do(cli, workspace):
    records = attempts(GEMINI, 20, 20, max_words=5) + attempts(CLAUDE, 0, 20, max_words=1)
    logs = write_jsonl(workspace / "logs.jsonl", records)
    refused = cli("compare", logs)
    assert refused.code == 3
    assert "outside anthropic, google" in refused.out
    result = cli("compare", logs, "--model", "checks", "--dimension", "format", "--json").json
    assert result["pairs"][0]["winner"] == GEMINI


def test_a_gateway_that_turns_out_to_serve_an_authors_family_decides_nothing(cli, logs, workspace):
    with Provider(script=scripted_judge, served_model="gpt-5-2025-08-07") as gateway:
        write_model(workspace, "alias", gateway, family="mistral")
        outcome = cli("compare", logs, *OUTCOME, "--json")
    assert (outcome.code, outcome.json["pairs"][0]["winner"]) == (3, None)


def test_runs_compare_only_if_the_same_judge_graded_both(cli, pin, workspace):
    pin(OUTSIDER, "grok-judge")
    first = sixfold.grade(attempts(GPT, 20, 20), model=OUTSIDER, dimensions="outcome")
    other = sixfold.grade(attempts(CLAUDE, 2, 20), model="grok-judge", dimensions="outcome")
    assert "No one judge" in sixfold.compare(first, other).refusal
    regraded = cli("compare", first.id, other.id, "--model", OUTSIDER, *OUTCOME, "--json").json
    assert regraded["pairs"][0]["winner"] == GPT
    assert (regraded["spend"]["calls"], regraded["spend"]["cached_verdicts"]) == (20, 20)


def test_two_runs_or_files_of_one_author_are_compared_with_each_other(pin, workspace):
    pin("gpt-judge")
    files = [write_jsonl(workspace / f"{n}.jsonl", attempts(GPT, n, 20)) for n in (20, 4)]
    by_file = sixfold.compare(*files, dimensions="outcome")
    assert (by_file.by, by_file.pairs[0].winner) == ("file", "20")
    runs = [sixfold.grade(file, model="gpt-judge", dimensions="outcome") for file in files]
    assert sixfold.compare(runs).pairs[0].winner == runs[0].id


def test_two_folders_of_one_author_are_compared_with_each_other(pin, workspace, monkeypatch):
    pin("gpt-judge")
    for name, passes in (("prompt", 4), ("prompt-2", 20)):
        (workspace / name / "later").mkdir(parents=True)
        records = attempts(GPT, passes, 20)
        write_jsonl(workspace / name / "chats.jsonl", records[:10])
        write_jsonl(workspace / name / "later/chats.jsonl", records[10:])
    monkeypatch.chdir(workspace / "prompt")
    comparison = sixfold.compare(".", workspace / "prompt-2", dimensions="outcome")
    assert (comparison.by, comparison.pairs[0].winner) == ("folder", "prompt-2")
    assert [side.tasks for side in comparison.authors.values()] == [20, 20]
    assert sixfold.verify(sides=list(comparison.authors), dry_run=True).result == "inconclusive"
    assert not comparison.warnings
    assert sixfold.compare("latest", by="author").by == "author"
    assert sixfold.compare("latest").pairs == comparison.pairs

    write_jsonl(workspace / "prompt/again.jsonl", attempts(GPT, 4, 2))
    (warning,) = sixfold.compare(".", workspace / "prompt-2", dimensions="outcome").warnings
    assert warning.startswith("2 transcripts identical")


def test_a_folder_with_no_authors_is_compared_by_its_files_own_names(pin, workspace):
    pin(OUTSIDER)
    (folder := workspace / "claude-trials").mkdir()
    for name, passes in ((GPT, 20), ("ours", 4)):
        write_jsonl(
            folder / f"{name}.jsonl", [r | {"author": None} for r in attempts(name, passes, 20)]
        )
    refused = sixfold.compare(folder, dimensions="outcome")
    assert {name: a.families for name, a in refused.authors.items()} == {
        GPT: ["openai"],
        "ours": [],
    }
    (workspace / "sixfold.yaml").write_text(f"families: {{ours: meta}}\njudge: {OUTSIDER}")
    assert sixfold.compare(folder, dimensions="outcome").pairs[0].winner == GPT
    assert sixfold.compare("latest").pairs[0].winner == GPT


def test_two_data_sets_are_refused_before_any_call(cli, pin, provider, workspace):
    pin(OUTSIDER)
    poems = [
        {"task": f"t{n}", "author": CLAUDE, "input": "Write a poem.", "output": "GOOD"}
        for n in range(9)
    ]
    outcome = cli("compare", write_jsonl(workspace / "l.jsonl", attempts(GPT, 9, 9) + poems))
    assert outcome.code == 2
    assert "--dataset" in outcome.err
    assert not provider.requests


def test_a_limit_keeps_whole_tasks(cli, logs, pin):
    pin(OUTSIDER)
    result = cli("compare", logs, *OUTCOME, "--limit", 5, "--json").json
    assert (result["shared_tasks"], result["spend"]["calls"]) == (5, 10)


def test_a_spent_budget_is_exit_4_and_no_result(cli, logs, pin):
    pin(OUTSIDER)
    outcome = cli("compare", logs, *OUTCOME, "--max-cost", 0.0001, "--json")
    assert (outcome.code, outcome.json["complete"]) == (4, False)


def test_labels_let_an_authors_own_family_judge(cli, pin, workspace):
    pin("gpt-judge")
    logs = write_jsonl(workspace / "l.jsonl", attempts(GPT, 50, 60) + attempts(CLAUDE, 15, 60))
    labels = [
        {"item": f"{author}-{n}", "rater": "ana", "label": n < passes}
        for author, passes in ((GPT, 50), (CLAUDE, 15))
        for n in range(0, 60, 2)
    ]
    flags = (*OUTCOME, "--labels", write_table(workspace / "labels.csv", labels))
    assert "--source human" in cli("compare", logs, *flags).err
    result = cli("compare", logs, *flags, "--source", "human", "--json").json
    assert (result["method"], result["pairs"][0]["winner"]) == ("corrected", GPT)


def test_pairwise_shows_both_orders_and_pays_once(cli, logs, pin, provider):
    pin("gpt-judge", OUTSIDER)
    flags = ("compare", logs, *OUTCOME, "--pairwise", "--json")
    assert cli(*flags, "--dry-run").json["calls"] == 40
    result = cli(*flags).json
    assert (len(provider.requests), called(provider)) == (40, {OUTSIDER})
    assert result["authors"][GPT]["win_rate"]["value"] == 17 / 20
    assert result["pairs"][0]["winner"] == GPT
    assert cli(*flags).json["spend"]["calls"] == 0


def test_pairwise_gives_a_judge_that_always_picks_the_first_no_winner(cli, logs, pin, provider):
    pin(OUTSIDER)
    provider.script = lambda request: {"explanation": "", "verdict": "first"}
    (pair,) = cli("compare", logs, *OUTCOME, "--pairwise", "--json").json["pairs"]
    assert (pair["difference"]["value"], pair["winner"]) == (0, None)


def test_a_crashed_attempt_loses_its_game_with_no_call(pin, provider):
    pin(OUTSIDER)
    records = attempts(GPT, 20, 20, error="Timed out") + attempts(CLAUDE, 0, 20)
    comparison = sixfold.compare(records, pairwise=True, fields={"error": "error"})
    assert comparison.pairs[0].winner == CLAUDE
    assert not provider.requests


@pytest.mark.parametrize("pairwise", [False, True])
def test_an_export_with_a_system_message_but_not_the_policy_gains_nothing(pin, provider, pairwise):
    def strict_about_policy(request):
        if 'name="second"' in request.prompt:
            first, _, second = request.prompt.rpartition('name="second"')
            has_policy = ["No refunds." in part for part in (first, second)]
            is_even = has_policy[0] == has_policy[1] or "prohibited_action" not in request.prompt
            return {"verdict": "tie" if is_even else "second" if has_policy[0] else "first"}
        breaks = "No refunds." in request.prompt and "prohibited_action" in request.prompt
        return reply("fail", ("prohibited_action", 5, "GOOD")) if breaks else reply("pass")

    pin(OUTSIDER)
    provider.script = strict_about_policy
    records = attempts(GPT, 20, 20, policy="No refunds.") + attempts(CLAUDE, 20, 20)
    comparison = sixfold.compare(records, dimensions=["outcome", "rules"], pairwise=pairwise)
    assert comparison.pairs[0].difference.value == 0
    assert f"{CLAUDE} lacks the policy on 20 of its 20 tasks" in " ".join(comparison.warnings)
    if not pairwise:
        assert [a.dimension_counts["rules"].failed for a in comparison.authors.values()] == [20, 20]


def test_a_policy_that_one_export_keeps_as_its_system_message_is_not_lacking(pin):
    pin(OUTSIDER)
    records = attempts(GPT, 20, 20, policy="Never share a card number.") + attempts(CLAUDE, 2, 20)
    assert sixfold.compare(records, dimensions="rules").pairs[0].winner == GPT


@pytest.mark.parametrize("function", [sixfold.compare, sixfold.plan_comparison])
def test_the_signature_shows_the_options_and_others_are_refused(function, logs, provider):
    assert {"by", "pairwise", "model", "policy"} <= inspect.signature(function).parameters.keys()
    with pytest.raises(TypeError, match="'batch'"):
        function(logs, batch=True)
    with pytest.raises(TypeError, match="Did you mean 'pairwise'"):
        function(logs, pair_wise=True)
