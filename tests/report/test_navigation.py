"""The address, the history, the focus and the printer, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import sixfold
from tests.support.transcripts import conversation


@pytest.fixture
def url(workspace):
    """Of 45 items, every seventh fails. The first is long, and the second calls another tool."""
    records = [conversation(n, max_words=1 if n % 7 == 6 else 9) for n in range(45)]
    records[0]["messages"][1:1] = [{"role": "user", "content": "Hello?"}] * 120
    records[1]["messages"][2]["tool_calls"][0]["function"]["name"] = "issue_coupon"
    sixfold.grade(records, model="checks", dimensions=["format"])
    sixfold.report(output="report.html")
    return (workspace / "report.html").as_uri()


def test_the_address_gives_the_view_that_is_shown(url, page):
    found = page.locator("#found")
    page.goto(url)
    page.select_option("#filter-status", "fail")
    for section in ("Judges", "Items"):
        page.locator("nav").get_by_text(section).click()
    expect(found).to_have_text("6 items")
    link = page.url
    page.get_by_text("Clear filters").click()
    page.click("#page-next")
    page.click("#theme")
    page.reload()
    expect(found).to_have_text("21 to 40 of 45 items")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    page.goto("about:blank")
    page.goto(link)
    expect(found).to_have_text("6 items")
    expect(found).to_be_in_viewport()

    page.goto("about:blank")
    page.goto(url + "#item=item-38")
    page.click("#item-close")
    expect(page.locator("#grid a:focus")).to_have_text("item-38")
    expect(page.locator("#grid a:focus")).to_be_in_viewport()
    expect(page).to_have_url(url + "#page=2")


def test_back_undoes_one_thing_each_time(url, page):
    found = page.locator("#found")
    page.goto(url)
    page.select_option("#filter-status", "fail")
    page.locator("#filter-search").press_sequentially("m-2")
    expect(page.locator("#grid a")).to_have_text(["item-20", "item-27"])
    for item in ("item-20", "item-27"):
        page.get_by_role("link", name=item, exact=True).click()
        page.click("#item-close")
        expect(page.locator("#grid a:focus")).to_have_text(item)
        expect(page).to_have_url(url + "#status=fail&search=m-2")
    page.go_back()
    expect(found).to_have_text("6 items")
    expect(page.locator("#filter-search")).to_have_value("")
    page.go_back()
    expect(found).to_have_text("1 to 20 of 45 items")


def test_search_finds_a_tool_and_says_where_it_looked(url, page):
    page.goto(url + "#search=issue_coupon")
    expect(page.locator("#grid a")).to_have_text(["item-1"])
    expect(page.locator("#search-scope")).to_be_hidden()
    page.fill("#filter-search", "zebra")
    expect(page.get_by_text("It does not look through whole transcripts")).to_be_visible()


def test_the_focus_shows_and_stays_on_next(url, page):
    page.goto(url + "#status=fail&item=item-27")
    expect(page.locator(".reading")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".reading")).to_have_css("outline-style", "solid")
    page.focus("#item-next")
    for item in ("item-34", "item-41", "item-41"):
        page.keyboard.press("Enter")
        expect(page.locator("#item-name")).to_contain_text(item)
        expect(page.locator("#item-next")).to_be_focused()


def test_an_open_item_prints_alone_and_whole(url, page):
    page.goto(url + "#item=item-0")
    expect(page.locator(".transcript")).to_be_visible()
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) > 4
    page.emulate_media(media="print")
    expect(page.locator("main")).to_be_hidden()
    # What is fixed to the window is repeated on every sheet, and cut to one.
    expect(page.locator("dialog")).not_to_have_css("position", "fixed")
    last, whole = (page.locator(part).last.bounding_box() for part in (".part", "dialog"))
    assert last["y"] + last["height"] <= whole["y"] + whole["height"]
