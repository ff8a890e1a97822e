"""A finding's `why` is shown beside it, as text, and goes wherever quotes are left out."""

from playwright.sync_api import expect

import sixfold
from tests.support.transcripts import conversation, reply

WHY = "It said <b>shipped</b>, and should have checked."


def test_why_is_shown_searched_and_withheld(desk, page, cli):
    desk.replies = {1: {"outcome": reply("fail", ("wrong", 5, "It has shipped.", WHY))}}
    sixfold.grade([conversation(number) for number in range(2)])
    page.goto(desk.url())
    page.fill("#filter-search", "should have checked")
    expect(page.locator("#grid a")).to_have_text(["item-1"])
    page.locator("#grid a").click()
    expect(page.locator(".finding")).to_contain_text(WHY)
    assert "should have checked" in cli("report", "--format", "jsonl").out
    assert "should have checked" not in cli("report", "--format", "jsonl", "--no-transcripts").out
