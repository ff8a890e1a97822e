"""`preflight`: what a model's route really does."""

from typing import Unpack

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job
from sixfold.api.options import JudgeOptions, takes_options
from sixfold.core.errors import InputError
from sixfold.engine.preflight import Preflight, try_routes


@takes_options
def preflight(**options: Unpack[JudgeOptions]) -> Preflight:
    """Make two small calls to each hosted judge, and say what they showed. Nothing is stored.

    Args:
        options: `workspace`, `dimensions`, and `model` for another judge than the assigned ones.
    """
    models = {judge.name: judge.hosted for judge in Job(options).judges if judge.hosted}
    if not models:
        raise InputError("No judge here is a hosted model. Name one with --model.")
    return run_blocking(lambda: try_routes(list(models.values())))
