import asyncio
import inspect
import pydoc
from dataclasses import FrozenInstanceError

import pytest

import sixfold
from sixfold.api.job import Job


def test_help_lists_the_options_that_a_function_takes():
    text = pydoc.render_doc(sixfold.grade, renderer=pydoc.plaintext)
    assert "max_cost: float | None = None" in text
    assert "**options" not in text
    assert set(inspect.signature(sixfold.status).parameters) == {
        *("workspace", "dimensions", "model", "api_base", "api_key_env")
    }


def test_an_option_of_another_command_is_refused():
    with pytest.raises(TypeError, match=r"status\(\) .* 'batch'"):
        sixfold.status(batch=True)


def test_a_misspelt_option_is_named_with_its_likely_meaning():
    assert inspect.iscoroutinefunction(sixfold.agrade)
    with pytest.raises(TypeError, match="Did you mean 'model'"):
        asyncio.run(sixfold.agrade([], modle="checks"))


def test_a_job_is_changed_only_by_copying():
    job = Job({"model": "checks", "limit": 3})
    with pytest.raises(FrozenInstanceError):
        job.panels = []
    with pytest.raises(TypeError):
        job.options["limit"] = 1
    narrower = job.with_panels(job.panels[:1]).with_options(limit=None)
    assert (len(job.panels), job.options["limit"]) == (6, 3)
    assert (len(narrower.panels), narrower.options["limit"]) == (1, None)


def test_no_public_function_hides_its_options():
    for name in sixfold.__all__:
        if inspect.isfunction(function := getattr(sixfold, name)):
            kinds = {
                parameter.kind for parameter in inspect.signature(function).parameters.values()
            }
            assert inspect.Parameter.VAR_KEYWORD not in kinds, name
