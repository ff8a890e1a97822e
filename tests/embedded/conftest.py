import json

import pytest

from sixfold.core.transcript import Document, Step, ToolCall, Transcript
from sixfold.judging.embedded import judge
from sixfold.judging.rubric import Embedded
from sixfold.providers.embedded import BASE


@pytest.fixture(scope="session")
def outcome():
    def run(answer, *references, question="What is the answer?"):
        steps = (Step("user", question), Step("assistant", answer))
        transcript = Transcript(id="t", steps=steps, references=references)
        return judge(Embedded(method="reference", criterion="wrong"), transcript, BASE)

    return run


@pytest.fixture(scope="session")
def grounding():
    """Judges an answer that follows some documents, and one result for each keyword's tool."""

    def run(
        answer,
        *documents,
        then=(),
        model=BASE,
        user="Can you help?",
        unseen=(),
        arguments=None,
        **results,
    ):
        steps = [Step("user", user, unseen=unseen)]
        for tool, result in results.items():
            text = result if isinstance(result, str) else json.dumps(result)
            steps.append(Step("assistant", calls=(ToolCall(tool, arguments, tool),)))
            steps.append(Step("tool", text, call_id=tool))
        steps += [Step("assistant", answer), *then]
        transcript = Transcript(id="t", steps=tuple(steps), context=tuple(map(Document, documents)))
        return judge(Embedded(method="grounding", criterion="unsupported"), transcript, model)

    return run
