import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixfold.stats.bias import UNKNOWN, Bounds, Shifts, more_to_settle, tango


def shifts(up=0, down=0, same=0, faults=0, trials=1):
    spans = (
        [Bounds(1, 1)] * up + [Bounds(-1, -1)] * down + [Bounds(0, 0)] * same + [UNKNOWN] * faults
    )
    return Shifts(spans * trials, list(range(len(spans))) * trials)


@pytest.mark.parametrize(
    ("counts", "bounds"), [((1, 7, 21), (-0.5172, -0.0260)), ((0, 0, 35), (-0.0989, 0.0989))]
)
def test_tango_matches_the_closed_form_of_yang_sun_and_hardin(counts, bounds):
    interval = tango(*counts)
    assert (interval.low, interval.high) == pytest.approx(bounds, abs=1e-4)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 200), st.floats(1, 9))
def test_tango_holds_its_estimate_and_mirrors(up, down, same, deff):
    n = up + down + same or 1
    one, mirror = tango(up / deff, down / deff, n / deff), tango(down / deff, up / deff, n / deff)
    assert -1 <= one.low <= one.value <= one.high <= 1
    assert (one.low, one.high) == pytest.approx((-mirror.high, -mirror.low), abs=1e-6)


def test_a_pass_takes_35_items_and_the_advice_says_so():
    assert shifts(same=34).within(0.1).result == "inconclusive"
    assert shifts(same=35).within(0.1).result == "pass"
    assert more_to_settle(lambda growth: shifts(same=10).within(0.1, growth), 10) == 25


def test_trials_of_one_task_add_no_evidence():
    assert shifts(up=3, same=17, trials=5).below(0.1) == shifts(up=3, same=17).below(0.1)


def test_faults_can_neither_pass_nor_fail_a_judge():
    check = shifts(same=100, faults=50).below(0.1)
    assert (check.result, check.value) == ("inconclusive", pytest.approx(1 / 3))


def test_a_gap_squares_and_adds_the_two_intervals():
    own, others = tango(40, 2, 100), tango(5, 5, 100)
    check = shifts(40, 2, 58).gap_below(shifts(5, 5, 90), 0.15)
    assert (check.result, check.value) == ("fail", pytest.approx(0.38))
    assert (check.high - 0.38) ** 2 == pytest.approx((own.high - 0.38) ** 2 + others.low**2)
    assert (0.38 - check.low) ** 2 == pytest.approx((0.38 - own.low) ** 2 + others.high**2)
