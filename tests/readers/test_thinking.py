"""Thinking that a model wrote between tags is never its answer."""

import random
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import sixfold
from sixfold.core.hashing import digest
from sixfold.core.transcript import Step, Transcript

CASES = Path(__file__).parent.parent / "cases"


def answering(text, **step):
    return Transcript(id="a", steps=(Step("user", "Capital?"), Step("assistant", text, **step)))


@pytest.mark.parametrize(
    "text",
    [
        "<think>Oslo?</think>Bergen.",
        "\n <THINK>\nOslo?\n</THINK>\n\nBergen.",
        "<thinking>Oslo?</thinking> Bergen.",
        "<thought>Oslo?</thought>\nBergen.",
        "<think></think><think>Oslo?</think>Bergen.",
        "Oslo?\n</think>\n\nBergen.",
        "Oslo?</think>Bergen.",
        "Bergen.\n<think>Oslo?</think>",
        "Bergen.\n<think>Oslo?",
        "[THINK]Oslo?[/THINK]Bergen.",
        "◁think▷Oslo?◁/think▷Bergen.",
        "<|channel|>analysis<|message|>Oslo?<|channel|>final<|message|>Bergen.",
    ],
)
def test_thinking_is_moved_out_of_the_answer(text):
    transcript = answering(text)
    assert (transcript.answer, transcript.steps[1].thinking) == ("Bergen.", "Oslo?")


def test_a_model_cut_off_while_thinking_gave_no_answer():
    assert answering("<think>It must be Oslo").answer == ""


@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in <think> and </think> tags.",
        "It ends with `</think>`.",
        "Strip the </think> tag.",
        "Like so:\n```\n<think>\nx\n</think>\n```",
        '{"output": "x</think>y"}',
        " <b>Oslo</b> ",
    ],
)
def test_talk_about_the_tags_is_left_alone(text):
    assert answering(text).answer == text


def test_only_the_agents_text_is_touched():
    steps = (Step("user", "<think>a</think>b"), Step("tool", "<think>a</think>b"))
    assert Transcript(id="a", steps=steps).steps == steps


def test_labels_made_before_the_move_still_match():
    rng = random.Random(5)
    pieces = (
        "<think>",
        "</think>",
        "<thinking>",
        "[THINK]",
        "[/THINK]",
        "```",
        "\n",
        " ",
        "x",
        "y",
    )
    for _ in range(2000):
        text, own = "".join(rng.choices(pieces, k=rng.randint(1, 9))), rng.choice(("", "x", "x\n"))
        transcript = answering(text, thinking=own)
        logged = (Step("user", "Capital?"), Step("assistant", text, thinking=own))
        assert transcript.content_hash == digest(digest(logged, (), "", (), (), None), ()), text
        assert msgspec.json.decode(msgspec.json.encode(transcript), type=Transcript) == transcript


def test_an_edited_answer_is_another_transcript():
    before = answering("<think>Oslo?</think>Bergen.")
    after = replace(before, steps=(before.steps[0], replace(before.steps[1], text="Oslo.")))
    assert before.shown_hash != after.shown_hash


def test_the_reported_cases(workspace):
    run = sixfold.grade(CASES / "think-in-answer.jsonl", model="checks")
    verdicts = {item.id: item.verdicts for item in run.items}
    assert verdicts["wrong-number"]["outcome"].status == "fail"
    assert verdicts["wrong-city"]["outcome"].cause == "needs_model"
    assert verdicts["good-json"]["format"].status == "pass"
