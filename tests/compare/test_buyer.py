"""Hidden models, winners by dimension, and leads that nothing supports."""

import pytest

import sixfold
from sixfold.reporting.comparison import by_dimension, headline
from tests.support.contest import (
    OUTSIDER,
    OWN_JUDGES,
    VENDORS,
    attempts,
    compare_items,
    item,
    judge,
    opposites,
    scripted_judge,
)
from tests.support.provider import Provider
from tests.support.transcripts import write_model

GPT, CLAUDE, GEMINI = VENDORS


def side(author, passes, tasks=range(100), trial=0):
    """`passes` gives, by judge, how many of the first tasks it passes."""
    votes = ({name: "pass" if t < n else "fail" for name, n in passes.items()} for t in tasks)
    return [item(author, t, {"outcome": cast}, trial) for t, cast in zip(tasks, votes, strict=True)]


def under(judges, first, second, names=("acme", "zed")):
    items = side(names[0], dict(zip(judges, first, strict=True)))
    items += side(names[1], dict(zip(judges, second, strict=True)))
    return compare_items(items, [judge(name) for name in judges])


def test_a_win_under_each_of_three_families_is_a_win():
    comparison = under(OWN_JUDGES, (95, 80, 70), (50, 50, 50))
    (pair,) = comparison.pairs
    assert (comparison.method, pair.winner) == ("each_family", "acme")
    assert pair.dimension_winners == {"outcome": "acme"}
    gaps = {family: gap.value for family, gap in pair.by_family.items()}
    assert gaps == pytest.approx({"openai": 0.45, "anthropic": 0.3, "google": 0.2})
    assert pair.difference.low == pair.by_family["google"].low
    assert comparison.authors["acme"].rank == (1, 1)


def test_two_families_of_three_are_not_enough():
    comparison = under(OWN_JUDGES, (95, 95, 50), (50, 50, 50))
    (pair,) = comparison.pairs
    assert (pair.result, pair.dimension_winners) == ("judges_differ", {"outcome": None})
    assert headline(comparison) == "No overall winner: who leads depends on who judges."


@pytest.mark.parametrize(
    "third", ["gpt-other", "house-judge", "deepseek-r1-distill-claude", "checks-by-gpt"]
)
def test_a_third_judge_counts_only_if_it_is_of_a_third_family(third):
    comparison = under((*OWN_JUDGES[:2], third), (95, 95, 95), (50, 50, 50))
    assert "Add judges of 1 more family" in comparison.refusal
    assert (comparison.pairs[0].winner, comparison.authors["acme"].rate.value) == (None, 0.95)


def test_known_subagents_use_up_the_families():
    passes = dict.fromkeys(OWN_JUDGES, 50)
    items = side("zed", passes) + [
        item("acme", t, {"outcome": dict.fromkeys(OWN_JUDGES, "pass")}, models=("secret", GPT))
        for t in range(100)
    ]
    assert "1 more family" in compare_items(items, [judge(name) for name in OWN_JUDGES]).refusal


@pytest.mark.parametrize(
    ("names", "judges"), [((GPT, CLAUDE), (OUTSIDER,)), (("acme", "zed"), OWN_JUDGES)]
)
def test_opposite_strengths_give_a_winner_on_each(names, judges):
    comparison = compare_items(*opposites(names, judges))
    (pair,) = comparison.pairs
    assert pair.dimension_winners == {"outcome": None, "rules": names[0], "format": names[1]}
    assert headline(comparison) == "No overall winner."
    assert by_dimension(comparison) == f"{names[0]} wins on rules; {names[1]} wins on format."


def test_a_narrow_win_on_one_dimension_is_withheld_among_six():
    def winner(dimensions):
        items = [
            item(
                name,
                t,
                {
                    d: {OUTSIDER: "fail" if (d, t < n) == ("d0", True) else "pass"}
                    for d in dimensions
                },
            )
            for name, n in ((GPT, 0), (CLAUDE, 7))
            for t in range(100)
        ]
        (pair,) = compare_items(items, [judge(OUTSIDER, d) for d in dimensions]).pairs
        return pair.dimension_winners["d0"]

    assert (winner(["d0"]), winner([f"d{n}" for n in range(6)])) == (GPT, None)


