import json
import random
import shutil
from pathlib import Path

import msgspec
import pytest

import sixfold
from benchmarks.comparison import public_figures
from sixfold.comparison.store import stored_comparisons
from tests.support.contest import OUTSIDER, VENDORS, write_table

GPT, CLAUDE, GEMINI = VENDORS


def rows(author, passes, tasks, rater=OUTSIDER, **columns):
    return [
        {"item": f"{author}-{n}", "task": n, "author": author, "rater": rater, "label": n < passes}
        | columns
        for n in range(tasks)
    ]


def games(a, b, labels, rater=OUTSIDER, **columns):
    return [
        {"task": n, "first": a, "second": b, "rater": rater, "label": label, **columns}
        for n, label in enumerate(labels)
    ]


@pytest.fixture
def compare(cli, tmp_path):
    return lambda table, *flags: cli("compare", write_table(tmp_path / "t.csv", table), *flags)


def test_json_has_the_contracts_keys_and_is_what_was_stored(compare, tmp_path):
    outcome = compare(rows(GPT, 45, 50) + rows(CLAUDE, 20, 50), "--json")
    assert outcome.code == 0
    assert outcome.json["authors"][GPT]["rank"] == [1, 1]
    assert outcome.json["authors"][CLAUDE]["pass_rate"].keys() == {"value", "low", "high"}
    (pair,) = outcome.json["pairs"]
    assert (pair["a"], pair["b"], pair["winner"]) == (GPT, CLAUDE, GPT)
    assert pair["difference"].keys() == {"value", "low", "high"}
    assert [(j["name"], j["standing"]) for j in outcome.json["judges"]] == [(OUTSIDER, "unproven")]
    stored = next(stored_comparisons(tmp_path / "runs"))
    assert (stored.id, stored.pairs[0].p) == (outcome.json["id"], pair["p"])


def test_too_close_is_a_result_and_a_refusal_is_exit_3(compare):
    close = compare(rows(GPT, 26, 50) + rows(CLAUDE, 25, 50))
    assert close.code == 0
    assert close.out.startswith("Too close to call")
    assert "tasks would decide" in close.out
    assert "unproven" in close.out.splitlines()[1]
    refused = compare(rows(GPT, 45, 50, "gpt-judge") + rows(CLAUDE, 5, 50, "gpt-judge"), "--json")
    assert (refused.code, refused.json["pairs"][0]["winner"]) == (3, None)
    assert "--model" in refused.err


def test_sides_rated_by_different_judges_are_not_compared(compare):
    outcome = compare(rows(GPT, 45, 50, "grok-judge") + rows(CLAUDE, 5, 50, OUTSIDER))
    assert outcome.code == 3
    assert "No one judge rated both" in outcome.out


@pytest.mark.parametrize("source", ["human", "program"])
def test_people_and_programs_are_outside_every_family(compare, source):
    table = rows("ours", 45, 50, "claude") + rows("theirs", 5, 50, "claude")
    assert compare(table).code == 3
    assert compare(table, "--source", source, "--json").json["pairs"][0]["winner"] == "ours"


def test_the_workspace_can_name_families(compare, workspace):
    (workspace / "sixfold.yaml").write_text("families: {atlas-*: meta, mine: openai}")
    outcome = compare(rows("atlas-2", 45, 50) + rows("mine", 5, 50), "--json")
    assert outcome.json["authors"]["atlas-2"]["families"] == ["meta"]
    assert outcome.json["pairs"][0]["winner"] == "atlas-2"


def test_authors_may_share_item_ids_and_need_no_task_column(compare):
    table = [
        {"item": n, "author": author, "rater": OUTSIDER, "label": n < passes, "cost_usd": 0.5}
        for author, passes in ((GPT, 30), (CLAUDE, 10))
        for n in range(40)
    ]
    result = compare(table, "--json").json
    assert (result["pairs"][0]["tasks"], result["pairs"][0]["difference"]["value"]) == (40, 0.5)
    assert result["authors"][CLAUDE]["cost_per_pass_usd"] == 2


def test_any_column_can_tell_the_sides_apart(compare):
    table = rows(GPT, 40, 40, "gpt-judge", prompt="new") + rows(
        GPT, 10, 40, "gpt-judge", prompt="old"
    )
    result = compare(table, "--by", "prompt", "--json").json
    assert (result["method"], result["pairs"][0]["winner"]) == ("one_model", "new")

    table = [
        {"query": r["task"], "model": r["author"], "correct": r["label"]}
        for r in rows(GPT, 40, 40) + rows(CLAUDE, 10, 40)
    ]
    flags = ("--by", "model", "--field", "task=query", "--source", "program", "--json")
    assert compare(table, *flags).json["pairs"][0]["winner"] == GPT


def test_dimensions_can_be_chosen_and_a_wrong_one_is_named(compare):
    table = rows(GPT, 40, 40, dimension="outcome") + rows(CLAUDE, 10, 40, dimension="outcome")
    table += rows(GPT, 0, 40, dimension="rules") + rows(CLAUDE, 40, 40, dimension="rules")
    assert compare(table, "--json").json["pairs"][0]["winner"] == CLAUDE
    assert compare(table, "--dimension", "outcome", "--json").json["pairs"][0]["winner"] == GPT
    assert "Use one of: outcome, rules" in compare(table, "--dimension", "cost").err
    assert "--model is for transcripts" in compare(table, "--model", "openai/mock").err


