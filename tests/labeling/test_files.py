import csv
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import openpyxl
import pytest

import sixfold
from sixfold.judging.rubric import Example, load_rubric
from sixfold.labeling.guideline import add_example
from sixfold.labeling.label_file import LabelFile, note_cell
from sixfold.trust.split import is_development
from sixfold.workspace.workspace import Workspace
from tests.support.transcripts import conversation, write_jsonl


def row(item, label="pass"):
    note = note_cell('a, "b"\né')
    return {"item": item, "rater": "ann", "dimension": "outcome", "note": note, "label": label}


def filled(path, answer=lambda number: "pass"):
    book = openpyxl.load_workbook(path)
    rows = [cells for cells in book["Label"].iter_rows(min_row=2) if cells[0].value]
    for number, cells in enumerate(rows):
        cells[4].value = answer(number)
    book.save(path)
    return path


def test_a_line_cut_anywhere_loses_no_other_and_becomes_no_answer(tmp_path):
    path = tmp_path / "labels.csv"
    LabelFile(Workspace(tmp_path), path).add([row("a")])
    start = path.stat().st_size
    LabelFile(Workspace(tmp_path), path).add([row("b", "fail")])
    whole = path.read_bytes()
    for size in range(start, len(whole) + 1):
        path.write_bytes(whole[:size])
        LabelFile(Workspace(tmp_path), path).add([row("c")])
        with LabelFile(Workspace(tmp_path), path).locked() as ratings:
            assert "".join(r.item for r in ratings) == ("abc" if size >= len(whole) - 1 else "ac")
    assert whole[start:-2] in (tmp_path / "labels.csv.torn").read_bytes()


def test_a_table_saved_from_excel_is_added_to(tmp_path):
    path = tmp_path / "labels.csv"
    LabelFile(Workspace(tmp_path), path).add([row("a")])
    rows = list(csv.reader(path.read_text().splitlines()))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([*reversed(cells), "mine"] for cells in rows)
    label_file = LabelFile(Workspace(tmp_path), path)
    label_file.add([row("b", "fail")])
    with LabelFile(Workspace(tmp_path), path).locked() as ratings:
        assert [(r.item, r.label) for r in ratings] == [("a", "pass"), ("b", "fail")]


@pytest.mark.parametrize(
    "text",
    [
        "item,label\na,pass\n",
        "item,rater,dimension,source,label,mine\na,bo,outcome,human,fail,x\n\nc,bo,rules,human,pass",
        '\ufeffID;Reviewer;Verdict;Notes\r\na;Bo;PASS;"é;\r\ntwo"\r\n',
        "item,rater,label\n" + "".join(f"{n},bo,{n % 2}\n" for n in range(250)),
        "item,rater,label",
    ],
    ids=["no rater", "short last row", "Excel", "long with no source", "no rows"],
)
def test_a_hand_made_table_gains_the_columns_and_loses_nothing(tmp_path, text):
    (path := tmp_path / "labels.csv").write_bytes(text.encode())
    label_file = LabelFile(Workspace(tmp_path), path)
    with label_file.locked() as before:
        assert path.read_bytes() == text.encode()
    label_file.add([row("b") | {"source": "human"}])
    with LabelFile(Workspace(tmp_path), path).locked() as (*kept, new):
        assert kept == before and bool(kept) == ("\n" in text)
        assert (new.item, new.rater, new.source, new.label) == ("b", "ann", "human", "pass")


