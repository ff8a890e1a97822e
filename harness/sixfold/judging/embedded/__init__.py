"""The judges that run on the embedded model: outcome against a reference, and grounding."""

import re

from sixfold.core.hashing import digest
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.judging.embedded import evidence, figures, grounding, reference, sentences
from sixfold.judging.embedded.asking import Asked
from sixfold.judging.rubric import Embedded
from sixfold.providers.embedded import CONVERSION, MAX_TOKENS, EmbeddedModel

_VERSION = 4
"""Raise this when a change of logic can change a verdict. Constants are hashed as they stand."""
_MODULES = {
    "reference": (reference, sentences, figures),
    "grounding": (grounding, evidence, sentences, figures),
}


def definition(method: str) -> object:
    """All that can change a verdict: prompts, thresholds, patterns, word lists and versions."""
    constants = [
        {
            name: value.pattern if isinstance(value, re.Pattern) else value
            for name, value in vars(module).items()
            if name.isupper()
        }
        for module in _MODULES[method]
    ]
    return {
        "method": method,
        "version": _VERSION,
        "conversion": (CONVERSION, MAX_TOKENS),
        "constants": digest(constants),
    }


def judge(
    embedded: Embedded, transcript: Transcript, model: EmbeddedModel
) -> tuple[Verdict, list[Asked]]:
    """The verdict, and each prompt that was run with the model's answer to it.

    The model is loaded only if the text alone does not decide.
    """
    if embedded.method == "reference":
        return reference.judge_reference(transcript, embedded.criterion, model)
    return grounding.judge_grounding(transcript, embedded.criterion, model)
