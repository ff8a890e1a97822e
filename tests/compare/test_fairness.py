import itertools
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixfold import InputError
from sixfold.core.verdict import Status
from tests.support.contest import (
    OUTSIDER,
    OWN_JUDGES,
    VENDORS,
    compare_items,
    item,
    judge,
    simulated,
)

GPT, CLAUDE, GEMINI = VENDORS
BIASED = dict(zip(OWN_JUDGES, [(0.3, 0, 0.6), (0.05, 0.05, 0.6), (0, 0.25, 0.6)], strict=True))


def graded(author, statuses, name=OUTSIDER, **facts):
    return [item(author, n, {"outcome": {name: s}}, **facts) for n, s in enumerate(statuses)]


def results(passes, fails, undecided=0):
    return ["pass"] * passes + ["fail"] * fails + ["undecided"] * undecided


def only_pair(items, judges=None, **options):
    (pair,) = compare_items(items, judges or [judge(OUTSIDER)], **options).pairs
    return pair


def test_a_difference_is_bonett_and_prices_with_the_unpadded_mean():
    first = ["pass"] * 26 + ["fail"] * 4 + ["pass"] * 18
    second = ["fail"] * 26 + ["pass"] * 4 + ["pass"] * 18
    pair = only_pair(graded(GPT, first) + graded(CLAUDE, second))
    assert (pair.a, pair.winner, pair.tasks) == (GPT, GPT, 48)
    assert pair.difference.value == pytest.approx(22 / 48)
    assert (pair.difference.low, pair.difference.high) == pytest.approx((0.2548, 0.6252), abs=1e-4)


def test_a_judge_outside_every_family_is_used_alone():
    judges = BIASED | {OUTSIDER: (0, 0, 0)}
    items = simulated({GPT: 0.9, CLAUDE: 0.6, GEMINI: 0.3}, judges, 200, seed=1)
    comparison = compare_items(items, [judge(name) for name in judges])
    assert comparison.method == "panel"
    assert {name for pair in comparison.pairs for name in pair.judges} == {OUTSIDER}
    assert [a.rank for a in comparison.authors.values()] == [(1, 1), (2, 2), (3, 3)]
    views = {view.name: view for view in comparison.views}
    assert views["gemini-judge"].own_family == [GEMINI]
    assert views["gemini-judge"].rates[GEMINI].value > views[OUTSIDER].rates[GEMINI].value + 0.2


def test_equal_vendors_stay_equal_under_judges_that_differ_and_favour_their_own():
    items = simulated(dict.fromkeys(VENDORS, 0.7), BIASED, 600, seed=2)
    comparison = compare_items(items, [judge(name) for name in BIASED])
    assert comparison.method == "pairs"
    assert comparison.refusal is None
    for pair in comparison.pairs:
        (third,) = set(VENDORS) - {pair.a, pair.b}
        assert pair.judges == [OWN_JUDGES[VENDORS.index(third)]]
        assert pair.result == "too_close"
    assert all(author.rank is None for author in comparison.authors.values())


@pytest.mark.parametrize(
    ("authors", "name", "advice"),
    [
        ((GPT, CLAUDE), "gpt-judge", "Add a judge from outside anthropic, openai"),
        ((GPT, "gpt-4o-mini"), "gpt-judge", "Add a judge from outside openai"),
        ((GPT, "deepseek-r1-distill-llama-70b"), "llama-4", "deepseek, meta, openai"),
        ((GPT, CLAUDE), "house-judge", "family of the rater house-judge is unknown"),
        ((GPT, "house-agent"), OUTSIDER, "family of house-agent is unknown"),
    ],
)
def test_without_a_judge_known_to_be_outside_there_are_rates_but_no_winner(authors, name, advice):
    items = graded(authors[0], results(50, 0), name) + graded(authors[1], results(0, 50), name)
    comparison = compare_items(items, [judge(name)])
    assert advice in comparison.refusal
    assert [(p.winner, p.difference.value) for p in comparison.pairs] == [(None, None)]
    assert comparison.authors[authors[0]].pass_rate.value == 1
    assert comparison.authors[authors[0]].rank is None


def test_a_subagents_family_counts_too():
    items = graded(GPT, results(9, 0), models=(GPT, "mistral-small")) + graded(
        CLAUDE, results(0, 9)
    )
    assert compare_items(items, [judge(OUTSIDER)]).method == "none"


