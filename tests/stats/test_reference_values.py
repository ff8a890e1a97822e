"""Values from published examples and other libraries. Those read from draws get 0.005."""

import subprocess
import sys

import pytest
from pytest import approx

from sixfold.stats.certification import attempt_tail, certify
from sixfold.stats.correction import post_stratified, rogan_gladen
from sixfold.stats.differences import holm, independent_difference, paired_difference
from sixfold.stats.drift import canary_test
from sixfold.stats.kappa import cohen_kappa
from sixfold.stats.proportions import wilson
from sixfold.stats.reliability import krippendorff_alpha
from sixfold.stats.sample import Confusion, Sample
from sixfold.workspace.config import Floors


def bounds(estimate):
    return estimate.low, estimate.high


def test_wilson_matches_statsmodels():
    assert bounds(wilson(33, 40)) == approx((0.6805, 0.9125), abs=1e-4)


@pytest.mark.parametrize(("attempt", "low"), [(1, 0.7864), (2, 0.7542)])
def test_a_later_attempt_has_a_lower_bound(attempt, low):
    assert wilson(45, 50, tail=attempt_tail(attempt)).low == approx(low, abs=1e-4)


def test_kappa_and_its_jeffreys_interval():
    kappa = cohen_kappa([[31, 12], [4, 58]])
    assert kappa.value == approx(0.6757, abs=1e-4)
    assert bounds(kappa) == approx((0.506, 0.792), abs=0.005)


def test_the_gate_takes_kappa_at_the_reference_mix():
    gate = certify(Sample(Confusion(31, 12, 4, 58)), Floors())
    assert gate.reference_kappa.value == approx(0.6820, abs=1e-4)
    assert gate.reference_kappa.low == approx(0.513, abs=0.005)
    assert bounds(gate.kappa) == approx(bounds(cohen_kappa([[31, 12], [4, 58]])))


def test_perfect_agreement_on_few_items_has_a_wide_interval():
    assert bounds(cohen_kappa([[3, 0], [0, 27]])) == approx((0.470, 1), abs=0.005)


@pytest.mark.parametrize(("passes", "result"), [(22, "pass"), (21, "inconclusive")])
def test_the_smallest_set_that_certifies(passes, result):
    assert certify(Sample(Confusion(15, 0, 0, passes)), Floors()).result == result


def test_alpha_with_a_missing_rating():
    rated = [
        (item, int(label))
        for labels in ("11001-", "100011", "110111")
        for item, label in enumerate(labels)
        if label != "-"
    ]
    assert krippendorff_alpha(*zip(*rated, strict=True)) == approx(0.5152, abs=1e-4)


def test_bonett_price_matches_the_statpsych_example():
    difference = paired_difference([1] * 26 + [-1] * 4 + [0] * 18)
    assert difference.value == approx(22 / 48)
    assert bounds(difference) == approx((0.2548, 0.6252), abs=1e-4)


def test_no_shared_task_gives_no_difference():
    assert paired_difference([]).value is None
    assert independent_difference(0, 0, 3, 4).value is None


def test_post_stratified_rate():
    rate = post_stratified(Confusion(18, 2, 4, 76), 800, 1000)
    assert rate.value == approx(0.8159, abs=1e-4)
    assert bounds(rate) == approx((0.763, 0.860), abs=0.005)


def test_rogan_gladen_rate():
    rate = rogan_gladen(Confusion(140, 60, 20, 180), 400, 1000)
    assert (rate.value, *bounds(rate)) == approx((0.1667, 0.0564, 0.2627), abs=1e-4)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


def test_three_new_dissents_sound_the_canary():
    canary = canary_test([4, 4, 0, 4, 2], [False, False, True, True, True])
    assert (canary.splits, canary.dissents, canary.p, canary.alarm) == (3, 3, approx(0.008), True)


def test_proportions_load_no_numpy():
    modules = "sixfold.stats.differences, sixfold.stats.sample, sixfold.ratings.table"
    code = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
