"""An export that leaves out what its rivals are held to gains nothing by it."""

import pytest

import sixfold
from sixfold.comparison import discounts
from tests.support.contest import OUTSIDER, VENDORS, attempts
from tests.support.provider import Provider
from tests.support.transcripts import reply, write_model

GPT, CLAUDE, _ = VENDORS


def only_with_a_reference_or_policy(request):
    """Fails what says BAD, but can tell only by a reference; and fails all under the policy."""
    if 'name="second"' in request.prompt:
        first, _, second = request.prompt.rpartition('name="second"')
        is_even = ("BAD" in first) == ("BAD" in second) or "<reference" not in second
        return {"verdict": "tie" if is_even else "second" if "BAD" in first else "first"}
    is_wrong = "BAD" in request.prompt and "<reference" in request.prompt
    breaks = "No refunds." in request.prompt and "prohibited_action" in request.prompt
    return reply("fail", ("other", 5, "BAD")) if is_wrong or breaks else reply("pass")


@pytest.fixture(autouse=True)
def judge(workspace):
    with Provider(script=only_with_a_reference_or_policy) as provider:
        write_model(workspace, OUTSIDER, provider, served=OUTSIDER)
        (workspace / "sixfold.yaml").write_text(f"judge: {OUTSIDER}")
        yield


@pytest.mark.parametrize("pairwise", [False, True])
def test_a_side_without_the_reference_is_judged_by_its_rivals(pairwise):
    records = attempts(GPT, 12, 20, reference="Shipped") + attempts(CLAUDE, 0, 20)
    comparison = sixfold.compare(records, dimensions="outcome", pairwise=pairwise)
    assert (comparison.pairs[0].winner, comparison.pairs[0].difference.value) == (
        GPT,
        pytest.approx(0.6),
    )
    assert any(f"{CLAUDE} lacks the reference on 20 of" in w for w in comparison.warnings)


def test_a_side_without_a_checks_field_is_held_to_its_rivals():
    records = attempts(GPT, 20, 20, max_words=1) + attempts(CLAUDE, 20, 20)
    authors = sixfold.compare(records, dimensions="format").authors
    assert [author.counts.failed for author in authors.values()] == [20, 20]


def test_a_task_with_several_references_lends_none():
    several = attempts(GPT, 0, 20, reference="One") + attempts(GPT, 0, 20, reference="Two", trial=1)
    comparison = sixfold.compare(several + attempts(CLAUDE, 0, 20), dimensions="outcome")
    assert comparison.authors[CLAUDE].counts.undecided == 20


@pytest.mark.parametrize("unpaired", [False, True])
@pytest.mark.parametrize(
    ("model", "dimension", "held"),
    [
        (OUTSIDER, "outcome", {"reference": "Shipped"}),
        (OUTSIDER, "format", {"max_words": 1}),
        ("checks", "format", {"max_words": 1}),
    ],
)
def test_in_a_stored_run_a_pass_that_came_too_easily_is_undecided(model, dimension, held, unpaired):
    records = attempts(GPT, 4, 20, **held) + attempts(CLAUDE, 0, 20)
    run = sixfold.grade(records, model=model, dimensions=dimension)
    comparison = sixfold.compare(run, unpaired=unpaired)
    assert (comparison.pairs[0].winner, comparison.authors[CLAUDE].counts.undecided) == (None, 20)
    assert f"20 of {CLAUDE}'s 20 attempts lack" in comparison.refusal


def test_a_reference_left_off_only_the_wrong_answers_is_found_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(discounts, "_SAMPLED", 20)
    chosen = attempts(CLAUDE, 10, 30, reference="Shipped")[:10] + attempts(CLAUDE, 10, 30)[10:]
    records = attempts(GPT, 10, 30, reference="Shipped") + chosen
    run = sixfold.grade(records, model=OUTSIDER, dimensions="outcome")
    counts = sixfold.compare(run).authors[CLAUDE].counts
    assert (counts.passed, counts.undecided) == (10, 20)
    assert (
        sixfold.compare(run, model=OUTSIDER, dimensions="outcome").authors[CLAUDE].counts.failed
        == 20
    )


@pytest.mark.parametrize(("required", "undecided"), [("absent", 20), (None, 0)])
def test_missing_tool_schemas_matter_only_where_a_rival_broke_one(required, undecided):
    name = attempts(GPT, 1, 1)[0]["messages"][2]["tool_calls"][0]["function"]["name"]
    schema = {"type": "object", "required": [required] if required else []}
    records = attempts(GPT, 20, 20, tools=[{"name": name, "parameters": schema}])
    comparison = sixfold.compare(records + attempts(CLAUDE, 20, 20), dimensions="process")
    assert comparison.pairs[0].winner is None
    assert comparison.authors[CLAUDE].counts.undecided == undecided


@pytest.mark.parametrize("held", [{"policy": "No refunds."}, {"reference": "Shipped"}])
def test_the_report_is_as_fair_as_compare(held):
    records = attempts(GPT, 0, 20, **held) + attempts(CLAUDE, 0, 20)
    run = sixfold.grade(records, model=OUTSIDER, dimensions=["outcome", "rules"])
    page = sixfold.report(run, output="-").text
    assert f"{CLAUDE} beats" not in page
    assert "attempts lack the" in page
