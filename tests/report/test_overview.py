"""What a report leads with: the modes, a proof, the rules and the trend. Markdown says the same."""

import json
from pathlib import Path

from playwright.sync_api import expect

import sixfold
from sixfold.reporting.numbers import percent, percent_interval
from tests.support.provider import Provider
from tests.support.sorter import Sorter
from tests.support.transcripts import conversation, reply, write_model


def mistake(phrase):
    """One mistake that breaks both dimensions."""
    return {
        "outcome": reply("fail", ("wrong", 5, "It has shipped.", f"It {phrase}.")),
        "tone": reply("fail", ("lapse", 5, "shipped", f"It {phrase}, and said so.")),
    }


def markdown(**options):
    return sixfold.report(format="md", output="-", **options).text


def fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("main details").evaluate_all("all => all.forEach(one => one.open = true)")
    return page.evaluate("document.documentElement.scrollWidth") == 320


def test_it_leads_with_incidents_and_then_with_modes(desk, page):
    phrases = ["skipped the lookup"] * 5 + ["guessed the fee"] * 4
    desk.replies = {number: mistake(phrase) for number, phrase in enumerate(phrases)}
    desk.replies[9] = {"tone": reply("unsure")}
    sixfold.grade([conversation(number) for number in range(12)])
    page.goto(desk.url())
    expect(page.locator(".mode h3")).to_have_text(["tone/lapse"])
    expect(page.locator(".mode")).to_contain_text("Another way.")
    expect(page.locator(".mode")).to_contain_text("9 of 12 items")
    expect(page.locator("#dimensions tbody th").last).to_have_text("tone 9 of 12 fail 1 undecided")

    with Provider(script=Sorter()) as provider:
        write_model(desk.root, "namer", provider)
        sixfold.failures(discover=True, model="namer")
    page.goto(desk.url())
    expect(page.locator(".mode h3")).to_have_text(["skipped_the_lookup", "guessed_the_fee"])
    expect(page.locator(".mode").first).to_be_in_viewport()
    expect(page.locator("#modes .notice")).to_contain_text("not to be relied on")
    page.get_by_role("link", name="guessed_the_fee").click()
    expect(page.locator("#grid a")).to_have_text([f"item-{n}" for n in range(5, 9)])
    page.locator("#grid a").first.click()
    expect(page.locator(".incident h3")).to_have_text(["First fault guessed_the_fee"])

    text = markdown()
    assert "- **guessed_the_fee**: 4 of 12 items" in text
    assert text.index("not to be relied on") < text.index("Always guessed") < text.index("### Dim")
    for format in ("md", "html"):
        bare = sixfold.report(format=format, output="-", transcripts=False).text
        assert ("guessed_the_fee" in bare, "guessed the fee" in bare) == (True, False)


def test_a_proof_is_the_large_figure(desk, page):
    run = sixfold.grade([conversation(number) for number in range(12)], dimensions=["tone"])
    proof = sixfold.verify(
        run, min_pass_rate=0.6, ask=lambda t: t.request[-2] in "024", rater="ann"
    )
    assert proof.pass_rate.value < 0.5
    page.goto(desk.url())
    expect(page.locator(".figure")).to_have_text(percent(proof.pass_rate.value))
    expect(page.locator(".headline")).to_contain_text("People back this")
    expect(page.locator(".headline")).to_contain_text("The judges say 100.0%")
    assert f"**Verified pass rate: {percent_interval(proof.pass_rate)}.**" in markdown()


def test_each_rule_is_counted_where_it_came_into_play(desk, page):
    rubric = desk.root / "rubrics" / "tone.yaml"
    rubric.write_text(rubric.read_text() + "sees: [rules]\n")
    long = "never_" * 12 + "guess"
    rules = [{"id": name, "text": f"Mind Zanzibar {name}."} for name in (long, "greet", "refund")]
    rules.append({"id": "brief", "text": "Be brief.", "severity": "warn"})
    Path("policy.yaml").write_text(json.dumps(rules))
    desk.replies = {
        0: {"tone": reply("fail", (long, 5, "shipped")) | {"kept": ["greet"]}},
        1: {"tone": reply("pass", ("brief", 5, "shipped")) | {"kept": [long, "greet"]}},
        2: {"tone": reply("pass") | {"kept": [long]}},
        3: {"tone": reply("pass") | {"kept": []}},
    }
    sixfold.grade([conversation(n) for n in range(4)], dimensions=["tone"], policy="policy.yaml")
    page.goto(desk.url())
    expect(page.locator("#rules tbody").first).to_contain_text("1 of 3 33.3%")
    expect(page.locator("#rules tbody").first).to_contain_text("6.1% to 79.2%")
    expect(page.locator(".never_broken tbody")).to_contain_text("greet 0 of 2")
    expect(page.locator(".never_in_play")).to_contain_text("Never in play, so untested")
    expect(page.locator(".never_in_play li").last).to_have_text("refund Mind Zanzibar refund.")
    page.get_by_role("link", name="brief only warns").click()
    expect(page.locator("#grid a")).to_have_text(["item-1"])
    assert fits_a_phone(page)

    assert f"| {long} | 1 | 3 | 33.3% (6.1% to 79.2%) |" in markdown()
    assert "Never in play, so untested: wrong, lapse, refund." in markdown()
    assert "Zanzibar" not in sixfold.report(output="-", transcripts=False).text


def test_the_trend_is_broken_where_a_judge_changed(desk, page):
    def grade(day, failures):
        numbers = range(4 * day, 4 * day + 4)
        desk.replies = {number: mistake("erred") for number in numbers[:failures]}
        sixfold.grade([conversation(number) for number in numbers], dataset="live")

    grade(0, 1)
    assert "### Trend" not in markdown()
    grade(1, 2)
    rubric = desk.root / "rubrics" / "tone.yaml"
    rubric.write_text(rubric.read_text().replace("One way", "A way"))
    grade(2, 3)
    page.goto(desk.url())
    charts = page.locator(".chart")
    expect(charts.locator("figcaption > b")).to_have_text(
        ["all dimensions", "outcome", "tone", "outcome/wrong", "tone/lapse"]
    )
    drawn = charts.evaluate_all(
        "all => all.map(c => ['.join', '.change'].map(s => c.querySelectorAll(s).length))"
    )
    assert drawn == [[1, 1], [2, 0], [1, 1], [2, 0], [1, 1]]
    heights = (
        charts.nth(1)
        .locator("circle")
        .evaluate_all("all => all.map(c => c.cy.baseVal.valueInSpecifiedUnits)")
    )
    assert heights == [25, 50, 75]
    expect(charts.nth(1)).to_contain_text("25.0% from 50.0% in the run before")
    expect(page.locator("#trend .notice")).to_contain_text("the rubric of tone changed")
    assert fits_a_phone(page)

    assert "| Passes tone | judge changed | 25.0% " in markdown()
    assert "| Passes outcome | 50.0% " in markdown()