def test_a_refused_judge_gives_rates_and_no_winner():
    passes = [dict.fromkeys((OUTSIDER, "grok-judge"), n) for n in (90, 20)]
    items, refused = (
        side(GPT, passes[0]) + side(CLAUDE, passes[1]),
        judge(OUTSIDER, standing="refused"),
    )
    comparison = compare_items(items, [refused])
    assert comparison.refusal.startswith(f"{OUTSIDER} failed the tests of a judge on outcome")
    assert (comparison.pairs[0].winner, comparison.authors[GPT].rate.value) == (None, 0.9)
    (pair,) = compare_items(items, [refused, judge("grok-judge")]).pairs
    assert (pair.winner, pair.judges) == (GPT, ["grok-judge"])


def test_a_refused_judge_is_not_one_of_the_three_families():
    items = side("acme", dict.fromkeys(OWN_JUDGES, 90)) + side("zed", dict.fromkeys(OWN_JUDGES, 9))
    judges = [judge(OWN_JUDGES[0], standing="refused"), *map(judge, OWN_JUDGES[1:])]
    assert "1 more family" in compare_items(items, judges).refusal


def test_leaving_out_the_failed_tasks_wins_nothing():
    """Each passes 60 of 100, and one hands in only its passes."""
    rival = [
        item(CLAUDE, t, {"outcome": {OUTSIDER: "fail" if t < 40 else "pass"}}) for t in range(100)
    ]
    comparison = compare_items(side(GPT, {OUTSIDER: 60}, range(60)) + rival, [judge(OUTSIDER)])
    (pair,) = comparison.pairs
    assert pair.difference.low > 0.5
    assert (pair.result, pair.dimension_winners) == ("tasks_missing", {"outcome": None})
    assert comparison.refusal.startswith(f"The lead of {GPT} is gone")


def test_leaving_out_the_failed_trials_wins_nothing():
    rival = side(CLAUDE, {OUTSIDER: 100}) + side(CLAUDE, {OUTSIDER: 20}, trial=1)
    own = side(GPT, {OUTSIDER: 100}) + side(GPT, {OUTSIDER: 20}, range(20), trial=1)
    assert compare_items(own + rival, [judge(OUTSIDER)]).pairs[0].result == "tasks_missing"
    # A side that makes one trial of every task has left nothing out.
    assert compare_items(own[:100] + rival, [judge(OUTSIDER)]).pairs[0].winner == GPT


@pytest.mark.parametrize("tasks", [(95, 100), (100, 30)])
def test_a_lead_that_the_missing_tasks_could_not_undo_stands(tasks):
    items = side(GPT, {OUTSIDER: 90}, range(tasks[0])) + side(
        CLAUDE, {OUTSIDER: 9}, range(tasks[1])
    )
    assert compare_items(items, [judge(OUTSIDER)]).pairs[0].winner == GPT


def test_each_side_has_its_commonest_failures(workspace, cli):
    records = attempts(GPT, 9, 12, max_words=1) + attempts(CLAUDE, 2, 12, max_words=1)
    with Provider(script=scripted_judge) as provider:
        write_model(workspace, OUTSIDER, provider, served=OUTSIDER)
        authors = sixfold.compare(records, model=OUTSIDER, dimensions="outcome").authors
    assert [a.failures for a in authors.values()] == [{"outcome/other": 3}, {"outcome/other": 10}]
    assert f"Commonest failure of {CLAUDE}: other (outcome), in 10 attempts." in cli("compare").out


def test_an_attempt_that_gave_the_rules_nothing_to_test_has_kept_them():
    items = [item(GPT, t, {"rules": {OUTSIDER: "fail"}}, rules_hash="r") for t in range(20)]
    items += [
        item(CLAUDE, t, {"rules": {OUTSIDER: "not_applicable"}}, rules_hash="r") for t in range(20)
    ]
    comparison = compare_items(items, [judge(OUTSIDER, "rules")])
    assert (comparison.pairs[0].winner, comparison.warnings) == (CLAUDE, [])
