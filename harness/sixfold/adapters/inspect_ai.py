"""A scorer for Inspect."""

import math
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any

from inspect_ai.log import transcript as log_of_sample
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, Scorer, Target, mean, stderr
from inspect_ai.scorer import scorer as registered
from inspect_ai.solver import TaskState

from sixfold.adapters._judgement import ajudge
from sixfold.adapters._reading import transcript_of
from sixfold.api.grader import Grader
from sixfold.core.transcript import Transcript

# Inspect counts NOANSWER as zero, and leaves NaN out.
_VALUES = {"pass": CORRECT, "fail": INCORRECT, "undecided": NOANSWER, "not_applicable": math.nan}


def scorer(grader: Grader) -> Scorer:
    """Scores `overall`, each dimension, and `undecided`. The findings are in the metadata."""

    async def score(state: TaskState, target: Target) -> Score:
        judged = await ajudge(grader, lambda: _transcript(state, target))
        return Score(
            value={
                "overall": _VALUES[judged.status],
                **{name: _VALUES[verdict.status] for name, verdict in judged.verdicts.items()},
                "undecided": int(judged.status == "undecided"),
            },
            explanation=judged.reason(),
            metadata=judged.details(),
        )

    # Inspect writes a scorer's arguments into its log, so this one is registered with none.
    return registered({"*": [mean(), stderr()]}, name="sixfold")(lambda: score)()


def _transcript(state: TaskState, target: Target) -> Transcript:
    """The sample as its log will have it, up to where scoring began."""
    events = list(takewhile(lambda e: getattr(e, "type", "") != "scorers", log_of_sample().events))
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for event in events:
        if event.event == "model" and event.output.usage and event.cache != "read":
            usage[event.model].update(event.output.usage.model_dump(exclude_none=True))
    sample: dict[str, Any] = {
        "id": state.sample_id,
        "epoch": state.epoch,
        "input": state.input,
        "target": [text for text in target.target if text],
        "messages": state.messages,
        # Each model call's input repeats the whole conversation before it.
        "events": [
            event.model_dump(mode="json", exclude={"input", "call"})
            for event in events
            if event.event in ("model", "tool", "span_begin")
        ],
        "model_usage": usage,
    }
    log = {"eval": {"task": None, "model": str(state.model)}, "samples": [sample]}
    return transcript_of(log, answer=state.output.completion, fields=state.metadata)
