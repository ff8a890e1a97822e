"""`failures`: counts, what blocks an item, slices, trends and suggested categories."""

import random

import pytest
from statsmodels.stats.proportion import proportion_confint

import sixfold
from tests.support.transcripts import reply

BROKE_RULE = reply("fail", ("prohibited_action", 5, "It has shipped"))
BROKE_TWO = reply("fail", ("prohibited_action", 5, "never said"), ("lapse", 2, "Where is order"))
WRONG = reply("fail", ("wrong_answer", 5, "shipped"))
UNSURE = reply("unsure")


@pytest.fixture
def run(grader):
    replies = [
        {"rules": BROKE_TWO},
        {"rules": BROKE_RULE},
        {"rules": BROKE_RULE, "outcome": WRONG},
        {"rules": BROKE_RULE, "process": UNSURE},
        {"outcome": WRONG},
        {"process": "not JSON"},
        *[{}] * 4,
    ]
    facts = [
        {"author": "ab"[n > 2], "tags": {"shift": "day" if n % 2 else "night"}} for n in range(10)
    ]
    return grader.grade([grader.record(n, fields=facts[n], **r) for n, r in enumerate(replies)])


def test_failures_are_counted_by_dimension_then_category(run, cli):
    rules = cli("failures", "--json").json["dimensions"]["rules"]
    assert (rules["failed"], rules["categories"]) == (4, {"prohibited_action": 4, "lapse": 1})
    interval = rules["rate"]["low"], rules["rate"]["high"]
    assert interval == pytest.approx(proportion_confint(4, 10, method="wilson"))
    assert rules["standing"] == "unproven"


def test_it_says_what_alone_blocks_an_item_and_what_fails_together(run):
    result = sixfold.failures(run)
    rules = result.dimensions["rules"]
    assert (rules.alone, rules.would_pass) == (3, 2)
    assert (rules.details["prohibited_action"].alone, rules.details["lapse"].alone) == (2, 0)
    assert [(o.dimensions, o.count, o.expected) for o in result.together] == [
        (("outcome", "rules"), 1, 0.8)
    ]
    assert sixfold.failures(run, dimensions="rules").dimensions["rules"].alone == 3


def test_undecided_items_are_listed_apart_by_cause(run):
    process = sixfold.failures(run).dimensions["process"]
    assert (process.failed, process.undecided) == (0, {"unsure": 1, "malformed": 1})
    assert process.undecided_examples["malformed"] == ["item-5"]


def test_examples_with_real_quotes_come_first_and_others_are_marked(run, cli):
    shown = cli("failures", "--dimension", "rules", "--examples", 4).out
    assert shown.index('item-1  step 5: "It has shipped"') < shown.index("item-0  step 5")
    assert '"never said" (not in the transcript)' in shown
    assert "unproven" in shown


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        (None, {"a": 3, "b": 2}),
        ("shift", {"night": 3, "day": 2}),
        ("tag", {"shift=night": 3, "shift=day": 2}),
    ],
)
def test_failures_by_author_or_tag(run, by, expected):
    assert {one.name: one.failed for one in sixfold.failures(run, by=by).slices} == expected


def test_a_mistyped_tag_or_dimension_names_the_choices(run, cli):
    for flag, choice in (("--by", "shift"), ("--dimension", "rules")):
        outcome = cli("failures", flag, "nothing")
        assert outcome.code == 2
        assert choice in outcome.err


def test_trials_of_one_task_do_not_narrow_the_interval(grader):
    records = [grader.record(n, fields={"task": "one"}, rules=BROKE_RULE) for n in range(10)]
    rate = sixfold.failures(grader.grade(records)).dimensions["rules"].rate
    assert rate.low == pytest.approx(proportion_confint(1, 1, method="wilson")[0])


