import pytest

from sixfold.core.rating import Rating
from sixfold.ratings.truth import settled_labels, true_labels


def resolved(*rows, item="a"):
    """Each row is `rater label`, with the round after it if there is one."""
    fields = [dict(zip(("rater", "label", "round"), row.split(), strict=False)) for row in rows]
    return [rating.label for rating in settled_labels(Rating(item, **row) for row in fields)]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (["ann fail", "bob pass", "cy pass"], ["pass"]),
        (["ann fail ruling", "bob pass", "cy pass"], ["fail"]),
        (["ann fail ruling", "bob pass ruling"], ["pass"]),
        (["ann fail ruling", "bob pass ruling", "ann fail ruling"], ["fail"]),
        (["ann fail", "ann fail", "ann pass"], ["pass"]),
        (["ann fail", "ann withdrawn"], []),
        (["ann fail", "ann withdrawn", "ann pass"], ["pass"]),
        (["ann pass", "ann fail ruling", "ann withdrawn ruling"], ["pass"]),
        (["ann unclear", "bob undecided", "cy fail"], ["fail"]),
        (["ann fail", "ann unclear"], []),
        (["ann unclear"], []),
        (["ann pass", "bob pass", "cy unclear ruling"], []),
    ],
)
def test_which_label_stands(rows, labels):
    assert resolved(*rows) == labels


def test_ties_are_kept_and_favour_no_rater_or_order():
    items = [str(number) for number in range(200)]
    labels = [resolved("ann pass", "bob fail", item=item) for item in items]
    assert labels == [resolved("bob fail", "ann pass", item=item) for item in items]
    assert 80 < labels.count(["pass"]) == 200 - labels.count(["fail"]) < 120


def test_dimensions_are_resolved_apart():
    rows = [Rating("a", "ann", "pass", dimension="cost"), Rating("a", "ann", "fail", dimension="x")]
    assert settled_labels(rows) == rows


def test_a_ruling_keeps_the_stratum_that_the_item_was_drawn_from():
    vote = Rating("a", "ann", "pass", stratum="judged fail", share=0.1)
    [label] = settled_labels([vote, Rating("a", "bob", "fail", round="ruling")])
    assert (label.label, label.stratum, label.share) == ("fail", "judged fail", 0.1)


def test_models_settle_what_people_left_but_are_never_the_truth_beside_them():
    rows = [
        Rating("a", "ann", "fail", source="human"),
        Rating("a", "tests", "pass", source="program"),
        Rating("b", "tests", "pass", source="program"),
        Rating("c", "gpt", "pass", source="model"),
        Rating("c", "gpt", "fail", source="model", dimension="cost"),
    ]
    assert [r.rater for r in settled_labels(rows)] == ["ann", "tests", "gpt", "gpt"]
    assert true_labels(rows) == [rows[0], rows[2], rows[4]]
    assert true_labels(rows, {"gpt"}) == rows[3:]


def test_a_models_ruling_does_not_overrule_a_person():
    vote = Rating("a", "ann", "fail", source="human")
    assert settled_labels([vote, Rating("a", "gpt", "pass", source="model", round="ruling")]) == [
        vote
    ]
