import pytest

from sixfold.core.errors import InputError
from sixfold.core.transcript import Rule
from tests.readers.reading import chat, read, read_one, save


def test_a_second_file_supplies_values_by_task_and_reports_rows_left_over():
    save(
        "d/runs.jsonl",
        [chat(task=1, trial=0), chat(task=1, trial=1, reference="own"), chat(task=2)],
    )
    key = save("d/key.csv", "Task ID,Answer,Max Words\n1,4,20\n1,four,20\n9,x,5\n")
    transcripts, report = read("d", join=(key,))
    assert [each.references for each in transcripts] == [("4", "four"), ("own",), ()]
    assert transcripts[1].field("max_words") == "20"
    assert "1 of 2 rows match no transcript (the first is on line 4)" in report.warnings()[-1]
    assert report.passed_over == []


def test_a_row_for_one_transcript_is_not_given_to_another_of_its_task():
    side = save("s.jsonl", [{"id": "a", "task": "t", "reward": 1, "tags": {"team": "web"}}])
    mine, other = read(
        chat(id="a", task="t", tags={"k": "v"}), chat(id="b", task="t"), join=(side,)
    )[0]
    assert (mine.fields, mine.tags) == ({"reward": 1}, {"team": "web", "k": "v"})
    assert (other.fields, other.tags) == ({}, {})


@pytest.mark.parametrize(
    "side",
    [
        [{"key": 5, "prompt": "What is 2 + 2? ", "reference": "4"}],
        [{"id": "runs.jsonl#1", "reference": "4"}],
        {"runs.jsonl#1": {"reference": "4"}},
    ],
)
def test_a_transcript_without_an_id_is_matched_by_its_request_or_place(side):
    assert read_one(save("runs.jsonl", [chat()]), join=(save("s.json", side),)).references == ("4",)


def test_a_second_file_can_supply_the_input():
    side = save("s.csv", "id,question\n1,Why?\n")
    assert read_one({"id": 1, "output": "So."}, join=(side,)).request == "Why?"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,policy\n1,a\n1,b\n", r"s\.csv:3: id '1' is also on line 2"),
        ("a,b\n1,2\n", "no `id`"),
        ("", "empty"),
    ],
)
def test_a_second_file_that_cannot_be_joined_says_why(content, message):
    with pytest.raises(InputError, match=message):
        read(chat(), join=(save("s.csv", content),))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.yaml", "rules:\n- {id: a, text: Be kind., severity: Warn}\n- {id: b, text: Ask.}"),
        (
            "p.json",
            [{"id": "a", "text": "Be kind.", "severity": "warn"}, {"id": "b", "text": "Ask."}],
        ),
        ("p.csv", "ID;Text;Severity\na;Be kind.;warn\nb;Ask.;\n"),
    ],
)
def test_a_policy_file_adds_rules_and_an_items_own_rule_replaces_none(name, content):
    transcript = read_one(
        chat(rules=[{"id": "b", "text": "Never ask."}]), policy=save(name, content)
    )
    assert transcript.rules == (
        Rule("a", "Be kind.", "warn"),
        Rule("b", "Ask."),
        Rule("item-b", "Never ask."),
    )


def test_a_policy_in_prose_comes_before_the_items_own():
    policy = save("p.md", "\ufeff# Rules\r\nBe kind.\rBe brief.\r\n")
    assert (
        read_one(chat(policy="Ask."), policy=policy).policy
        == "# Rules\nBe kind.\nBe brief.\n\nAsk."
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- {id: a, text: x, severity: high}", "use `block` or `warn`"),
        ("- {id: a}", "no `text`"),
        ("- {id: a, text: x}\n- {id: a, text: z}", "two rules have the id 'a'"),
        ("", "holds no rules"),
    ],
)
def test_a_faulty_policy_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(chat(), policy=save("p.yaml", content))
