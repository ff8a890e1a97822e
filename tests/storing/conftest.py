import pytest

import sixfold
from tests.support.provider import Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl


@pytest.fixture
def graded(workspace):
    """Four items, of which the first fails. It gives a function that grades them again."""
    records = [conversation(n, answer="It has shipped." if n else "Card 4242.") for n in range(4)]
    logs = write_jsonl(workspace / "logs.jsonl", records)
    leak = reply("fail", ("improper_disclosure", 5, "Card 4242"))
    with Provider(script=lambda r: leak if "Card 4242" in r.prompt else None) as provider:

        def grade():
            return sixfold.grade(logs, dimensions="rules", **judged_by(provider))

        grade()
        yield grade
