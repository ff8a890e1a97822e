"""Labelling tools' exports, in the layouts that their own SDKs write. The records are synthetic."""

import json
from pathlib import Path

import pytest

import sixfold
from sixfold.core.errors import InputError
from sixfold.ratings.table import is_ratings_table, read_ratings

CASES = Path(__file__).parents[1] / "cases"


def brief(content, **options):
    path = Path("export.csv" if isinstance(content, str) else "export.json")
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    assert is_ratings_table(path)
    return [
        " ".join(filter(None, (r.item, r.rater, r.source, r.dimension, r.label, r.note)))
        for r in read_ratings(path, dimensions=["rules"], **options)
    ]


@pytest.mark.parametrize(
    ("name", "truth", "other"),
    [("langfuse-scores.csv", "human", "eval"), ("label-studio.json", "1", "2")],
)
def test_two_raters_agree_on_18_of_20(name, truth, other):
    [(rater, found)] = sixfold.agree(CASES / name, truth=truth).raters.items()
    assert (rater, found.n, found.agreement.value) == (other, 20, 0.9)


def test_a_row_of_labels_is_not_taken_for_the_header():
    first, *rest = read_ratings(CASES / "labels-header-row.csv")
    assert (first.item, first.dimension, first.rater) == ("0", "correct", "ann@example.com")
    assert {rating.dimension for rating in rest} == {"correct", "polite"}


def score(name, source, kind, value, day=1, **more):
    when = f"2026-03-0{day}T10:00:00Z"
    own = {"name": name, "source": source, "dataType": kind, "value": value, "timestamp": when}
    return {"id": f"s{day}", "traceId": "t", **own, **more}


def test_langfuse_pages_newest_first():
    scores = [
        score("tone", "ANNOTATION", "CATEGORICAL", 0, 3, stringValue="good", authorUserId="ann"),
        score("tone", "ANNOTATION", "CATEGORICAL", 1, 2, stringValue="bad", authorUserId="ann"),
        score("rules", "EVAL", "NUMERIC", 0.5, comment="Unsure.", observationId="o"),
        score("rules", "API", "BOOLEAN", True, subject={"kind": "session", "id": "chat"}),
        score("output", "ANNOTATION", "CORRECTION", 0, stringValue="Say this instead."),
    ]
    page = {"data": scores, "meta": {"page": 1}}
    assert brief(page) == [
        "t/o eval model rules 0.5 Unsure.",
        "chat api rules pass",
        "t ann human tone bad",
        "t ann human tone good",
    ]
    assert brief(scores, columns=["Tone"]) == ["t ann human bad", "t ann human good"]
    with pytest.raises(InputError, match=r"has no column 'value'\. It has: tone, rules"):
        brief(page, columns=["value"])


def test_langfuse_annotators_with_no_name_are_each_a_vote():
    scores = [score("ok", "ANNOTATION", "BOOLEAN", n) for n in (1, 0)]
    assert brief(scores) == ["t annotation human pass", "t annotation 2 human fail"]


def test_langfuse_csv_whose_cells_are_json():
    cells = ["t", "ANNOTATION", "ok", "BOOLEAN", 1, "True", ""]
    row = ",".join('"{}"'.format(json.dumps(cell).replace('"', '""')) for cell in cells)
    text = f"traceId,source,name,dataType,value,stringValue,observationId\n{row}\n"
    assert brief(text) == ["t annotation human pass"]


def result(name, kind, value, **more):
    return {"from_name": name, "type": kind, "value": {kind.replace("area", ""): value, **more}}


def test_label_studio_json():
    answers = [
        result("rules", "choices", ["No"]),
        result("stars", "rating", 4),
        result("why", "textarea", ["Rude."]),
        result("part", "choices", ["Yes"], start=0, end=4),
    ]
    task = {
        "id": 7,
        "data": {"transcript_id": "chat-1", "text": "Hi"},
        "annotations": [
            {"completed_by": {"id": 1, "email": "ann@example.com"}, "result": answers},
            {"completed_by": 2, "was_cancelled": True, "result": answers},
        ],
        "predictions": [{"model_version": "v1", "result": [result("rules", "choices", ["Yes"])]}],
    }
    assert brief([task]) == [
        "chat-1 ann@example.com human rules fail Rude.",
        "chat-1 ann@example.com human stars 4 Rude.",
        "chat-1 v1 model rules pass",
    ]
    task["annotations"][0]["result"] = [result("rules", "choices", ["Rude", "Late"])]
    with pytest.raises(InputError, match="several values"):
        brief([task])


def test_label_studio_csv_does_not_say_which_columns_are_answers():
    text = (
        "annotation_id,annotator,created_at,id,label,lead_time,stars,text,updated_at\n"
        '1,2,2026-03-01,7,1,3.5,"[{""rating"": 4}]",Hi,2026-03-01\n'
    )
    with pytest.raises(InputError, match=r"--column, from: label, stars\.$"):
        brief(text)
    assert brief(text, columns=["stars"]) == ["7 2 human 4"]


def test_argilla_nested_and_flat():
    nested = {
        "id": "chat-1",
        "_server_id": "9f",
        "fields": {"text": "Hi"},
        "suggestions": {"rules": {"value": "yes", "score": 0.9, "agent": "gpt"}},
        "responses": {
            "rules": [{"value": "no", "user_id": "ann"}],
            "comment": [{"value": "Rude.", "user_id": "ann"}],
        },
    }
    flat = {
        "id": "chat-1",
        "_server_id": "9f",
        "rules.responses": ["no", "yes"],
        "rules.responses.users": ["ann", "bob"],
        "rules.responses.status": ["submitted", "draft"],
        "comment.responses": ["Rude."],
        "comment.responses.users": ["ann"],
        "rules.suggestion": "yes",
        "rules.suggestion.agent": "gpt",
    }
    expected = ["chat-1 ann human rules fail Rude.", "chat-1 gpt model rules pass"]
    assert brief([nested]) == brief([flat]) == expected
    with pytest.raises(InputError, match=r"export.csv:2: .*as JSON"):
        brief("id,rules.responses,rules.responses.users\na,['no'],['ann']\n")
