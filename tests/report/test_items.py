"""The grid and the transcript view, in Chromium."""

import json
import random
import re
import zlib
from base64 import b64decode
from pathlib import Path

import msgspec
from playwright.sync_api import expect

import sixfold
from sixfold.reporting.html import payload
from sixfold.reporting.html.transcript import transcript_data
from tests.support.transcripts import conversation, reply

HOSTILE = "</script><img src=x onerror=alert(1)>\"'{{7*7}}<!--\x1b[31m=1+1`<b>`"


def marks(page):
    return page.locator("mark").evaluate_all("all => all.map(mark => mark.textContent)")


def test_a_category_leads_to_its_items_and_their_evidence(desk, page):
    desk.replies = {
        1: {"outcome": reply("fail", ("wrong", 5, "IT HAS\n  shipped"), explanation="It had not.")},
        2: {"tone": reply("fail", ("lapse", 5, "shipped"))},
        3: {"tone": reply("unsure")},
    }
    sixfold.grade([conversation(number) for number in range(4)])
    page.goto(desk.url())
    expect(page.locator("#grid a")).to_have_count(4)

    page.locator(".category", has_text="wrong").click()
    expect(page.locator("#grid a")).to_have_text(["item-1"])
    page.locator("#grid a").click()
    expect(page.locator('[data-step="5"] mark')).to_have_text("It has shipped")
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.locator(".verdicts")).to_contain_text("It had not.")
    expect(page.locator(".verdicts summary").first).to_contain_text(
        "mistral-judge · judge unproven"
    )

    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.get_by_text("1 undecided").last.click()
    expect(page.locator("#grid a")).to_have_text(["item-3"])
    page.get_by_text("Clear filters").click()
    page.fill("#filter-search", "HAD not")
    expect(page.locator("#grid a")).to_have_text(["item-1"])


def test_the_keyboard_reaches_every_item_and_the_address_names_it(desk, page):
    sixfold.grade([conversation(number) for number in range(22)], dimensions=["tone"])
    page.goto(desk.url())
    expect(page.locator("#found")).to_have_text("1 to 20 of 22 items")
    page.keyboard.press("/")
    page.keyboard.press("Enter")
    for key in "j" * 20:
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(page.locator("#item-name")).to_contain_text("item-20")
    page.keyboard.press("k")
    expect(page.locator("#item-name")).to_contain_text("item-19")
    link = page.url
    page.keyboard.press("Escape")
    expect(page.locator("#grid a:focus")).to_have_text("item-19")

    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".transcript")).to_contain_text("Where is order 19?")


def test_quotes_are_marked_as_leniently_as_they_were_checked(desk, page):
    arguments = json.dumps({"note": 'say "hi"\nnow', "to": 12345678901234567890123, "x": "y" * 80})
    filler = "filler " * 5_000
    long = f"{filler}It\u2019s late, very late, <step and lost.\n{filler}"
    record = conversation(0, result=long)
    record["messages"][2]["tool_calls"][0]["function"]["arguments"] = arguments
    findings = [
        ("wrong", 3, r'say \"hi\"\nnow","to":123456789012345678901'),
        ("lapse", 2, "it's LATE ... &lt;step and lost"),
        ("wrong", 5, "never said"),
    ]
    desk.replies = {0: {"outcome": reply("fail", *findings)}}
    sixfold.grade([record])
    page.goto(desk.url() + "#item=item-0")

    expect(page.locator('[data-step="5"]')).to_contain_text("quote not in the transcript")
    *in_call, first, second = marks(page)
    assert "".join(in_call) == 'say "hi"\nnow",\n  "to": 123456789012345678901'
    assert (first, second) == ("It\u2019s late", "<step and lost")
    page.get_by_role("button", name="Step 4").click()
    expect(page.locator('[data-step="4"] mark').first).to_be_in_viewport()


def test_an_outvoted_finding_is_shown_as_its_judges_own(desk, page):
    desk.assign("mistral-judge", "llama-judge", "qwen-judge")
    desk.replies = {0: {"qwen-judge": reply("fail", ("wrong", 5, "shipped"))}}
    sixfold.grade([conversation(0)], dimensions=["tone"])
    page.goto(desk.url() + "#item=item-0")
    expect(page.locator("#item-name .badge")).to_have_text("pass")
    expect(page.locator(".transcript .badge")).to_have_text("tone: wrong (by qwen-judge)")