@pytest.mark.parametrize(
    "content",
    [
        b"item,ann,bo\na,pass,fail\n",
        b"item,ann,bo\na,pass,4\nc,fail,5\n",
        b"item,rater,outcome,rules\na,bo,pass,fail\n",
        b"item,rater,source,label\na,bo,web,pass\n",
        b"item,rater,label\na,Ren\xe9,pass\n",
    ],
)
def test_a_table_that_would_read_otherwise_is_left_alone(tmp_path, content):
    (path := tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(sixfold.InputError) as error:
        LabelFile(Workspace(tmp_path), path).add([row("b")])
    assert " --" not in str(error.value) and path.read_bytes() == content


def test_a_workbook_is_blind_whole_and_imports_once(shop, cli):
    long = " " + "x" * 40_000 + "\n" + "=SUM(A1) " * 900
    shop.grade(12, more=long)
    assert cli("label", "--count", 3, "--export", "out.xlsx").code == 0
    book = openpyxl.load_workbook("out.xlsx")
    cells = [cell for sheet in book for line in sheet for cell in line if cell.value]
    text = "".join(cell.value for cell in cells if cell.column == 3)
    assert text.count(long) == 3
    assert {cell.data_type for cell in cells} == {"s"}
    assert not any(word in c.value for c in cells for word in ("secret-author", "JUDGE-SAYS"))
    assert book["Label"].data_validations.dataValidation[0].formula1 == '"pass,fail,unclear"'
    heights = [line.height for line in book["Label"].row_dimensions.values()]
    assert 300 < max(heights) <= 409  # The most that Excel allows.
    assert "new .xlsx" in cli("label", "--export", "out.xlsx").err

    importing = ("label", "--rater", "Dr Lee", "--json", "--import")
    refused = cli(*importing, filled("out.xlsx", ["pass", "maybe", "fail"].__getitem__))
    assert (refused.code, "'maybe'" in refused.err, shop.path.exists()) == (2, True, False)
    filled("out.xlsx", ["PASS ", "unclear", 0].__getitem__)
    assert [cli(*importing, "out.xlsx").json["imported"] for _ in range(2)] == [3, 0]
    assert [row["label"] for row in shop.rows()] == ["pass", "unclear", "fail"]
    assert not any(is_development(row["task"]) for row in shop.rows())
    assert cli("calibrate", "--no-bias", "--json").json["dimensions"]["outcome"]["n"] == 2


def test_an_id_that_looks_like_a_formula_stays_text_and_still_joins(shop, cli):
    records = [conversation(n, id=f"={n}+1", task=f"@{n}") for n in range(3)]
    sixfold.grade(write_jsonl(shop.root / "run.jsonl", records))
    sixfold.label(dimensions=["outcome"], export="out.xlsx")
    assert sixfold.label(import_from=filled("out.xlsx"), rater="ann").labelled == 3
    assert {row["item"][0] + row["task"][0] for row in shop.rows()} == {"''"}
    result = cli("calibrate", "--no-bias", "--dev-share", 0, "--json").json
    assert result["dimensions"]["outcome"]["n"] == 3


def test_a_rater_is_told_the_limits_that_apply_and_no_others(workspace):
    sixfold.grade([conversation(0, max_words=7), conversation(1)], model="checks")
    sixfold.label(dimensions="format", export="out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    guide, items = (" ".join(filter(None, chain(*sheet.values))) for sheet in book)
    assert ("word limit" in guide, "the form asked for" in guide) == (False, True)
    assert items.count("word limit") == items.count("word limit. (for this item: 7)") == 1


def test_writers_that_know_nothing_of_each_other_lose_no_row(tmp_path):
    def write(name):
        label_file = LabelFile(Workspace(tmp_path), tmp_path / "labels.csv")
        for number in range(30):
            label_file.add([row(f"{name}{number}")])
        return label_file

    with ThreadPoolExecutor() as pool:
        label_file, *_ = pool.map(write, "abc")
    with label_file.locked() as ratings:
        assert len({rating.item for rating in ratings}) == len(ratings) == 90


@pytest.mark.parametrize(
    "examples",
    [
        "",
        "examples: []  # None yet.\n",
        "examples: [{text: a, verdict: pass, why: b}]\n",
        "examples:  # Ours.\n# First.\n- text: a\n  verdict: pass\n  why: b\nlength_matters: true",
        "examples:\r\n    - {text: a, verdict: pass, why: b}\r\n",
    ],
)
def test_an_example_joins_a_rubric_however_it_is_laid_out(workspace, examples):
    path = workspace / "rubrics" / "rules.yaml"
    before = path.read_text() + examples
    path.write_bytes(before.encode())
    example = Example(text='No: "é"\n\n# {{x}}', verdict="fail", why="- 1", content_hash="12")
    add_example(Workspace(workspace), "rules", example)
    assert load_rubric(path).examples[0] == example
    comments = [line.partition("#")[2] for line in before.splitlines()]
    assert all(comment in path.read_text() for comment in comments)


def test_a_workbook_takes_one_answer_an_item_and_gives_a_policy_once(shop, cli):
    path = shop.root / "rubrics" / "rules.yaml"
    path.write_text(path.read_text() + "sees: [rules]\n")
    rules = f"rules:\n- {{id: dates, text: {'Always give a date. ' * 9}}}\n"
    (shop.root / "policy.yaml").write_text(rules)
    shop.grade(4, policy="policy.yaml")
    sixfold.label(export="out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    header, *lines = book["Label"].iter_rows()
    assert [c.value for c in header[3:]] == [
        *("fine unless marked", "outcome", "rules", "note", "broken rules")
    ]
    assert [line[2].value[:6] for line in lines if line[1].value == "Rules"] == [
        *("dates:", "As in ", "As in ", "As in ")
    ]

    def send(*answers):
        for cells, answer in zip((line for line in lines if line[0].value), answers, strict=False):
            for cell, value in zip(cells[3:], answer, strict=False):
                cell.value = value
        book.save("out.xlsx")
        return cli("label", "--import", "out.xlsx", "--rater", "ann")

    assert "write yes or nothing" in send(["no"]).err
    assert "'dtaes' is not a rule" in send(["yes", "", "", "", "dtaes"]).err
    assert "cannot be pass" in send(["yes", "", "pass", "", "dates"]).err
    answers = (["Yes", "", "", "", ""], ["yes", "fail", "", "Late"], ["yes", "", "", "", "dates"])
    assert "Done: 3 of 4" in send(*answers, ["", "fail"]).out
    assert [(row["label"], row["note"] + row["categories"]) for row in shop.rows()] == [
        *(("pass", ""), ("pass", ""), ("fail", "Late"), ("pass", "")),
        *(("pass", ""), ("fail", "dates"), ("fail", "")),
    ]
    assert "Read 0 new answers" in send().out


def test_after_checks_alone_people_can_label_what_nothing_tested(workspace, cli):
    told = conversation(0)
    told["messages"].insert(0, {"role": "system", "content": "Never promise a date."})
    sixfold.grade([told], model="checks")
    for name in ("rules", "process"):
        assert sixfold.label(dimensions=name, dry_run=True).target == 1


def test_a_dimension_that_applies_to_nothing_is_refused_with_the_cause(shop, cli):
    path = shop.root / "rubrics" / "rules.yaml"
    path.write_text(path.read_text() + "    needs: rules\n")
    shop.grade(2)
    refused = cli("label", "--dimension", "rules", "--dry-run").err
    assert ("has no rules" in refused, "Grade more" in refused) == (True, False)


def test_a_system_message_that_all_items_share_is_not_counted_in_the_hours(workspace):
    def hours(word):
        records = [conversation(n) for n in range(20)]
        for n, record in enumerate(records):
            record["messages"].insert(0, {"role": "system", "content": word(n) * 3000})
        run = sixfold.grade(records, model="checks")
        return sixfold.label(run, dimensions="rules", overlap=0, dry_run=True).hours

    assert hours(lambda n: "Be kind. ") < 0.5 < 7 < hours(lambda n: f"Rule {n:02}. ")


def test_a_ruling_never_edits_packaged_rubrics_that_are_installed_inside_the_workspace(
    workspace, monkeypatch
):
    installed = workspace / ".venv" / "starter"
    installed.mkdir(parents=True)
    (workspace / "rubrics").rename(installed / "rubrics")
    monkeypatch.setattr("sixfold.workspace.workspace._STARTER", installed)
    before = (installed / "rubrics" / "outcome.yaml").read_text()
    example = Example(text="User: Hello", verdict="fail", why="It is wrong.", content_hash="ab")
    with pytest.raises(sixfold.InputError, match="packaged rubrics"):
        add_example(Workspace(workspace), "outcome", example)
    assert (installed / "rubrics" / "outcome.yaml").read_text() == before
