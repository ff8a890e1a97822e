import sixfold
from tests.readers.dialects import OPENAI
from tests.readers.reading import chat

SHORT = {"id": "short", "description": "Be brief.", "check": {"kind": "max_words", "value": 9}}
RECORDS = [
    chat(),
    chat(reference="4"),
    chat(max_words=5),
    chat(max_words="n/a"),
    chat(rules=["Be kind."]),
    chat(rules=[SHORT]),
    chat(rules=["Be kind.", SHORT]),
    chat(policy="Be kind."),
    chat(context="Two and two make four."),
    {"messages": OPENAI},
    {"messages": OPENAI, "tools": [{"name": "weather", "parameters": {"type": "object"}}]},
    {"messages": OPENAI, "tools": [{"name": "clock", "parameters": {"type": "object"}}]},
]


def test_the_coverage_of_many_items_is_the_sum_of_each_ones():
    together = sixfold.show(*RECORDS, *RECORDS).dimensions
    alone = [sixfold.show(record).dimensions for record in RECORDS]
    assert 0 < together["format"].by_checks < 2 * len(RECORDS)
    for dimension, coverage in together.items():
        for name in "by_model", "by_checks", "needs_model", "not_applicable":
            assert getattr(coverage, name) == 2 * sum(getattr(a[dimension], name) for a in alone)
