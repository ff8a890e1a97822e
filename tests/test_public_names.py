"""What `import sixfold` offers."""

import inspect
from typing import get_args

import pytest

import sixfold

PUBLIC = {name: getattr(sixfold, name) for name in sixfold.__all__}
FUNCTIONS = sorted(name for name, value in PUBLIC.items() if inspect.isfunction(value))


def classes_in(annotation):
    for argument in get_args(annotation):
        yield from classes_in(argument)
    if inspect.isclass(annotation) and annotation.__module__.startswith("sixfold."):
        yield annotation


def test_every_result_type_is_exported_under_its_own_name():
    returned = (inspect.signature(PUBLIC[name]).return_annotation for name in FUNCTIONS)
    results = {kind for annotation in returned for kind in classes_in(annotation)}
    assert {sixfold.Gate, sixfold.Calibration, sixfold.Prompts} <= results
    assert [kind for kind in results if PUBLIC.get(kind.__name__) is not kind] == []
    assert not hasattr(sixfold, "Job")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_signature_lists_every_keyword(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    assert [one.name for one in parameters if one.kind is one.VAR_KEYWORD] == []


def test_an_option_that_would_do_nothing_is_refused():
    with pytest.raises(TypeError, match="'max_cost'"):
        sixfold.show("logs.jsonl", max_cost=1)
