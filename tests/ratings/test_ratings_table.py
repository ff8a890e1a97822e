import contextlib
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixfold.core.errors import InputError
from sixfold.core.rating import Rating
from sixfold.ratings.table import is_ratings_table, read_ratings


def saved(text, name="table.csv"):
    path = Path(name)
    path.write_bytes(text.encode())
    return path


def read(text, name="table.csv", **options):
    return read_ratings(saved(text, name), dimensions=["outcome", "rules", "cost"], **options)


def brief(text, **options):
    return [
        " ".join(filter(None, (r.item, r.rater, r.dimension, r.label)))
        for r in read(text, **options)
    ]


TWO_RATERS = ["a ann pass", "a bob fail", "b ann fail", "b bob fail"]


@pytest.mark.parametrize(
    "text",
    [
        "item,rater,label\na,ann,pass\na,bob,fail\nb,ann,fail\nb,bob,fail\n",
        "\ufeffID;Annotator;Verdict\r\na;ann; PASS \r\na;bob;No\r\n;;\r\nb;ann;0\r\nb;bob;false",
        "Labels for May\n\nid\tjudge\tscore\na\tann\t1.0\na\tbob\t0\nb\tann\t0\nb\tbob\t0,0\n",
        "id,ann,bob\na,Yes.,no\nb,no,no\n",
        "id,ann,bob,judge\na,1,0,\nb,0,0,\nTotal,1,0,\n",
        ",id,question,ann,bob,seconds\n0,a,Why?,1,0,31\n1,b,How?,0,0,250\n",
        '{"id": "a", "ann": true, "bob": false}\n{"id": "b", "ann": 0, "bob": 0.0}\n',
        '[{"id": "a", "ann": "pass", "bob": "fail", "cy": null}, {"id": "b", "ann": 0, "bob": 0}]',
    ],
)
def test_every_form_of_one_table_reads_the_same(text):
    assert brief(text) == TWO_RATERS


def test_a_workbook_reads_like_text():
    book = openpyxl.Workbook()
    for row in (["id", "ann", "bob"], ["a", True, 0], ["b", "Fail", False]):
        book.active.append(row)
    book.save("table.xlsx")
    assert [f"{r.item} {r.rater} {r.label}" for r in read_ratings(Path("table.xlsx"))] == TWO_RATERS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("item,label\na,pass", ["a unnamed pass"]),
        ("item,label,is_long\na,pass,no", ["a unnamed pass"]),
        ("item,label\na,pass\na,fail", ["a unnamed pass", "a unnamed 2 fail"]),
        ("id,Outcome,rules\na,1,0", ["a unnamed outcome pass", "a unnamed rules fail"]),
        ("id,outcome,cost_usd,outcome_note\na,1,0.2,fine", ["a unnamed outcome pass"]),
        ("id,rater,tone,rules\na,ann,y,n", ["a ann tone pass", "a ann rules fail"]),
        ("id,annotator,Q1,Q2\na,7,3,4", ["a 7 Q1 3", "a 7 Q2 4"]),
        ("id,ann_rules,rules.bob\na,1,0", ["a ann rules pass", "a bob rules fail"]),
        ("id,dimension,ann,bob\na,Rules,1,0", ["a ann rules pass", "a bob rules fail"]),
        ("id,human,judge\na,2,3", ["a human 2", "a judge 3"]),
        ("id,human,model\na,cat,Cat", ["a human cat", "a model cat"]),
        ("ann,bob\npass,fail", ["row 1 ann pass", "row 1 bob fail"]),
        ("task,author,correct\n7,x,1\n7,x,0", ["7/x unnamed pass", "7/x#2 unnamed fail"]),
    ],
)
def test_headers_and_cells_show_the_form(text, expected):
    assert brief(text) == expected


def test_label_is_a_rater_only_for_a_caller_that_compares_raters():
    text = "id,label,prediction\na,1,0"
    assert brief(text) == ["a unnamed pass"]
    assert brief(text, several_raters=True) == ["a label pass", "a prediction fail"]


def test_named_columns_settle_an_ambiguous_table():
    text = "id,ann,bob,language,language2\na,good,good,en,en"
    with pytest.raises(InputError, match="--column, from: ann, bob, language, language2"):
        read(text)
    assert brief(text, columns=["Ann", "bob"]) == ["a ann good", "a bob good"]


@pytest.mark.parametrize(
    "text",
    [
        "id,ann,bob,turns\na,1,0,3\nb,0,0,7",
        "id,ann,bob,team\na,pass,fail,red",
        "id,value,string_value\na,1,True\nb,0,False",
        "id,correct,side_effects\na,True,False",
        "id,ann,bob,cost\na,pass,fail,0.02",
        "id,ann,bob,length\na,4,5,812\nb,2,1,90",
        "id,annotator,system,Q1\na,ann,gpt,4",
    ],
)
def test_columns_that_may_or_may_not_be_raters_are_asked_about(text):
    with pytest.raises(InputError, match="which columns hold the labels"):
        read(text, several_raters=True)


def test_every_column_of_the_long_form_is_kept():
    row = {
        "item": "007",
        "rater": "j",
        "label": "fail",
        "dimension": "rules",
        "source": "model",
        **{name: name[::-1] for name in ("model", "task", "author", "text", "note", "stratum")},
        "content_hash": "ab12",
        "share": 0.25,
        "round": "ruling",
        "variant": "repeat",
    }
    assert read(json.dumps(row | {"team": "red"})) == [Rating(**row, tags={"team": "red"})]


