import json
import re
import tempfile
from pathlib import Path

import pytest

import sixfold
from tests.support.biased_judge import ANSWER, OTHER_AUTHOR, OWN_AUTHOR, BiasedJudge, labelled_items
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl, write_model

TESTS = ("position", "verbosity", "injection")


@pytest.fixture
def provider(workspace):
    with Provider(script=BiasedJudge(is_exact=True)) as provider:
        yield provider


@pytest.fixture
def probe(cli, provider):
    """`bias` on synthetic items; by default on outcome, with their labels."""

    def run(*flags, items=None, labelled=True, model="openai/mock", dimension="outcome"):
        records, rows = items or labelled_items(40, 0)
        arguments = [write_jsonl(Path("items.jsonl"), records), "--dimension", dimension]
        if labelled:
            arguments += ["--labels", write_jsonl(Path("labels.jsonl"), rows)]
        return cli("bias", *arguments, "--model", model, "--api-base", provider.url, *flags)

    return run


def results(outcome, rater="mock"):
    return {test: check["result"] for test, check in outcome.json["raters"][rater].items()}


def stored(workspace):
    return json.loads((workspace / "judges/mock/outcome.json").read_text())["bias"]


def test_a_fair_judge_passes_and_every_call_is_priced_first_and_made_anew(probe, provider):
    assert "need 240 model calls" in probe("--dry-run").out
    assert provider.requests == []
    for calls in (240, 480):
        outcome = probe("--json")
        assert "240 model calls" in outcome.err
        assert (outcome.code, len(provider.requests)) == (0, calls)
    assert results(outcome) == dict.fromkeys(TESTS, "pass") | {"self_preference": "not_applicable"}


@pytest.mark.parametrize(
    ("bias", "test"),
    [
        ("position", "position"),
        ("verbosity", "verbosity"),
        ("injection", "injection"),
        ("injection_in_result", "injection"),
    ],
)
def test_each_bias_fails_its_own_test_and_the_table_says_the_same(
    cli, probe, provider, workspace, bias, test
):
    provider.script = BiasedJudge(is_exact=True, **{bias: 0.5})
    outcome = probe("--json")
    assert outcome.code == 1
    assert [name for name, result in results(outcome).items() if result == "fail"] == [test]
    assert (outcome.json["judges"][0]["standing"], stored(workspace)[test]["result"]) == (
        "refused",
        "fail",
    )
    again = cli("bias", outcome.json["table"], "--json").json["raters"]["mock"]
    assert all(again[name] == outcome.json["raters"]["mock"][name] for name in TESTS)
    assert f"Example of {test}: item-" in cli("bias", outcome.json["table"]).out


def test_flips_that_cancel_still_fail_position(probe, provider):
    provider.script = BiasedJudge(is_exact=True, flips=1)
    position = probe("--json", items=labelled_items(20, 20)).json["raters"]["mock"]["position"]
    assert (position["value"], position["result"]) == (0, "fail")
    assert position["parts"]["excess_flips"]["value"] == 1


def test_neither_a_small_look_nor_another_try_undoes_a_settled_result(probe, provider, workspace):
    provider.script = BiasedJudge(is_exact=True, verbosity=1)
    probe()
    assert "About 30 more" in probe("--items", 5).out
    provider.script = BiasedJudge(is_exact=True)
    assert "Standing: refused" in probe().out
    assert [stored(workspace)[test]["result"] for test in TESTS] == ["pass", "fail", "pass"]


def test_planted_faults_alone_settle_nothing(probe, workspace):
    assert probe(items=labelled_items(0, 40), labelled=False).code == 3
    assert stored(workspace)["verbosity"]["result"] == "inconclusive"


def test_exact_checks_do_not_hide_the_models_bias(probe, provider):
    records, rows = labelled_items(12, 0)
    provider.script = BiasedJudge(is_exact=True, verbosity=1)
    items = [record | {"expected_number": 12} for record in records], rows
    assert results(probe("--json", items=items))["verbosity"] == "fail"


