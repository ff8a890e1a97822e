"""The comparison's page, as a buyer first sees it."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from sixfold.reporting.html.page import render_comparison
from tests.support.contest import (
    OUTSIDER,
    OWN_JUDGES,
    VENDORS,
    compare_items,
    item,
    judge,
    opposites,
)


def show(page, comparison, width=1280):
    page.set_viewport_size({"width": width, "height": 740})
    Path("page.html").write_text(render_comparison(comparison))
    page.goto(Path("page.html").resolve().as_uri())


@pytest.mark.parametrize("width", [1280, 360])
def test_opposite_strengths_are_named_in_the_first_screen(page, width):
    show(page, compare_items(*opposites(("Acme", "Bolt<i>"), OWN_JUDGES)), width)
    for text in ("Acme wins on rules; Bolt<i> wins on format.", "each side runs on one family"):
        expect(page.get_by_text(text)).to_be_in_viewport(ratio=1)
    chart = page.locator("#by-dimension figure").first
    expect(chart.locator("figcaption")).to_have_text("rules Acme wins")
    expect(chart.locator(".rate")).to_have_text(["100.0% pass", "50.0% pass"])
    expect(page.get_by_text("By google judges alone")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_rate_with_undecided_attempts_is_marked(page):
    costs = ["pass"] * 8 + ["fail"] + ["undecided"] * 5
    items = [
        item(VENDORS[0], task, {"cost": {OUTSIDER: status}, "outcome": {OUTSIDER: "pass"}})
        for task, status in enumerate(costs)
    ]
    show(page, compare_items(items, [judge(OUTSIDER, "cost"), judge(OUTSIDER)]))
    expect(page.locator("#by-dimension .side").first).to_contain_text(
        "≥57.1% pass 8 passed, 1 failed, 5 undecided"
    )