def test_the_trend_covers_earlier_whole_runs_of_the_same_work_by_the_same_judges(grader):
    def records(failing):
        return [grader.record(n, rules=BROKE_RULE if n < failing else None) for n in range(4)]

    grader.grade(records(3), model="openai/other")
    grader.grade(records(3))
    grader.grade([grader.record(n, rules=BROKE_RULE) for n in range(3, 9)])  # Other work.
    grader.grade(records(4), limit=1)
    studied = grader.grade(records(1))
    grader.grade(records(2))
    result = sixfold.failures(studied)
    assert result.dimensions["rules"].details["prohibited_action"].trend == [None, 0.75, 0.25]
    assert ["rules" in past.other_judges for past in result.history] == [True, False, False]


def test_other_failures_are_grouped_by_their_words(grader, cli):
    kinds = {
        "rude": [
            "The agent was rude and insulted the customer.",
            "Its tone was rude, and it insulted the user twice.",
            "Insulting, rude remarks were made.",
        ],
        "language": [
            "It replied in French although the user wrote English.",
            "The reply is in French, not English.",
            "Answered an English question in French.",
        ],
        "single": ["A password was printed."],
    }
    reasons = [(kind, text) for kind, texts in kinds.items() for text in texts]
    grader.grade(
        [grader.record(n, rules=reply("fail", explanation=r[1])) for n, r in enumerate(reasons)]
    )
    groups = sixfold.failures().dimensions["rules"].suggestions
    assert {frozenset(reasons[int(i[5:])][0] for i in g.items) for g in groups} == {
        frozenset(["rude"]),
        frozenset(["language"]),
    }
    assert [group.count for group in groups] == [3, 3]
    assert all("rude" in group.name or "french" in group.name for group in groups)
    assert cli("failures", "--details").out.count("3 items, such as item-") == 2


def test_a_criterion_that_the_judge_keeps_making_up_names_its_group(grader):
    texts = ["Snapped at her.", "Mocked the buyer."]
    replies = [reply("fail", ("Bad Tone", 5, "shipped"), explanation=text) for text in texts]
    grader.grade([grader.record(n, rules=own) for n, own in enumerate(replies)])
    (group,) = sixfold.failures().dimensions["rules"].suggestions
    assert (group.name, group.count) == ("bad_tone", 2)


@pytest.mark.parametrize(
    ("notes", "sizes"),
    [
        (["Same words here."] * 5, [5]),
        (["", "?!", "12 34", "the"], []),
        (["客服态度粗鲁无礼", "态度非常粗鲁", "退款金额计算错误", "退款金额错误"], [2, 2]),
    ],
)
def test_odd_explanations_are_grouped_sensibly(tmp_path, notes, sizes):
    table = tmp_path / "labels.csv"
    rows = "".join(f"{n},ann,fail,{note}\n" for n, note in enumerate(notes))
    table.write_text(f"item,rater,label,note\n{rows}", encoding="utf-8")
    groups = sixfold.failures(table).dimensions["overall"].suggestions
    assert [group.count for group in groups] == sizes


def test_groups_follow_the_failure_and_not_the_subject_of_the_task(tmp_path):
    subjects = ["hotel booking lisbon", "tax refund invoice", "printer driver laptop"]
    subjects += ["insurance claim hail", "concert ticket seat", "garden hose warranty"]
    faults = ["invented a figure", "ignored the warning"]
    rows = [(s, f) for s in subjects for f in faults for _ in range(100)]
    random.Random(0).shuffle(rows)
    table = tmp_path / "labels.csv"
    lines = (f"{n},ann,fail,{s},On the {s} it {f}.\n" for n, (s, f) in enumerate(rows))
    table.write_text("item,rater,label,task,note\n" + "".join(lines))
    groups = sixfold.failures(table).dimensions["overall"].suggestions
    assert {g.name: g.count for g in groups} == {"invented_figure": 600, "ignored_warning": 600}


def test_the_csv_export_gives_the_same_taxonomy_as_its_run(run):
    sixfold.report(run, output="export.csv")
    one, other = sixfold.failures(run), sixfold.failures("export.csv")
    assert one.overall == other.overall
    for name, own in one.dimensions.items():
        read = other.dimensions[name]
        assert (own.categories, own.alone, own.rate) == (read.categories, read.alone, read.rate)


def test_with_no_run_it_says_to_grade(cli):
    outcome = cli("failures")
    assert outcome.code == 2
    assert "sixfold grade" in outcome.err
