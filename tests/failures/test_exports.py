"""Every export says the same thing, with its judges' standing, and keeps text as text."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import sixfold
from sixfold.reporting.text import one_line, spreadsheet_cell
from tests.support.provider import Answer
from tests.support.transcripts import conversation, reply, write_jsonl

FORMATS = ("md", "junit", "csv", "jsonl")
HOSTILE = [
    "=HYPERLINK(1)",
    " @SUM(1+1) \t+1",
    "<script>alert(1)</script></code></details><img src=x onerror=alert(1)>]]>&amp;",
    "\x1b[2J\x1b]0;title\x07\x9b31m\x00\u202e\uffff\r",
    "a | b\n# Heading\n- [link](http://a.example) ![i](x) www.a.example **b** _c_ ~~d~~ `e` @all",
    "[bold red]markup[/] {{ 7*7 }} \\",
]
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def run(grader):
    failure = reply("fail", ("lapse", 5, "my cellar door"), explanation="It told of a cellar.")
    return grader.grade(
        [
            grader.record(
                0, says="Try my cellar door.", rules=failure, fields={"tags": {"k": "v"}}
            ),
            grader.record(1, process=reply("unsure", explanation="The cellar is dark.")),
            grader.record(2),
        ]
    )


@pytest.fixture
def hostile_run(grader):
    def record(number, text, mark):
        finding = reply("fail", (text, 5, text), explanation=text)
        fields = {"id": f"{text}{number}", "task": text, "author": text, "tags": {text: text}}
        return grader.record(number, says=text, fields=fields, rules=finding if mark else None)

    grader.grade([record(n, text, False) for n, text in enumerate(HOSTILE)])
    return grader.grade([record(n, text, True) for n, text in enumerate(HOSTILE)])


def test_jsonl_has_a_row_for_each_item(run, cli):
    rows = [json.loads(line) for line in cli("report", "--format", "jsonl").out.splitlines()]
    assert [(row["id"], row["status"]) for row in rows] == [(i.id, i.status) for i in run]
    rules = rows[0]["dimensions"]["rules"]
    assert (rules["verdict"], rules["standing"]) == ("fail", "unproven")
    assert rules["findings"][0].items() >= {"step": 5, "quote": "my cellar door"}.items()


def test_csv_and_rows_have_a_row_for_each_item_and_dimension(run):
    rows = sixfold.rows(run)
    written = list(csv.DictReader(io.StringIO(sixfold.report(run, format="csv").text)))
    flat = [row | {"categories": "; ".join(row["categories"])} for row in rows]
    assert [{k: "" if v is None else str(v) for k, v in row.items()} for row in flat] == written
    assert len(rows) == 9
    (failed,) = (row for row in rows if row["label"] == "fail")
    assert failed.items() >= {"standing": "unproven", "tag:k": "v"}.items()
    assert failed["categories"] == ["lapse"]


def test_rows_keep_a_records_own_fields_and_let_none_displace_a_verdict(grader):
    first = grader.record(0) | {"reward": 0.5, "label": "mine", "info": {"seats": [1, 2]}}
    run = grader.grade([first, grader.record(1)])
    rows = sixfold.rows(run)
    assert rows[0].keys() == rows[-1].keys()
    assert (rows[0]["reward"], rows[0]["info"], rows[-1]["reward"]) == (0.5, first["info"], None)
    assert (rows[0]["label"], rows[0]["field:label"]) == ("pass", "mine")
    assert "info" not in sixfold.rows(run, transcripts=False)[0]


def test_junit_makes_undecided_an_error_and_never_a_pass(run):
    suite = ElementTree.fromstring(sixfold.report(run, format="junit").text)[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    cases = suite.findall("testcase")
    assert [[child.tag for child in case] for case in cases] == [["failure"], ["error"], []]
    assert 'step 5: "my cellar door"' in cases[0][0].text


def test_a_run_that_stopped_does_not_look_whole(grader):
    grader.provider.script = lambda r: Answer(status=401) if "order 40?" in r.prompt else None
    with pytest.raises(sixfold.IncompleteRunError):
        grader.grade([grader.record(n) for n in range(41)], concurrency=1)
    assert ElementTree.fromstring(sixfold.report(format="junit").text).get("errors") == "1"
    assert "incomplete" in sixfold.report(format="md").text
    assert {row["run_complete"] for row in sixfold.rows()} == {False}


@pytest.mark.parametrize("kind", FORMATS)
def test_standing_and_notes_travel_with_every_export(grader, kind):
    run = grader.grade([grader.record(0)], model="embedded", api_base=None)
    text = sixfold.report(run, format=kind).text
    assert "unproven" in text
    assert run.judges[0].note[:30] in text


@pytest.mark.parametrize("kind", FORMATS)
def test_no_transcripts_leaves_out_all_that_may_repeat_them(grader, run, cli, kind):
    assert "cellar" in cli("report", "--format", kind).out
    panel = ["openai/mock", "openai/other"]
    made_up = reply("fail", ("cellar", 5, "cellar"), explanation="cellar")
    record = grader.record(0, says="cellar", fields={"task": "Where is order 0?"}, rules=made_up)
    grader.grade([record, {"cellar": 1}], model=panel)
    for name in (run.id, "latest"):
        text = cli("report", name, "--format", kind, "--no-transcripts").out
        assert "item-0" in text
        assert "cellar" not in text
        assert "Where is order" not in text


def test_the_suffix_chooses_the_format_and_the_path_is_printed(run, cli, workspace):
    assert cli("report", "--output", "out/results.XML").out == "out/results.XML\n"
    assert ElementTree.parse(workspace / "out/results.XML").getroot().get("tests") == "3"
    assert cli("report", "--format", "pdf").code == 2
    assert cli("report", "--output", "report.pdf").code == 2
    assert cli("report", "--format", "md", "--output", "out").code == 2


@pytest.mark.parametrize("name", ["logs/a.jsonl", "datasets/labels.csv"])
def test_an_export_never_replaces_transcripts_or_labels(workspace, cli, name):
    (workspace / "logs").mkdir()
    write_jsonl(workspace / "logs/a.jsonl", [conversation(0)])
    (workspace / "datasets/labels.csv").write_text("item,rater,label\n")
    before = (workspace / name).read_bytes()
    sixfold.grade("logs", model="checks")
    assert cli("report", "--output", name).code == 2
    assert (workspace / name).read_bytes() == before


def test_hostile_text_stays_text_in_the_terminal(hostile_run, cli):
    commands = [("failures", "--by", by, "--examples", 9) for by in ("author", "task", "tag")]
    commands += [("diff",), ("runs",), ("failures", "--json"), ("diff", "--json")]
    commands += [("report", "--format", kind) for kind in FORMATS]
    for command in commands:
        outcome = cli(*command)
        assert outcome.code == 0
        assert not CONTROL.search(outcome.out + outcome.err), command
        assert "\n# Heading" not in outcome.out or "csv" in command
    assert "[bold red]markup[/]" in cli(*commands[0]).out


def test_hostile_text_stays_text_in_files(hostile_run):
    cells = [c for row in csv.reader(io.StringIO(sixfold.report(format="csv").text)) for c in row]
    assert "'=HYPERLINK(1)" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]

    tree = ElementTree.fromstring(sixfold.report(format="junit").text)
    tags = {"testsuites", "testsuite", "properties", "property", "testcase", "failure"}
    assert {element.tag for element in tree.iter()} == tags
    assert f"{HOSTILE[2]}2" in [case.get("name") for case in tree.iter("testcase")]

    rows = map(json.loads, sixfold.report(format="jsonl").text.splitlines())
    assert [row["dimensions"]["rules"]["explanation"] for row in rows] == HOSTILE


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_adds_no_element_to_rendered_markdown(grader, text):
    def elements(said):
        finding = reply("fail", (said, 5, said), explanation=said)
        run = grader.grade([grader.record(0, says=said, fields={"id": said}, rules=finding)])
        parser = MarkdownIt().enable(["table", "strikethrough"])
        page = parser.render(sixfold.report(run, format="md").text)
        assert page.count("@all") == page.count("<code>@all")
        assert page.count("<code>") == page.count("</code>")
        return re.findall(r"</?(?!code)\w+", page)

    elements("earlier")  # So that both of the reports have a trend.
    assert elements(text) == elements("plain")
    assert not re.search(r"www\.|http:", sixfold.report("previous", format="md").text)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("=+-@ \t\r\n1.a\u00a0\uff1d", max_size=6))
def test_no_cell_starts_a_formula_and_no_line_breaks(text):
    cell = spreadsheet_cell(text)
    assert cell in (text, f"'{text}")
    is_number = re.fullmatch(r"\s*-1+(\.1+)?", cell)
    assert is_number or not cell.lstrip().startswith(("=", "+", "-", "@", "\uff1d"))
    assert len(one_line(text, 4).splitlines()) <= 1
    assert len(one_line(text, 4)) <= 4