def test_a_key_that_first_appears_late_in_jsonl_is_read():
    rows = [{"item": n, "rater": "ann", "label": "pass"} for n in range(300)]
    rows[-1] |= {"round": "Ruling", "share": "25%"}
    last = read("\n".join(map(json.dumps, rows)))[-1]
    assert (last.item, last.round, last.share) == ("299", "ruling", 0.25)


def test_the_source_flag_fills_in_and_never_overrides():
    text = "item,rater,label,source\na,ann,1,\na,j,1,Model"
    assert [r.source for r in read(text, source="human")] == ["human", "model"]
    assert [r.source for r in read(text)] == [None, "model"]


def test_a_source_column_about_the_items_is_a_tag():
    [rating] = read("item,label,source\na,1,wikipedia")
    assert (rating.source, rating.tags) == (None, {"source": "wikipedia"})


def test_missing_cells_are_no_rating_and_a_judges_fault_is_one():
    cells = ["", "N/A", "nan", "not_applicable", "error", "Unsure", "undecided"]
    text = "item,label\n" + "\n".join(f"{n},{cell}" for n, cell in enumerate(cells))
    assert brief(text) == [f"{n} unnamed undecided" for n in (4, 5, 6)]


def test_one_and_zero_are_verdicts_only_on_a_dimension_with_no_other_number():
    labels = [r.label for r in read("id,outcome,rules\na,1,1\nb,0,0\nc,1,2.0")]
    assert labels == ["pass", "1", "fail", "0", "pass", "2"]


@pytest.mark.parametrize(
    ("mark", "labels"),
    [({"pass_at": 3}, ["fail", "pass", "pass"]), ({"fail_at": 3}, ["pass", "fail", "fail"])],
)
def test_a_mark_makes_verdicts_of_scores(mark, labels):
    ratings = read("item;label\na;2,5\nb;3\nc;5", **mark)
    assert [(r.label, r.score) for r in ratings] == list(zip(labels, (2.5, 3, 5), strict=True))


def test_a_mark_never_turns_a_raters_ones_into_fails():
    rows = "".join(f"{n},{n % 2},{2 + n % 4}\n" for n in range(12))
    with pytest.raises(InputError, match="'ann' gives only 1 and 0"):
        read(f"id,ann,judge\n{rows}", pass_at=4)


def test_both_orders_of_a_pair_are_one_item():
    text = "task,model_a,model_b,judge,winner\n7,x,y,j,model_a\n7,y,x,j,x\n7,y,x,k,Tie"
    assert brief(text) == ["7/x vs y j first", "7/x vs y j second", "7/x vs y k tie"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no rows"),
        ("item,rater,label\na,ann,", {}, "every label is empty"),
        ("item,rater,label\na,ann,1\n,ann,1", {}, "csv:3: .*no 'item'"),
        ("item,rater,label\na,,1", {}, "csv:2: .*no 'rater'"),
        ("rater,label\nann,1", {}, "add an `item` column"),
        ("item,task\na,b", {}, "found no labels"),
        ("item,label,source\na,1,human\nb,1,crowd", {}, "csv:3: the source is 'crowd'"),
        ("item,label,share\na,1,30", {}, "csv:2: the share is '30'"),
        ("task,first,second,label\n1,x,y,3", {}, "csv:2: .*first, second, tie"),
        ("task,first,second,label\n1,x,,first", {}, "both authors"),
        ('{"item": 1, "rater": "a", "label": [1, 0]}', {}, "several values"),
        ("item,label\na,pass\nb,pas", {"verdicts_only": True}, "csv:3: the label 'pas'"),
        ("item,label\na,1\nb,4", {"verdicts_only": True}, "csv:3: .*--pass-at"),
        ("item,label\na,1", {"pass_at": 1, "fail_at": 1}, "not both"),
        ("item,label\na,1", {"source": "expert"}, "human, program or model"),
        ("item,label\na,1", {"columns": ["ann"]}, "no column 'ann'"),
    ],
)
def test_bad_tables_name_the_place_and_the_fix(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("item,rater,label,output\na,ann,pass,Hello", True),
        ("task,first,second,label\n1,x,y,tie", True),
        ("id,outcome,rules\na,pass,fail", True),
        ("id,input,output,label\na,Hi,Hello,pass", False),
        ("question,prediction,correct\nWhy?,Because.,1", False),
        ('{"id": 1, "reward": 1, "log": [{"role": "user", "content": "Hi"}]}', False),
        ('{"id": 1, "judge": "j", "score": 1, "messages": [{"role": "user"}]}', False),
        ("== Step 1 ==\nrole: user", False),
        ("", False),
    ],
)
def test_ratings_are_told_from_transcripts(text, expected):
    assert is_ratings_table(saved(text)) is expected


HEADERS = "item id rater judge label score task first second source share dimension outcome x y"
CELLS = ["", "pass", "0", "1", "2.5", "first", "human", "error", "withdrawn", "x", "y", "1e999"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.sampled_from(HEADERS.split()), min_size=1, max_size=6, unique=True),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=6, max_size=6), max_size=6),
    st.sampled_from([{}, {"pass_at": 2}, {"truth": "x"}, {"truth": "human"}, {"level": "ordinal"}]),
)
@pytest.mark.filterwarnings("error")
def test_any_table_is_measured_or_refused(tmp_path_factory, headers, rows, options):
    from sixfold.api.agree import agree
    from sixfold.reporting.terminal.agreement import print_agreement

    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text("\n".join(",".join(row[: len(headers)]) for row in (headers, *rows)))
    with contextlib.suppress(InputError):
        found = agree(path, **options)
        for details in (False, True):
            print_agreement(found, details=details)
        assert all(0 <= (rater.agreement.value or 0) <= 1 for rater in found.raters.values())
