"""The bets behind `verify`. `benchmarks/proofs.py` has the long simulations."""

from itertools import product

import numpy as np
import pytest

from benchmarks.proofs import JUDGES, draw_runs, labels_to_prove
from sixfold.stats.betting import Bet, RateBounds, others_per_label


@pytest.mark.parametrize("mirrored", [False, True])
def test_no_bet_is_expected_to_gain_at_its_limit(mirrored):
    """By enumeration: any judge, any history, and every outcome of a round with two others."""
    rng = np.random.default_rng(0)
    outcomes = np.array(list(product((0, 1), range(3), range(3), range(3))))
    loss, level, *rest = outcomes.T
    others = [(rest[0] == k) * 1 + (rest[1] == k) for k in range(3)]
    for _ in range(60):
        shares, losses = rng.dirichlet([0.5] * 3), rng.beta(0.5, 0.5, 3)
        limit = shares @ losses
        bet = Bet(limit, 200, sequences=len(outcomes), mirrored=mirrored)
        for _ in range(rng.integers(6)):
            bet.add(rng.integers(2), rng.integers(3), rng.multinomial(9, [1 / 3] * 3))
        before = bet.wealth.copy()
        bet.add(loss, level, others)
        chances = np.where(loss, losses[level], 1 - losses[level])
        chances *= shares[level] * shares[rest[0]] * shares[rest[1]]
        assert chances @ np.exp(bet.wealth - before)[:, 0] <= 1 + 1e-9


@pytest.mark.parametrize("judge", JUDGES)
def test_a_floor_just_above_the_truth_is_seldom_proven(judge):
    runs = draw_runs(np.random.default_rng(0), 1000, 400, 0.799, JUDGES[judge])
    # 2.5%, and two standard errors.
    assert np.isfinite(labels_to_prove(*runs, 0.8)).mean() <= 0.035


def test_a_good_judge_saves_labels():
    runs = draw_runs(np.random.default_rng(0), 200, 10_000, 0.9, JUDGES["good"])
    assert np.median(labels_to_prove(*runs, 0.8, until=0.51)) <= 60
    assert np.median(labels_to_prove(*runs, 0.8, until=0.51, guided=False)) > 70


@pytest.mark.parametrize("tasks", [1, 50, 199, 200, 10_000])
def test_every_task_is_used_once(tasks):
    sizes = others_per_label(tasks)
    assert len(sizes) + sum(sizes) == tasks
    assert len(sizes) == tasks or tasks >= 200


def test_bounds_are_no_tighter_than_an_exact_test_allows():
    bounds = RateBounds(50)
    for count in range(1, 51):
        bounds.add(0, 0, 0, [0, 0, 0])
        assert bounds.estimate.low <= 0.025 ** (1 / count)
    assert bounds.estimate.low > 0.9