def labelled_sample(stratum=lambda task: ""):
    """Equal authors, a judge that passes most of its own family's failures, and 120 labels each."""
    rng, table = random.Random(3), []
    for author in (GPT, CLAUDE):
        sample = set(rng.sample(range(600), 120))
        for row in rows(author, 300, 600, "gpt-judge", source="model"):
            table.append(row | {"label": row["label"] or (author == GPT and rng.random() < 0.7)})
            if row["task"] in sample:
                who = {"rater": rng.choice(("ana", "bo")), "source": "human"}
                label = {
                    "item": row["item"],
                    "label": row["label"],
                    "stratum": stratum(row["task"]),
                }
                table.append(label | who)
    return table


def test_each_authors_own_labels_correct_a_judge_that_favours_one(compare):
    result = compare(labelled_sample(), "--json").json
    assert (result["method"], result["pairs"][0]["winner"]) == ("corrected", None)
    own = result["authors"][GPT]
    assert own["raw_pass_rate"]["low"] > 0.8
    assert own["pass_rate"]["low"] < 0.5 < own["pass_rate"]["high"]
    assert own["labels"] == 120


def test_labels_that_were_not_drawn_at_random_correct_nothing(compare):
    assert compare(labelled_sample(lambda task: f"group {task % 2}")).code == 3


def test_head_to_head_rows_give_win_rates_and_strengths(compare):
    table = games(GPT, CLAUDE, ["first"] * 30 + ["tie"] * 10)
    table += games(CLAUDE, GPT, ["second"] * 30 + ["tie"] * 10)
    result = compare(table, "--json").json
    assert (result["design"], result["pairs"][0]["winner"]) == ("head_to_head", GPT)
    assert result["authors"][GPT]["win_rate"]["value"] == 35 / 40
    assert result["authors"][GPT]["strength"]["low"] > 0
    assert "Win rate" in compare(table).out


def test_a_liking_for_the_first_slot_wins_nothing(compare):
    one_order = games(GPT, CLAUDE, ["first"] * 60)
    outcome = compare(one_order, "--json")
    assert outcome.json["pairs"][0]["winner"] is None
    assert "only one order" in outcome.err
    both = compare(one_order + games(CLAUDE, GPT, ["first"] * 60), "--json").json
    assert both["pairs"][0]["difference"]["value"] == 0
    assert compare(one_order, "--source", "human", "--json").json["pairs"][0]["winner"] == GPT


def test_undecided_showings_win_nothing(compare):
    table = games(GPT, CLAUDE, ["first"] * 30 + ["undecided"] * 30)
    table += games(CLAUDE, GPT, ["second"] * 30 + ["undecided"] * 30)
    assert compare(table, "--json").json["pairs"][0]["winner"] is None


def test_groups_that_never_met_are_not_ranked(compare):
    table = games("a", "b", ["first"] * 20) + games("c", "d", ["first"] * 20)
    outcome = compare(table, "--source", "human", "--json")
    assert outcome.code == 3
    assert "do not connect" in outcome.json["refusal"]
    assert outcome.json["authors"]["a"]["rank"] is None


def test_names_stay_text_in_the_terminal(compare):
    out = compare(rows("[red]a\x1b[2J", 9, 9) + rows("b", 0, 8), "--source", "human").out
    assert "[red]a\\x1b[2J" in out
    assert "\x1b" not in out


def test_a_comparison_from_a_later_release_is_refused_by_name(tmp_path):
    comparison = sixfold.compare(write_table(tmp_path / "t.csv", rows(GPT, 3, 5)))
    path = tmp_path / "runs" / "comparisons" / f"{comparison.id}.json"
    path.write_text(path.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(sixfold.InputError, match="later release"):
        next(stored_comparisons(tmp_path / "runs"))


def test_public_figures_are_reproduced(shared, tmp_path):
    figures = list(public_figures(shared / "data", tmp_path))
    assert len(figures) > 30
    assert [figure for figure in figures if not figure.matches] == []


def test_an_exported_panel_with_an_unknown_member_is_not_outside(compare):
    panel = f"{OUTSIDER} + house-judge"
    assert compare(rows(GPT, 45, 50, panel) + rows(CLAUDE, 5, 50, panel)).code == 3


def test_columns_are_found_however_a_spreadsheet_heads_them(compare):
    columns = {"Cost USD": "$2.5E-01", "Seconds": 2}
    table = rows(GPT, 5, 10, Prompt="a", **columns) + rows(GPT, 10, 10, Prompt="b", **columns)
    author = compare(table, "--by", "prompt", "--json").json["authors"]["a"]
    assert (author["cost_per_pass_usd"], author["seconds_per_pass"]) == (0.5, 4)


@pytest.mark.parametrize("source", ["human", "model"])
def test_head_to_head_keeps_two_data_sets_tasks_apart(compare, source):
    table = [
        row
        for dataset, labels in (("air", ("first", "second")), ("shop", ("second", "first")))
        for order, label in zip(((GPT, CLAUDE), (CLAUDE, GPT)), labels, strict=True)
        for row in games(*order, [label] * 20, dataset=dataset)
    ]
    (pair,) = compare(table, "--source", source, "--json").json["pairs"]
    assert (pair["tasks"], pair["difference"]["value"], pair["winner"]) == (40, 0, None)


def test_a_comparison_stored_by_the_first_release_opens_whole(tmp_path):
    def holds(now, then):
        if isinstance(then, dict):
            return all(holds(now[key], value) for key, value in then.items())
        if isinstance(then, list):
            return all(holds(*both) for both in zip(now, then, strict=True))
        return now == then

    stored = Path(__file__).with_name("stored-by-0.1.0.json")
    (tmp_path / "comparisons").mkdir()
    shutil.copy(stored, tmp_path / "comparisons")
    opened = json.loads(msgspec.json.encode(next(stored_comparisons(tmp_path))))
    assert holds(opened, json.loads(stored.read_text()))
