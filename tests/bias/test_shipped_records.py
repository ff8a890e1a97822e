from pathlib import Path

import pytest

from sixfold.workspace.workspace import Workspace

REPOSITORY = Workspace(Path(__file__).parents[2])


@pytest.mark.parametrize("model", ["embedded", "embedded-large"])
@pytest.mark.parametrize("dimension", ["outcome", "grounding"])
def test_a_shipped_record_is_of_the_present_judge_and_has_its_bias_results(model, dimension):
    record = REPOSITORY.records.load(model, dimension)
    remedy = f"run `python -m benchmarks.embedded_records --model {model} {dimension}`"
    assert record.parts == REPOSITORY.judge(model, dimension).parts, remedy
    assert record.fingerprint == REPOSITORY.judge(model, dimension).fingerprint
    assert not record.canary  # Another processor changes a few verdicts, and must raise no alarm.
    assert record.agreement.sources == ("human",)
    assert record.bias.keys() == {"position", "verbosity", "injection", "self_preference"}
    assert None not in (record.bias["verbosity"].high, record.bias["injection"].high)


def test_the_outcome_judges_kappa_at_the_reference_mix_is_at_least_0_80():
    assert REPOSITORY.records.load("embedded", "outcome").agreement.reference_kappa.low >= 0.80