def test_two_prompts_on_one_model_need_no_outside_judge():
    items = graded("long", results(40, 0), "gpt-judge", models=(GPT,))
    items += graded("short", results(10, 30), "gpt-judge", models=(GPT,))
    comparison = compare_items(items, [judge("gpt-judge")])
    assert (comparison.method, comparison.pairs[0].winner) == ("one_model", "long")


def test_undecided_verdicts_make_no_winner_and_widen_the_rate():
    comparison = compare_items(
        graded(GPT, results(100, 0)) + graded(CLAUDE, results(50, 0, 50)), [judge(OUTSIDER)]
    )
    (pair,) = comparison.pairs
    assert (pair.winner, pair.result) == (None, "undecided")
    assert pair.difference.low < 0 < 0.5 < pair.difference.high
    assert (
        comparison.authors[CLAUDE].pass_rate.value,
        comparison.authors[CLAUDE].pass_rate.high,
    ) == (0.5, 1)


def test_a_win_that_holds_however_the_undecided_fall_is_still_a_win():
    assert (
        only_pair(graded(GPT, results(90, 0, 10)) + graded(CLAUDE, results(30, 60, 10))).winner
        == GPT
    )


def test_even_votes_make_no_winner_but_cancel_when_both_sides_have_them():
    def side(author, passes, split):
        votes = [("pass", "pass")] * passes + [("pass", "fail")] * split
        votes += [("fail", "fail")] * (200 - len(votes))
        return [
            item(author, n, {"outcome": {OUTSIDER: one, "grok-judge": other}})
            for n, (one, other) in enumerate(votes)
        ]

    judges = [judge(OUTSIDER), judge("grok-judge")]
    assert only_pair(side(GPT, 150, 0) + side(CLAUDE, 100, 50), judges).winner is None
    comparison = compare_items(side(GPT, 130, 40) + side(CLAUDE, 100, 40), judges)
    assert (comparison.pairs[0].winner, comparison.split_votes) == (GPT, {"outcome": 80})


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 25), st.integers(0, 25), st.sets(st.integers(0, 49), max_size=4))
def test_a_winner_also_wins_under_every_way_of_settling_the_undecided(first, second, undecided):
    def winner(settled):
        statuses = results(first, 25 - first) + results(second, 25 - second)
        for place, status in zip(undecided, settled, strict=True):
            statuses[place] = status
        return only_pair(graded(GPT, statuses[:25]) + graded(CLAUDE, statuses[25:])).winner

    if claimed := winner(["undecided"] * len(undecided)):
        ways = itertools.product(("pass", "fail"), repeat=len(undecided))
        assert {winner(way) for way in ways} == {claimed}


@pytest.mark.parametrize("paired", [True, False])
def test_an_export_that_lacks_its_policy_gains_nothing(paired):
    def side(author, rules):
        votes = ({"outcome": {OUTSIDER: "pass"}, "rules": {OUTSIDER: status}} for status in rules)
        return [item(author, n, cast) for n, cast in enumerate(votes)]

    items = side(GPT, results(30, 30)) + side(CLAUDE, ["not_applicable"] * 60)
    items += side(GEMINI, results(60, 0))
    judges = [judge(OUTSIDER), judge(OUTSIDER, "rules")]
    comparison = compare_items(items, judges, paired=paired)
    pairs = {frozenset((pair.a, pair.b)): pair for pair in comparison.pairs}
    assert pairs[frozenset((GPT, CLAUDE))].result == "undecided"
    assert pairs[frozenset((CLAUDE, GEMINI))].winner is None
    assert pairs[frozenset((GPT, GEMINI))].winner == GEMINI
    assert comparison.authors[CLAUDE].dimension_counts["rules"].undecided == 60
    assert "--policy FILE" in comparison.warnings[0]
    assert "lack the policy" in compare_items(items[:120], judges, paired=paired).refusal


def test_a_crash_fails_whatever_the_judge_said_and_excuses_no_rival():
    def votes(rules):
        return {"outcome": {OUTSIDER: "pass"}, "rules": {OUTSIDER: rules}}

    items = [item(GPT, n, votes("not_applicable"), crashed=True) for n in range(20)]
    items += [item(CLAUDE, n, votes(status)) for n, status in enumerate(results(15, 5))]
    authors = compare_items(items, [judge(OUTSIDER), judge(OUTSIDER, "rules")]).authors
    assert (authors[GPT].pass_rate.value, authors[GPT].crashed) == (0, 20)
    assert authors[CLAUDE].pass_rate.value == 0.75


