"""The overview, the judges' cards and the comparison."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import sixfold
from sixfold.core.estimate import Check
from sixfold.reporting.numbers import decimal_interval, percent
from sixfold.workspace.workspace import Workspace
from tests.support.contest import VENDORS, attempts, scripted_judge, write_table
from tests.support.transcripts import conversation, reply, write_jsonl

FAIL = reply("fail", ("wrong", 5, "shipped"))


def grade_vendors(desk, tasks=20):
    desk.provider.script = scripted_judge
    passes = zip(VENDORS, (2, tasks, tasks // 2), strict=True)
    records = [record for vendor, count in passes for record in attempts(vendor, count, tasks)]
    return sixfold.grade(records, dimensions=["outcome"])


def test_undecided_items_widen_the_pass_rate_to_a_range(desk, page):
    desk.replies = {number: {"tone": reply("unsure")} for number in range(5)}
    sixfold.grade([conversation(number) for number in range(10)])
    page.goto(desk.url())
    expect(page.locator(".figure")).to_have_text("50.0% to 100.0%")
    expect(page.locator(".headline")).to_contain_text("95% interval 23.7% to 100.0%")
    expect(page.locator(".headline")).to_contain_text("certified on 0 of 2 dimensions")
    expect(page.locator(".doubt")).to_contain_text("Every dimension: the judge has too little")
    expect(page.locator("#comparison")).to_have_count(0)


def test_a_card_shows_the_record_only_for_the_judge_that_earned_it(desk, page):
    # Of 20 failures it misses 2, and of 30 passes it fails 1.
    desk.replies = {number: {"tone": FAIL} for number in range(2, 21)}
    items = write_jsonl(Path("items.jsonl"), [conversation(number) for number in range(50)])
    rows = ({"item": f"item-{n}", "rater": "key", "label": int(n >= 20)} for n in range(50))
    labels = write_table(Path("labels.csv"), rows)
    options = {"labels": labels, "source": "program", "dev_share": 0, "bias": False}
    measured = sixfold.calibrate(items, dimensions=["tone"], **options).dimensions["tone"]
    (judge,) = sixfold.grade(items, dimensions=["tone"]).judges
    stricter = Check(-0.197, -0.269, -0.141, result="pass", limit=0.1)
    Workspace(desk.root).records.save_bias(judge, {"verbosity": stricter})
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(desk.url())

    assert page.evaluate("document.documentElement.scrollWidth") == 320
    verbosity = page.locator(".judge tbody", has_text="-0.197")
    for words in ("padded with filler", "one-sided", "the judge was stricter"):
        expect(verbosity).to_contain_text(words)
    for words in ("Data setitems.jsonl", "beyond luck", "agree with each other", "Drift is when"):
        expect(page.locator(".judge")).to_contain_text(words)
    expect(page.locator(".confusion td")).to_have_text(["18", "2", "0", "1", "29", "0"])
    caught = page.locator(".judge tr", has_text="Failures caught")
    expect(caught).to_contain_text(decimal_interval(measured.fail_recall))
    expect(page.locator(".judge")).to_contain_text("a program: 50 items")
    expect(page.locator(".headline h3")).to_contain_text("Corrected")
    expect(page.locator(".figure")).to_have_text("60.0%")
    expect(page.locator(".headline")).to_contain_text("As judged: 62.0%")

    rubric = desk.root / "rubrics" / "tone.yaml"
    rubric.write_text(rubric.read_text().replace("One way", "A way"))
    sixfold.grade(items, dimensions=["tone"])
    page.goto(desk.url())
    expect(page.locator(".judge > header .badge")).to_have_text("stale")
    expect(page.locator(".confusion")).to_have_count(0)
    expect(page.locator(".history")).to_contain_text("Another version of this judge.")
    expect(page.locator(".figure")).to_have_text("62.0%")


def test_authors_are_ranked_as_compare_ranks_them_and_fit_a_phone(desk, page):
    grade_vendors(desk)
    page.set_viewport_size({"width": 320, "height": 740})
    page.goto(desk.url())
    authors = sixfold.compare("latest").authors
    rows = page.locator(".answer tbody")
    expect(rows.locator("th")).to_have_text(list(authors))
    expect(rows.locator(".number b")).to_have_text(
        [percent(a.rate.value) for a in authors.values()]
    )
    expect(page.locator(".verdict")).to_contain_text("claude-sonnet-4 beats every other.")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_it_will_not_rank_under_a_judge_of_an_authors_family(desk, page):
    desk.assign("gpt-judge")
    grade_vendors(desk, tasks=4)
    page.goto(desk.url())
    expect(page.locator(".answer .notice").first).to_contain_text("No ranking.")
    expect(page.locator(".answer thead")).not_to_contain_text("Rank")
    expect(page.locator(".answer tbody th")).to_have_text(sorted(VENDORS))


def test_a_stored_comparison_is_shown_unless_it_would_disclose_another_run(desk):
    def arms(*names):
        return [
            conversation(0, answer=name, tags={"arm": name}) | {"id": name, "task": "t"}
            for name in names
        ]

    own, other = sixfold.grade(arms("short", "long")), sixfold.grade(arms("rival"))
    sixfold.compare(own, by="arm")
    assert "rival" in sixfold.compare(own, other, by="arm").authors
    html = sixfold.report(own, output="-").text
    assert "<th>Arm</th>" in html
    assert "rival" not in html


def test_compare_writes_the_comparison_that_it_prints(cli, page):
    rows = (
        {"item": f"{author}{task}", "task": task, "author": author, "rater": "ann"}
        | {"label": int(task < passes), "source": "human"}
        for author, passes in (("<i>old</i>", 8), ("new", 27))
        for task in range(30)
    )
    done = cli("compare", write_table(Path("votes.csv"), rows), "--output", "for/buyer.html")
    assert done.code == 0
    page.goto(Path("for/buyer.html").resolve().as_uri())
    expect(page.locator(".verdict")).to_have_text(done.out.splitlines()[0])
    difference = page.locator("tr", has_text="minus").locator(".number").inner_text()
    assert difference.startswith("+63.3")
    assert difference in done.out
    expect(page.locator("main")).to_contain_text("The labels of people are taken as true.")


@pytest.mark.parametrize("flags", [["votes.csv"], ["page.html", "--dry-run"]])
def test_compare_refuses_an_output_that_it_would_not_honour(cli, flags):
    table = write_table(Path("votes.csv"), [{"item": 1, "author": "a", "rater": "r", "label": 1}])
    before = table.read_bytes()
    done = cli("compare", table, "--output", *flags)
    assert (done.code, table.read_bytes()) == (2, before)
    assert "--output" in done.err