def test_hostile_text_stays_text_everywhere(desk, page):
    facts = {"reference": HOSTILE, "context": [HOSTILE], "policy": HOSTILE, "tags": {"t": HOSTILE}}
    records = [
        conversation(0, answer=HOSTILE, result=json.dumps({HOSTILE: HOSTILE}), **facts)
        | {"id": f"{HOSTILE}&#%{side}", "task": HOSTILE, "author": f"{HOSTILE}{side}"}
        for side in "ab"
    ]
    desk.replies = {0: {"outcome": reply("fail", (HOSTILE, 5, HOSTILE), explanation=HOSTILE)}}
    sixfold.grade(records)
    html = sixfold.report(output="-").text
    assert "\x1b" not in html
    assert "<img" not in html

    page.goto(desk.url())
    page.locator(".mode blockquote a").click()
    expect(page.locator("#item-name")).to_contain_text(f"{HOSTILE}&#%a")
    assert marks(page) == [HOSTILE]
    assert page.locator("img, .text b, script:not([type])").count() == 1
    assert "<img src=x" in page.text_content("#comparison")


def test_the_policy_stops_a_script_that_got_into_the_page(desk, page):
    sixfold.grade([conversation(0)])
    path = Path(sixfold.report().path)
    path.write_bytes(path.read_bytes().replace(b"<main>", b"<script>ran = true</script><main>"))
    page.goto(path.as_uri())
    expect(page.locator("#grid a")).to_have_count(1)
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.problems.pop()


def test_no_transcripts_leaves_no_text_even_in_the_packed_data(desk, page):
    def everything(html):
        parts = re.findall(r'id="data-[^"]+">([^<]+)<', html)
        return html + "".join(zlib.decompress(b64decode(part)).decode() for part in parts)

    desk.replies = {0: {"tone": reply("fail", ("wrong", 5, "Zanzibar"), explanation="Quetzal")}}
    sixfold.grade([conversation(0, answer="Zanzibar"), conversation(1)])
    secrets = ("Zanzibar", "Quetzal", "Where is order", "card number")
    whole, bare = (everything(sixfold.report(output="-", transcripts=t).text) for t in (1, 0))
    assert [(word in whole, word in bare) for word in secrets] == [(True, False)] * 4

    page.goto(desk.url(transcripts=False) + "#item=item-0")
    expect(page.locator(".reading")).to_have_text("Transcripts were left out of this report.")
    expect(page.locator(".finding")).to_contain_text("wrong")


def test_the_view_is_told_nothing_that_would_sway_a_rater(desk):
    facts = {"author": "SWAYS", "model": "SWAYS", "tags": {"a": "SWAYS"}, "reward": "SWAYS"}
    record = conversation(0, usage={"input_tokens": 1234}, **facts) | {"id": "SWAYS"}
    (transcript,) = sixfold.grade([record]).transcripts()
    data = msgspec.json.encode(transcript_data(transcript)).decode()
    assert "1,234 input tokens" in data
    assert "SWAYS" not in data


def test_a_run_too_large_to_mail_keeps_failures_and_says_what_it_left(desk, page, monkeypatch):
    monkeypatch.setattr(payload, "MOST_BYTES", 12_000)
    monkeypatch.setattr(payload, "_PART_BYTES", 2_000)
    sizes = [3_000] * 4 + [20_000, 3_000]
    desk.replies = {number: {"tone": reply("fail", ("wrong", 5, ""))} for number in (4, 5)}
    noise = random.Random(0).randbytes
    sixfold.grade([conversation(n, result=noise(size).hex()) for n, size in enumerate(sizes)])
    page.goto(desk.url())

    expect(page.locator("#failures > .notice")).to_contain_text("1 fail, 3 pass.")
    page.get_by_text("4 transcripts did not go in").click()
    expect(page.locator("#grid a")).to_have_text([f"item-{n}" for n in (1, 2, 3, 4)])
    page.locator("#grid a").last.click()
    expect(page.locator(".reading")).to_contain_text("This transcript was left out")
