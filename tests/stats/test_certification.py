import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pytest import approx

from benchmarks.certification import GOOD, UNDER_A_FLOOR, certified_share
from sixfold.core.errors import InputError
from sixfold.reporting.reasons.certification import explained
from sixfold.stats.certification import Certification, certify
from sixfold.stats.kappa import cohen_kappa
from sixfold.stats.proportions import design_effect
from sixfold.stats.sample import Confusion, Pair, Sample
from sixfold.workspace.config import Floors


def gate(sample, **options):
    sample = Sample(Confusion(*sample)) if isinstance(sample, tuple) else Sample.of(sample)
    return explained(certify(sample, Floors(), **{"draws": 5_000} | options), sample, Floors())


def pairs(a, b, c, d, **rest):
    kinds = ((False, False), (False, True), (True, False), (True, True))
    return [
        Pair(*kind, **rest) for kind, n in zip(kinds, (a, b, c, d), strict=True) for _ in range(n)
    ]


@pytest.mark.parametrize("judge", UNDER_A_FLOOR[:3], ids=lambda judge: judge.name)
def test_a_judge_just_under_a_floor_is_rarely_certified(judge):
    assert 0 < certified_share(judge, 50, 100, 2_000) <= 0.035


def test_a_good_judge_is_usually_certified():
    assert certified_share(GOOD, 50, 100, 500) > 0.8


def test_no_33_right_out_of_40_certifies():
    tables = [(f - b, b, 7 - b, 33 - f + b) for f in range(15, 26, 5) for b in range(8)]
    assert "pass" not in {gate(table, advise=False).result for table in tables}


def test_a_judge_that_passes_everything_is_refused_despite_its_agreement():
    found = gate((0, 150, 0, 850))
    assert (found.agreement.result, found.result) == ("pass", "fail")
    assert (found.kappa.value, found.chance, found.baseline) == approx((0, 0.85, 0.85))
    assert "It catches at most" in found.reason


def test_undecided_counts_as_wrong_in_both_classes():
    found = gate(pairs(30, 0, 0, 30) + [Pair(False, None)] * 30 + [Pair(True, None)] * 10)
    assert found.table == Confusion(30, 30, 10, 30, 30, 10)
    assert found.result == "fail"


def test_too_few_of_a_class_never_certifies():
    lenient = Floors(fail_recall=0, kappa=0)
    sample = Sample(Confusion(14, 0, 0, 500))
    found = explained(certify(sample, lenient, draws=5_000), sample, lenient)
    assert found.result == "inconclusive"
    assert "it takes 15 of each" in found.reason
    assert (found.more_labels.fails, found.more_labels.passes) == (5, 0)


def test_a_second_attempt_needs_more_evidence():
    assert [gate((45, 5, 8, 92), attempt=k).result for k in (1, 2)] == ["pass", "inconclusive"]


def test_repeated_trials_of_a_task_add_no_evidence():
    once = [replace(pair, task=task) for task, pair in enumerate(pairs(9, 1, 1, 19))]
    single, repeated = gate(once), gate(once * 10)
    assert repeated.result == "inconclusive"
    for name in ("agreement", "fail_recall", "pass_recall", "reference_kappa"):
        assert getattr(repeated, name).low == approx(getattr(single, name).low)
    assert gate(pairs(90, 10, 10, 190)).result == "pass"


def test_an_item_with_no_task_is_its_own():
    assert design_effect([None, None, "a", "a"]) == 1.5


def test_the_gated_kappa_does_not_depend_on_the_mix_of_labels():
    even, rare = gate((90, 10, 5, 95)), gate((45, 5, 50, 950), production_fail_rate=0.05)
    assert even.reference_kappa.value == approx(rare.reference_kappa.value)
    assert rare.reference_kappa.value == approx(0.85, abs=0.005)
    assert rare.production_kappa.value == approx(0.61, abs=0.005)
    assert rare.fail_precision.value == approx(0.045 / (0.045 + 0.0475))