def test_skipping_the_hard_tasks_wins_nothing():
    comparison = compare_items(
        graded(GPT, results(50, 50)) + graded(CLAUDE, results(50, 0)), [judge(OUTSIDER)]
    )
    assert (comparison.pairs[0].difference.value, comparison.shared_tasks) == (0, 50)
    assert comparison.authors[CLAUDE].lacks == [str(task) for task in range(50, 100)]


def test_trials_of_a_task_count_once_and_give_pass_k():
    once = graded(GPT, results(6, 2)) + graded(CLAUDE, results(3, 5))
    often = [
        each
        for trial in range(20)
        for each in graded(GPT, results(6, 2), trial=trial)
        + graded(CLAUDE, results(3, 5), trial=trial)
    ]
    assert only_pair(often).difference == only_pair(once).difference

    items = graded(GPT, results(2, 0)) + graded(GPT, results(1, 1), trial=1)
    pass_k = compare_items(items, [judge(OUTSIDER)]).authors[GPT].pass_k
    assert {k: rate.value for k, rate in pass_k.items()} == {1: 0.75, 2: 0.5}


def test_holm_withholds_a_win_that_one_pair_alone_would_give():
    two = graded(GPT, results(57, 43)) + graded(CLAUDE, results(50, 50))
    assert only_pair(two).winner == GPT
    crowd = two + [each for n in range(4) for each in graded(f"gemini-{n}", results(53, 47))]
    assert not any(pair.winner for pair in compare_items(crowd, [judge(OUTSIDER)]).pairs)


def test_the_tasks_said_to_be_needed_do_decide_the_same_gap():
    def pair(repeats):
        first = (["pass"] * 12 + ["fail"] * 8 + ["pass"] * 30) * repeats
        second = (["fail"] * 12 + ["pass"] * 8 + ["pass"] * 30) * repeats
        return only_pair(graded(GPT, first) + graded(CLAUDE, second))

    needed = pair(1).tasks_needed
    assert pair(needed // 50).winner == GPT
    assert pair(needed // 150).winner is None


def test_a_pass_is_charged_for_the_failures_too():
    items = graded(GPT, results(5, 15), cost_usd=0.1, seconds=2) + graded(CLAUDE, results(5, 15))
    authors = compare_items(items, [judge(OUTSIDER)]).authors
    assert (authors[GPT].cost_per_pass_usd, authors[GPT].seconds_per_pass) == pytest.approx(
        (0.4, 8)
    )
    assert authors[CLAUDE].cost_per_pass_usd is None


def test_live_traffic_needs_unpaired_and_gets_newcombes_interval():
    items = graded(GPT, results(56, 14), dataset="a") + graded(CLAUDE, results(48, 32), dataset="b")
    assert "--unpaired" in compare_items(items, [judge(OUTSIDER)]).refusal
    difference = only_pair(items, paired=False).difference
    # Newcombe (1998), table II, method 10.
    assert (difference.low, difference.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_tag_that_is_missing_or_has_too_many_values_is_refused():
    items = [
        item(GPT, n, {"outcome": {OUTSIDER: "pass"}}, tags={"user": str(n)}) for n in range(101)
    ]
    with pytest.raises(InputError, match="These have: user"):
        compare_items(items, [judge(OUTSIDER)], by="prompt")
    with pytest.raises(InputError, match="at most 100"):
        compare_items(items, [judge(OUTSIDER)], by="user")


@pytest.mark.parametrize(("dimensions", "seats"), [(1, 1), (1, 2), (1, 3), (1, 4), (2, 2), (3, 1)])
def test_every_pattern_of_votes_ends_as_it_does_in_a_run(dimensions, seats):
    """A comparison counts votes in arrays, and a run counts them one item at a time."""
    judges = [judge(f"mistral-{s}", f"d{d}") for d in range(dimensions) for s in range(seats)]
    patterns = itertools.product(get_args(Status), repeat=len(judges))
    items = []
    for task, pattern in enumerate(patterns):
        votes = {}
        for one, status in zip(judges, pattern, strict=True):
            votes.setdefault(one.dimension, {})[one.name] = status
        items.append(item(GPT, task, votes))
    for status, field in (("pass", "passed"), ("fail", "failed"), ("undecided", "undecided")):
        alike = [each for each in items if each.status == status]
        assert getattr(compare_items(alike, judges).authors[GPT].counts, field) == len(alike)