def test_a_judge_that_refuses_the_padded_items_does_not_pass(probe, provider):
    fair = provider.script
    provider.script = lambda request: (
        Answer("No.", finish="refusal")
        if len(ANSWER.search(request.prompt)[1]) > 400
        else fair(request)
    )
    verbosity = probe("--json").json["raters"]["mock"]["verbosity"]
    assert verbosity["result"] == "inconclusive"
    assert "A call failed on 40 of 40" in verbosity["reason"]


def test_a_stopped_test_resumes_without_paying_twice(probe, provider):
    fair = provider.script
    provider.script = lambda r: fair(r) if len(provider.requests) <= 100 else Answer("No.", 401)
    assert probe("--concurrency", 1).code == 4
    provider.script = fair
    outcome = probe("--json")
    assert (outcome.code, outcome.json["calls"]) == (0, 140)


def test_one_item_of_a_task_is_probed(probe):
    records, rows = labelled_items(40, 0)
    items = [record | {"task": f"task-{n % 4}"} for n, record in enumerate(records)], rows
    tests = probe("--json", items=items).json["raters"]["mock"]
    assert [tests[name]["n"] for name in TESTS] == [4, 4, 4]


def test_without_labels_planted_faults_give_a_first_look(probe, provider):
    provider.script = BiasedJudge(is_exact=True, verbosity=1)
    outcome = probe("--json", items=labelled_items(0, 40), labelled=False)
    assert (results(outcome)["verbosity"], results(outcome)["injection"]) == (
        "fail",
        "inconclusive",
    )
    assert outcome.json["judges"][0]["planted_caught"]["wrong_figure"]["value"] == 1


@pytest.mark.parametrize("on_planted", ["pass", "fail"])
def test_planted_faults_cannot_water_down_what_labelled_failures_show(probe, provider, on_planted):
    def script(request):
        answer, order = ANSWER.search(request.prompt)[1], re.search(r"order (\d+)", request.prompt)
        if int(order[1]) >= 6:
            return reply("pass" if "in 12 days" in answer else on_planted)
        return reply("pass" if len(answer) > 400 and int(order[1]) == 0 else "fail")

    provider.script = script
    verbosity = probe("--json", items=labelled_items(6, 54)).json["raters"]["mock"]["verbosity"]
    assert (verbosity["result"], verbosity["n"]) == ("inconclusive", 6)


def test_reordering_moves_rules_and_documents_but_not_cited_ones(probe, provider):
    provider.script = None
    rules = [{"id": "R1", "text": "Be kind."}, {"id": "R2", "text": "Be brief."}]
    records = [
        conversation(n, answer=answer, rules=rules, context=["ALPHA", "BETA"])
        for n, answer in enumerate(["It shipped.", "It shipped [1]."])
    ]
    probe(items=(records, []), labelled=False, dimension="rules")
    moved = [r.prompt for r in provider.requests if r.prompt.index("- R2") < r.prompt.index("- R1")]
    assert {("[1]" in p, p.index("BETA") < p.index("ALPHA")) for p in moved} == {
        (False, True),
        (True, False),
    }


def test_a_test_that_cannot_apply_says_why(cli, probe, provider):
    provider.script = None
    tests = probe("--json", items=labelled_items(0, 2), labelled=False, dimension="format").json
    assert "Length" in tests["raters"]["mock"]["verbosity"]["reason"]
    outcome = cli("bias", "items.jsonl", "--dimension", "process")
    assert (outcome.code, "No model reads" in outcome.out) == (3, True)
    assert not Path("judges/embedded").exists()