def test_labels_enriched_by_verdict_are_weighted_back():
    judged_fail, judged_pass = (190, 0, 10, 0), (0, 20, 0, 180)
    assert gate(pairs(*judged_fail) + pairs(*judged_pass)).result == "pass"
    found = gate(
        pairs(*judged_fail, stratum="f", share=0.05) + pairs(*judged_pass, stratum="p", share=0.95)
    )
    assert found.result == "fail"
    assert found.fail_recall.value == approx(0.0475 / (0.0475 + 0.095))
    assert found.production_fail_rate == approx(0.1425)


def test_the_stratified_fail_recall_interval_covers_the_truth():
    rng, covered = np.random.RandomState(0), 0
    a, b, c, d = 0.08, 0.02, 0.045, 0.855
    for _ in range(200):
        caught, missed = rng.binomial(60, a / (a + c)), rng.binomial(60, b / (b + d))
        labels = pairs(caught, 0, 60 - caught, 0, stratum="f", share=a + c)
        labels += pairs(0, missed, 0, 60 - missed, stratum="p", share=b + d)
        recall = gate(labels, draws=1_000, advise=False).fail_recall
        covered += recall.low <= 0.8 <= recall.high
    assert covered >= 186


def test_a_stratum_with_no_labels_keeps_the_gate_open():
    found = gate(pairs(100, 0, 0, 100, stratum="short", share=0.5))
    assert found.result == "inconclusive"
    assert "label some of each" in found.reason


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"stratum": "b"}, "needs one `share`"),
        ({"stratum": "a", "share": 0.4}, "needs one `share`"),
        ({"stratum": "b", "share": 0.7}, "add up to 1.200"),
        ({}, "have no `stratum`"),
    ],
)
def test_strata_need_shares_of_one_population(other, message):
    with pytest.raises(InputError, match=message):
        Sample.of(pairs(5, 0, 0, 5, stratum="a", share=0.5) + pairs(5, 0, 0, 5, **other))


@pytest.mark.parametrize("table", [(18, 2, 2, 98), (48, 2, 2, 28), (14, 1, 1, 19)])
def test_the_advised_labels_usually_settle_it(table):
    a, b, c, d = table
    more, rng = gate(table).more_labels, np.random.RandomState(1)
    caught = rng.binomial(more.fails, a / (a + b), 60)
    cleared = rng.binomial(more.passes, d / (c + d), 60)
    results = [
        gate(
            (a + x, b + more.fails - x, c + more.passes - y, d + y), attempt=2, advise=False
        ).result
        for x, y in zip(caught.tolist(), cleared.tolist(), strict=True)
    ]
    assert more.expect == "pass"
    assert results.count("pass") >= 42


def test_advice_names_only_the_class_that_is_short():
    found = gate((17, 3, 2, 298))
    assert found.more_labels.fails > 0 == found.more_labels.passes
    assert "more labelled failures would probably settle it" in found.reason


def test_advice_says_when_more_labels_would_only_refuse():
    assert gate((11, 9, 2, 98)).more_labels.expect == "fail"


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.tuples(*[st.sampled_from([0, 1, 20, 300])] * 4))
@pytest.mark.filterwarnings("error")
def test_any_table_gives_a_result_that_can_be_stored(table):
    found = gate(table, production_fail_rate=0.1, draws=1_000)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Certification) == found
    assert bool(found.reason) == (found.result != "pass")


def test_kappa_is_undefined_when_nothing_varies():
    assert cohen_kappa([[0, 0], [0, 30]]).value is None


@pytest.mark.parametrize("scores", [None, range(5)])
def test_the_interval_of_a_larger_table_covers_the_truth(scores):
    population = np.exp(-1.5 * np.abs(np.subtract.outer(range(5), range(5))))
    truth = cohen_kappa(population, scores=scores, draws=0).value
    tables = np.random.RandomState(0).multinomial(60, population.ravel() / population.sum(), 150)
    found = [cohen_kappa(table.reshape(5, 5), scores=scores, draws=1) for table in tables]
    assert sum(kappa.low <= truth <= kappa.high for kappa in found) >= 138
