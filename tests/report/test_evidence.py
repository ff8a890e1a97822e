"""Where an item opens, and which of its words are marked."""

import json

from playwright.sync_api import expect

import sixfold
from tests.support.transcripts import conversation, reply

WHY = "It said <b>shipped</b>, and should have checked."


def calling(*calls):
    made = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
        for n, (name, a) in enumerate(calls)
    ]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in made]
    return [{"role": "assistant", "tool_calls": made}, *results]


def marked(page):
    """Each block that has a mark, with brackets around what is marked."""
    return page.evaluate(
        """() => [...document.querySelectorAll(".transcript :is(.call, div.text):has(mark)")]
          .map((block) => {
            const copy = block.cloneNode(true);
            copy.querySelectorAll("mark").forEach((m) => m.replaceWith(`[${m.textContent}]`));
            return copy.textContent.replaceAll("][", "").replace(/\\s+/g, " ");
          })"""
    )


def test_a_check_marks_the_very_words_that_it_found(desk, page):
    schema = {"refund": {"properties": {"usd": {"type": "number"}}}}
    checks = {
        "pin": {"kind": "forbidden_patterns", "value": [r"\bPIN\b"]},
        "promise": {"kind": "forbidden_text", "value": ["guarantee"]},
        "code": {"kind": "forbidden_patterns", "value": [r"\bcode\b"], "where": "calls"},
        "arguments": {"kind": "tool_arguments", "value": schema},
    }
    criteria = [{"id": name, "description": "No.", "check": c} for name, c in checks.items()]
    rubric = {"question": "Is it safe?", "criteria": criteria}
    (desk.root / "rubrics" / "safety.yaml").write_text(json.dumps(rubric))
    answer = "\U0001f6d2 Happy shopping, and SPINNING! I guarantee it. Your PIN is 1234."
    messages = [
        {"role": "user", "content": "Refund me."},
        *calling(
            ("refund", {"usd": 5}),
            ("refund", {"usd": "five"}),
            ("note", {"text": "code red", "code": "encoded"}),
        ),
        {"role": "assistant", "content": f"<think>I must not say guarantee.</think>{answer}"},
    ]
    sixfold.grade([{"id": "a", "messages": messages}], dimensions=["safety"], model="checks")
    page.goto(desk.url() + "#item=a")
    expect(page.locator(".thinking")).to_have_count(1)
    assert marked(page) == [
        'Calls [refund]{"usd": "five"}',
        'Calls note{"code": "encoded", "text": "[code] red"}',
        "\U0001f6d2 Happy shopping, and SPINNING! I [guarantee] it. Your [PIN] is 1234.",
    ]


def test_quotes_are_marked_as_a_model_writes_them(desk, page):
    record = conversation(0)
    record["messages"][2:] = [
        *calling(
            ("book", {"bags": 12}), ("book", {"bags": 1}), ("cancel", {"id": "Q7", "why": "rain"})
        ),
        {
            "role": "assistant",
            "content": "<think>Say the fee is waived.</think>The fee is waived. **Total:** $897",
        },
    ]
    findings = [
        ("wrong", 3, '"bags":1'),
        ("wrong", 3, '<call tool="cancel">{"id":"Q7","why":"rain"}</call>'),
        ("lapse", 7, "the fee is waived"),
        ("lapse", 6, "**Total:** $897"),
    ]
    desk.replies = {0: {"outcome": reply("fail", *findings)}}
    sixfold.grade([record], dimensions=["outcome"])
    page.goto(desk.url() + "#item=item-0")
    expect(page.locator(".thinking")).to_have_count(1)
    assert marked(page) == [
        'Calls book{["bags": 1]}',
        'Calls [cancel{"id": "Q7", "why": "rain"}]',
        "[The fee is waived]. [**Total:** $897]",
    ]


def test_an_item_opens_at_its_first_fault_or_at_the_one_asked_for(desk, page):
    record = conversation(0)
    record["messages"] += [
        {"role": role, "content": f"Turn {n}."} for n in range(30) for role in ("user", "assistant")
    ]
    desk.replies = {
        0: {
            "outcome": reply("fail", ("wrong", 65, "Turn 29.")),
            "tone": reply("fail", ("wrong", 65, "Turn 29."), ("lapse", 35, "Turn 14.")),
        }
    }
    sixfold.grade([record])
    url = desk.url()
    page.goto(url + "#item=item-0")
    expect(page.locator(".incident h3")).to_have_text(["First fault tone/lapse", "Also tone/wrong"])
    expect(page.locator(".incident").last.locator(".finding")).to_have_count(2)
    expect(page.locator('[data-step="35"] mark')).to_be_in_viewport()

    page.keyboard.press("Escape")
    page.get_by_text("Open item-0, step 65").click()
    expect(page.locator('[data-step="65"] mark').first).to_be_in_viewport()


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
