"""The labelling page in Chromium."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import sixfold
from sixfold.ratings.table import read_ratings
from sixfold.ratings.truth import latest_ratings
from tests.labeling.conftest import Served
from tests.support.transcripts import write_jsonl

POLICY = """\
# Shop policy
## Refunds
- Refund only with **insurance**:
  - within 24 hours
## Bags
7. Two bags are free. <img src=x onerror=alert(1)>
"""


class Rater:
    """Works the page by keyboard. Its clock moves only when the rater is said to read."""

    def __init__(self, page):
        self.page = page
        page.clock.install(time=0)
        page.clock.pause_at(1000)

    def open(self, url, name=""):
        self.page.goto(url)
        expect(self.page.locator("#name")).to_be_focused()
        self.press(f"{name}\n")

    def press(self, keys):
        """Read for a second, and press keys that end in a request."""
        self.page.clock.run_for(999)
        with self.page.expect_response(lambda response: response.request.method == "POST"):
            self.page.keyboard.type(keys)
        expect(self.page.locator("#answer")).not_to_have_attribute("inert", "")

    def answer_truly(self):
        text = self.page.inner_text("#reading")
        faults = "1" * ("+mistakes" in text) + "2" * ("+breaches" in text)
        self.press(f"{faults}\n" if faults else "a")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    @property
    def order(self):
        return int(re.search(r"order (\d+)", self.page.inner_text("#reading"))[1])


@pytest.fixture
def rater(page):
    return Rater(page)


def standing(shop):
    rows = latest_ratings(read_ratings(shop.path))
    return {(int(r.item.partition(".")[2]), r.dimension): (r.label, r.note) for r in rows}


def test_from_a_graded_run_to_a_proven_gate_by_keyboard_with_a_kill_on_the_way(shop, rater, cli):
    shop.grade(60)
    floor, processes = ("--min-pass-rate", "0.3"), []
    assert cli("gate", *floor).code == 3

    def verify():
        command = [sys.executable, "-m", "sixfold", "verify", *floor]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        line = next(line for line in processes[-1].stdout if line.startswith("Open "))
        rater.open(line.split()[1], "Ann")

    try:
        verify()
        for _ in range(4):
            rater.answer_truly()
        before, waiting = shop.path.read_bytes(), rater.order
        processes[0].kill()
        processes[0].wait()
        rater.page.clock.run_for(999)
        rater.page.keyboard.press("a")
        rater.sees("#notice", "Not saved")
        assert all("ERR_CONNECTION" in problem for problem in rater.page.problems)
        rater.page.problems.clear()

        verify()
        assert (rater.page.inner_text("#progress"), rater.order) == ("4 read", waiting)
        assert shop.path.read_bytes() == before
        while rater.page.is_visible("#work"):
            rater.answer_truly()
        rater.press("z")  # The last answer may have been a slip.
        rater.press("\n" if "+" in rater.page.inner_text("#reading") else "a")
        rater.sees("#finished", "Proven: the pass rate is at least 30%")
        rater.sees("#finished", "Next: sixfold gate")
        rater.press("\n")
        assert (processes[1].wait(60), "Proven" in processes[1].stdout.read()) == (0, True)
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    gate = cli("gate", *floor)
    assert (gate.code, "people" in gate.out.lower()) == (0, True)
    for (order, dimension), (label, _) in standing(shop).items():
        assert (label == "fail") == (order % {"outcome": 5, "rules": 7}[dimension] == 0)


def test_a_sample_takes_one_answer_an_item_and_can_be_undone_when_finished(shop, rater, cli):
    shop.grade(60, more=" <img src=x onerror=alert(1)>")
    server = shop.serve(count=4, overlap=0)
    rater.page.goto(server.url)
    rater.sees("#welcome", "Is it free of breaches?")
    rater.open(server.url, "Ann")
    rater.sees("#reading", "<img src=x")
    for _ in range(4):
        last = rater.order
        rater.answer_truly()
    rater.sees("#finished", "Next: sixfold status")
    for figures in cli("calibrate", "--no-bias", "--json").json["dimensions"].values():
        assert (figures["n"], figures["agreement"]["value"]) == (4, 1)

    server.stop()
    assert "--rater NAME" in cli("label").out
    rater.open(shop.serve(rater="ann").url)
    rater.press("z")
    assert (rater.order, len(standing(shop))) == (last, 6)


def test_a_note_stays_with_its_question_and_transcript_through_undo(shop, rater):
    shop.grade(60)
    rater.open(shop.serve(count=4).url, "Ann")
    first = rater.order
    rater.press("2n=Rude, twice\n\n")
    second = rater.order
    rater.press("a")
    third = rater.order
    rater.press("1nBegun\nz")
    rater.press("z")
    assert (rater.order, rater.page.input_value("#note")) == (first, "=Rude, twice")
    rater.press("\n")
    rater.press("a")
    rater.press("2u\n")
    assert standing(shop) == {
        (first, "outcome"): ("pass", None),
        (first, "rules"): ("fail", "'=Rude, twice"),
        (second, "outcome"): ("pass", None),
        (second, "rules"): ("pass", None),
        (third, "outcome"): ("fail", "Begun"),
        (third, "rules"): ("unclear", None),
    }


def test_nothing_unseen_is_labelled_by_double_clicks_a_stall_or_stray_typing(shop, rater, page):
    shop.grade(60)
    rater.open(shop.serve(count=9).url, "Ann")
    page.clock.run_for(999)
    page.dblclick("#save", delay=50, force=True)
    rater.sees("#progress", "1 done")

    held = []
    page.route("**/answer?*", lambda route: held.append(route))
    for _ in range(4):
        page.clock.run_for(600)
        page.click("#save", force=True)
        page.keyboard.type("1a")
    rater.sees("#notice", "Waiting for the server")
    (route,) = held
    route.continue_()
    rater.sees("#progress", "2 done")
    for _ in range(4):  # Still hammering.
        page.clock.run_for(300)
        page.click("#save", force=True)
    page.clock.run_for(999)
    page.keyboard.type(" \n")
    page.clock.run_for(999)
    page.keyboard.type("that was bad")
    page.wait_for_timeout(50)
    assert (len(held), [row["label"] for row in shop.rows()]) == (1, ["pass"] * 4)


@pytest.mark.parametrize("options", [{}, {"command": sixfold.verify, "min_pass_rate": 0.5}])
def test_a_stale_tab_replaces_no_answer_and_says_so(shop, rater, options):
    shop.grade(40)
    server = shop.serve(**options)
    rater.open(server.url, "Ann")
    order = rater.order
    server.label("ann", lambda *_: "fail", most=1)
    rater.press("a")
    rater.sees("#notice", "Not saved. That transcript was already answered")
    assert rater.order != order
    assert [row["label"] for row in shop.rows()] == ["fail", "fail"]


def test_names_are_taken_in_any_script_and_the_commands_wins_over_the_tabs(shop, rater, page):
    shop.grade(20)
    server = shop.serve()
    rater.open(server.url, "=cmd")
    rater.sees("#notice", "starts with a letter")
    page.problems.clear()
    for name in ("Ruiz, Dana", "प्रिया"):
        page.reload() if name[0] == "R" else page.click("#who")
        expect(page.locator("#name")).to_be_focused()
        rater.press(f"{name}\n")
        rater.press("a")
    page.reload()
    expect(page.locator("#work")).to_be_visible()
    rater.sees("#who", "प्रिया")

    server.stop()
    rater.open(shop.serve(rater='Bo "B" <b>', port=int(server.url.split(":")[2].split("/")[0])).url)
    rater.press("a")
    assert [row["rater"] for row in shop.rows()[::2]] == ["ruiz, dana", "प्रिया", 'bo "b" <b>']


def test_a_ruling_becomes_an_example_and_is_undone_after_a_restart(shop, rater, page, cli):
    shop.grade(60)
    server = shop.serve(count=4, overlap=1, dimensions="outcome")
    server.label("bob", lambda *_: "unclear", most=1, note="Who knows")
    server.label("ann", lambda *_: "pass")
    assert cli("calibrate", "--no-bias", "--json").json["dimensions"]["outcome"]["n"] == 4

    rater.open(shop.serve(purpose="rulings", rater="owner").url)
    rater.sees("#guideline", "Who knows")
    page.clock.run_for(999)
    page.keyboard.type("ea fault\n")
    assert ("a fault" in page.input_value("#example"), len(shop.rows())) == (True, 5)
    page.keyboard.press("Escape")
    rater.press("1\n")
    rater.sees("#notice", "a note that says why")
    page.problems.clear()
    rater.press("nToo curt: no date.\n\n")
    rater.sees("#notice", "stale")
    expect(page.locator("#finished")).to_be_visible()

    ruling, rubric = shop.rows()[-1], (shop.root / "rubrics" / "outcome.yaml").read_text()
    assert (ruling["round"], ruling["label"]) == ("ruling", "fail")
    for kept in ("# Ours.", "a fault", "Too curt", ruling["task"], ruling["content_hash"]):
        assert kept in rubric
    assert cli("status", "--json").json["dimensions"]["outcome"]["standing"] == "stale"
    assert cli("calibrate", "--no-bias", "--json").json["dimensions"]["outcome"]["n"] == 3
    assert cli("label", "--rulings", "--json").json["target"] == 0

    rater.open(shop.serve(purpose="rulings", rater="owner").url)
    rater.press("z")
    rater.sees("#guideline", "Who knows")
    assert cli("label", "--rulings", "--dry-run", "--json").json["target"] == 1


def test_a_review_never_certifies_and_undoing_it_leaves_the_blind_label(shop, rater, page, cli):
    shop.grade(60)
    shop.label_by_workbook(count=60, dimensions="outcome")
    blind = standing(shop)
    rater.open(shop.serve(purpose="review", count=2, dimensions="outcome", rater="ann").url)
    marks = 0
    for _ in range(2):
        rater.sees(".said", "mock, unproven")
        marks += page.locator("mark").count() * page.locator(".said button").count()
        rater.press("a")
    assert marks
    assert standing(shop) != blind
    result = cli("calibrate", "--no-bias", "--dev-share", 0, "--json").json
    assert result["dimensions"]["outcome"]["n"] == 58
    rater.press("z")
    rater.press("z")
    assert standing(shop) == blind


def long_conversation(number, policy=POLICY):
    booking = {f"field_{n}": [n, "x" * 20] for n in range(40)} | {"insurance": "no"}
    messages = [{"role": "system", "content": policy}]
    for turn, result in enumerate([json.dumps(booking), "A line.\n" * 200] * 3):
        call = {"id": str(turn), "function": {"name": "look_up", "arguments": "{}"}}
        messages += [
            {"role": "user", "content": f"Where is order {number}?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(turn), "content": result},
        ]
    return {"id": f"c.{number}", "messages": [*messages, {"role": "assistant", "content": "Sent."}]}


def test_the_policy_stays_beside_a_long_conversation_and_its_rules_can_be_named(
    workspace, rater, request
):
    page, rules = rater.page, "- {id: dates, text: Give a date.}\n- {id: kind, text: Be kind.}\n"
    (workspace / "policy.yaml").write_text(f"rules:\n{rules}")
    records = [long_conversation(n, POLICY + "Today is Friday." * (n == 0)) for n in range(4)]
    sixfold.grade(
        write_jsonl(workspace / "run.jsonl", records), model="checks", policy="policy.yaml"
    )
    server = Served(sixfold.label, {"dimensions": ["outcome", "rules"]})
    request.addfinalizer(server.stop)
    rater.open(server.url, "Ann")

    assert page.locator("#told h4").all_inner_texts() == ["Shop policy", "Refunds", "Bags"]
    rater.sees("#told", "7. Two bags are free. <img")
    assert "Shop policy" not in page.inner_text("#reading")
    page.keyboard.type("/24 HOURS\n")
    found = page.inner_text("#told")
    assert ("Refunds" in found, "with insurance" in found, "Bags" in found) == (True, True, False)

    # The last field of a result is in view, and folding keeps the place.
    field = page.locator('[data-step="4"]').get_by_text('"insurance"')
    assert not page.locator('[data-step="4"] .long').count() and field.is_visible()
    page.keyboard.type("jjj")
    place = page.locator('[data-step="8"]')
    top = place.bounding_box()["y"]
    for _ in range(2):
        page.keyboard.press("o")
        assert place.bounding_box()["y"] == pytest.approx(top, abs=2) and top < 100
    expect(page.locator("#told")).to_be_in_viewport()
    fold = page.locator('[data-step="13"] summary')
    fold.click()
    fold.click()
    page.clock.run_for(50)
    expect(fold).to_be_in_viewport()

    page.keyboard.press("Escape")
    previous = rater.order
    rater.press("/kind\n \n")
    named = [
        (r.dimension, r.label, r.tags) for r in read_ratings(workspace / "datasets/labels.csv")
    ]
    assert named == [("outcome", "pass", None), ("rules", "fail", {"categories": "kind"})]
    assert not page.locator("#told :checked").count()
    for _ in range(3):
        rater.sees("#sameness", "Not the same" if 0 in (rater.order, previous) else "Same as")
        assert page.locator("#told .changed").count() == (rater.order == 0)
        previous = rater.order
        rater.press("a")
    rater.press("z")

    page.keyboard.type("2")
    rater.sees("#guideline", "One violation fails")
    assert "File a violation" not in page.inner_text("#guideline")
    page.keyboard.type("1")
    rater.sees("#guideline", "does not show: unclear")
    for width, height in ((768, 1024), (375, 700)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator("#reading").bounding_box()["width"] == width
        assert page.evaluate("document.documentElement.scrollWidth") == width
        for part in ("#told", "#save", "#undo"):
            expect(page.locator(part)).to_be_in_viewport()