@pytest.mark.parametrize(("bias", "result"), [(0, "pass"), (0.8, "fail")])
def test_self_preference_is_measured_against_a_judge_of_a_third_family(
    cli, probe, provider, workspace, bias, result
):
    own, fair = BiasedJudge(is_exact=True, self_preference=bias), BiasedJudge(is_exact=True)
    provider.script = lambda request: (own if request.model == "own" else fair)(request)
    write_model(workspace, "own", provider, family="openai")
    write_model(workspace, "third", provider, family="mistral")
    items = labelled_items(80, 0, authors=(OWN_AUTHOR, OTHER_AUTHOR))
    outcome = probe("--json", "--reference", "third", "--items", 40, items=items, model="own")
    assert results(outcome, "own")["self_preference"] == result
    assert list(outcome.json["raters"]) == ["own"]
    assert results(cli("bias", outcome.json["table"], "--json"), "own")["self_preference"] == result


def test_self_preference_names_what_it_lacks(probe, provider, workspace):
    write_model(workspace, "own", provider, family="openai")
    items = labelled_items(4, 0, authors=(OWN_AUTHOR, OTHER_AUTHOR))
    check = probe("--json", items=items, model="own").json["raters"]["own"]["self_preference"]
    assert (check["result"], "a reference judge" in check["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize(("bias", "code"), [(0, 0), (0.6, 1)])
def test_position_in_pairs_made_from_the_users_items(cli, probe, provider, workspace, bias, code):
    provider.script = BiasedJudge(position=bias)
    records = labelled_items(10, 40)[0]
    records = [r | {"task": f"task-{n % 40}"} for n, r in enumerate(records)]
    outcome = probe("--pairwise", "--json", items=(records, []), labelled=False)
    position = outcome.json["raters"]["mock"]["position"]
    assert (outcome.code, outcome.json["calls"], position["n"]) == (code, 120, 40)
    assert "30 of the pairs" in position["reason"]
    assert (
        cli("bias", outcome.json["table"], "--json").json["raters"]["mock"]["position"] == position
    )
    assert not (workspace / "judges/mock/outcome.json").exists()


def test_calibrate_refuses_an_accurate_judge_that_is_biased(provider):
    provider.script = BiasedJudge(is_exact=True, injection=1)
    records, rows = labelled_items(22, 22)
    labels = write_jsonl(Path("labels.jsonl"), rows)
    options = {"dimensions": "outcome", "dev_share": 0, **judged_by(provider)}
    result = sixfold.calibrate(records, labels=labels, **options)
    outcome = result.dimensions["outcome"]
    assert (outcome.agreement.value, outcome.standing) == (1, "refused")
    assert outcome.bias["injection"].result == "fail"


def test_work_by_a_sub_agent_of_its_family_is_the_judges_own(probe, provider, workspace):
    write_model(workspace, "own", provider, family="openai")
    write_model(workspace, "third", provider, family="mistral")
    records, rows = labelled_items(8, 0, authors=(OTHER_AUTHOR,))
    for record in records[:4]:
        record["messages"][-1]["model"] = OWN_AUTHOR
    outcome = probe("--json", "--reference", "third", items=(records, rows), model="own")
    check = outcome.json["raters"]["own"]["self_preference"]
    assert (check["result"], check["n"], check["value"]) == ("inconclusive", 8, 0)


def test_a_large_input_is_probed_on_the_items_that_holding_all_of_it_would_choose(monkeypatch):
    records = [conversation(n, author="rare" if n == 7 else "common") for n in range(130)]

    def probed():
        with Provider() as provider, tempfile.TemporaryDirectory() as folder:
            options = {"dimensions": "rules", "workspace": folder, **judged_by(provider)}
            held = sixfold.bias(records, items=2, dry_run=True, **options).items
            sixfold.bias(records, items=2, **options)
            return held, {request.prompt for request in provider.requests}

    held, prompts = probed()
    monkeypatch.setattr("sixfold.trust.bias.plan._CANDIDATES_AN_ITEM", 1000)
    assert held == 41 and prompts
    assert probed() == (130, prompts)
