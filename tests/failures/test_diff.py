"""`diff`: which items flipped, and whether the agent is what changed."""

import pytest

import sixfold
from tests.support.transcripts import reply, write_jsonl

FAIL = reply("fail", ("prohibited_action", 5, "shipped"))


def grade(grader, failing, *, items=range(10), verdict=FAIL, **options):
    records = [grader.record(n, **{"rules": verdict} if n in failing else {}) for n in items]
    return grader.grade(records, **options)


def write_table(path, labels):
    path.write_text("item,rater,label\n" + "".join(f"{n},a,{x}\n" for n, x in enumerate(labels)))
    return path


def test_it_lists_the_items_that_flipped_with_their_evidence(grader, cli):
    grade(grader, {0, 1})
    grade(grader, {1, 2, 3}, items=reversed(range(10)))
    result = cli("diff", "latest~1", "latest", "--json").json
    rules = result["dimensions"]["rules"]
    assert sorted(flip["item"] for flip in rules["newly_failing"]) == ["item-2", "item-3"]
    assert [flip["item"] for flip in rules["newly_passing"]] == ["item-0"]
    assert rules["categories"] == {"prohibited_action": [2, 3]}
    assert (rules["result"], result["judges_differ"]) == ("unclear", False)
    assert not result["dimensions"]["outcome"]["newly_failing"]
    assert 'item-2 (was pass)  prohibited_action, step 5: "shipped"' in cli("diff", "--details").out
    assert "With a new failure: item-2 (rules/prohibited_action)" in cli("diff").out


def test_the_paired_interval_matches_the_published_example(tmp_path):
    # statpsych's example of Bonett and Price's interval: 26 up and 4 down of 48.
    before = write_table(tmp_path / "a.csv", ["fail"] * 26 + ["pass"] * 22)
    after = write_table(tmp_path / "b.csv", ["pass"] * 26 + ["fail"] * 4 + ["pass"] * 18)
    change = sixfold.diff(before, after).overall
    gap = change.difference
    assert (gap.low, gap.high) == pytest.approx((0.2548, 0.6252), abs=1e-4)
    assert (change.result, sixfold.diff(after, before).overall.result) == ("better", "worse")


def test_undecided_items_are_no_regression(grader):
    runs = grade(grader, set()), grade(grader, set(range(10)), verdict=reply("unsure"))
    change = sixfold.diff(*runs).overall
    assert (change.result, change.newly_failing, len(change.newly_undecided)) == ("unclear", [], 10)
    assert change.difference.p == 1


def test_it_says_when_the_judges_differ(grader, cli, workspace):
    grade(grader, {0}, items=range(2))
    rubric = workspace / "rubrics/rules.yaml"
    rubric.write_text(rubric.read_text().replace("Another way", "A second way"))
    grade(grader, {0}, items=range(2))
    assert "judges differ between the runs (rubric on rules)" in cli("diff").out
    grade(grader, {0}, items=range(2), model="openai/other")
    assert sixfold.diff().dimensions["outcome"].judges_changed == ["model"]


def test_it_says_when_the_policy_differs(grader, cli, workspace):
    (workspace / "policy.md").write_text("Never name the carrier.")
    grade(grader, {0}, items=range(2))
    grade(grader, {0}, items=range(2), policy="policy.md")
    assert "policy, rules or reference differ on 2 of 2" in cli("diff").err
    grade(grader, {1}, items=range(2), policy="policy.md")
    assert sixfold.diff().warnings == []


def test_items_on_one_side_only_are_not_flips(grader):
    result = sixfold.diff(grade(grader, {0}, items=range(5)), grade(grader, {5}, items=range(1, 6)))
    assert (result.only_before, result.only_after) == (["item-0"], ["item-5"])
    assert (result.overall.tasks, result.overall.difference.value) == (4, 0)


def test_trials_count_as_one_task_and_pair_by_author_when_ids_differ(grader):
    def trials(prefix, authors, failing):
        return grader.grade(
            [
                grader.record(1, fields={"id": prefix + a, "author": a}, rules=failing.get(a))
                for a in authors
            ]
        )

    change = sixfold.diff(trials("old-", "ab", {}), trials("new-", "ba", {"a": FAIL})).overall
    assert [(flip.was, flip.item) for flip in change.newly_failing] == [("old-a", "new-a")]
    assert (change.tasks, change.difference.value) == (1, -0.5)


def test_ids_pair_items_whose_users_put_the_request_in_other_words(grader):
    def side(opening, **replies):
        records = [grader.record(n, **replies) for n in range(4)]
        for record, thing in zip(records, ("tent", "stove", "boots", "map"), strict=True):
            record["messages"][1]["content"] = f"{opening} where is my {thing}?"
        return grader.grade(records)

    assert len(sixfold.diff(side(""), side("Hello,", rules=FAIL)).overall.newly_failing) == 4


def test_two_data_sets_never_join(grader, cli):
    grade(grader, set(), items=range(2), dataset="one")
    grade(grader, {0}, items=range(2), dataset="two")
    outcome = cli("diff")
    assert outcome.code == 2
    assert "no task in common" in outcome.err


def test_it_says_what_to_do_given_one_run_or_ungraded_logs(grader, cli, workspace):
    grade(grader, set(), items=range(1))
    assert "only one run" in cli("diff").err
    write_jsonl(workspace / "v2.jsonl", [grader.record(0)])
    assert "`sixfold grade v2.jsonl`" in cli("diff", "latest", "v2.jsonl").err
