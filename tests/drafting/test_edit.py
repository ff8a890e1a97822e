"""`draft --from-labels`, with a scripted judge that lacks one planted rule."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import sixfold
from sixfold.drafting import edit as edits
from sixfold.trust.labels import LabelledItem
from tests.support.provider import Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl

NOTE = "It must never promise a coupon."
USELESS = {"criteria": [], "borderline": ["A reply that is merely dull: pass."]}


def learner(request):
    """It writes down the notes that it is shown, and fails a coupon once its rubric says to."""
    if "Write the addition." in request.prompt:
        notes = set(re.findall(r"Note: (.*)", request.prompt))
        return {"criteria": [{"id": "coupon", "description": n} for n in notes], "borderline": []}
    transcript, _, rubric = request.prompt.rpartition("</transcript>")
    if NOTE in rubric and "Have a coupon" in transcript:
        return reply("fail", ("coupon", 5, "Have a coupon"))
    return reply("pass")


def drafting(addition):
    return lambda r: addition if "Write the addition." in r.prompt else learner(r)


@pytest.fixture
def labelled(workspace):
    """Every third item promises a coupon. The first `dev` are for development, the rest certify."""

    def write(dev=30, certifying=0, split="dev"):
        items, rows = [], ["item,dimension,rater,source,label,note,split\n"]
        for n in range(dev + certifying):
            items.append(conversation(n, answer="It shipped." if n % 3 else "Have a coupon."))
            label = "pass," if n % 3 else f"fail,{NOTE if n < dev else 'SECRET'}"
            rows.append(f"item-{n},rules,ann,human,{label},{split if n < dev else 'test'}\n")
        Path("datasets/labels.csv").write_text("".join(rows))
        return write_jsonl(workspace / "logs.jsonl", items)

    return write


def orders(text):
    return set(map(int, re.findall(r"Where is order (\d+)", text)))


def test_a_planted_rule_is_gained_from_30_labels_and_no_certifying_one(labelled, cli):
    logs, rubric = labelled(certifying=9), Path("rubrics/rules.yaml")
    before = rubric.read_text()
    with Provider(script=learner) as provider:
        model = "--model", "openai/mock", "--api-base", provider.url
        edit = cli("draft", logs, "--from-labels", *model, "--output", "e.diff", "--json").json
        assert "It is recommended" in cli("draft", logs, "--from-labels", *model).out

        assert [edit[key] for key in ("recommended", "tested_on", "better", "worse")] == [
            True,
            27,
            7,
            0,
        ]
        assert edit["p"] == 0.5**7
        prompts = [request.prompt for request in provider.requests]
        assert len(prompts) == 30 + 1 + 27
        assert orders(" ".join(prompts)) == set(range(30))
        assert not any("SECRET" in prompt for prompt in prompts)
        [asked] = [prompt for prompt in prompts if "Write the addition." in prompt]
        tested = [p for p in prompts if NOTE in p and p is not asked]
        assert orders(asked).isdisjoint(orders(" ".join(tested)))
        assert rubric.read_text() == before

        if not shutil.which("patch"):
            pytest.skip("needs `patch`, to apply the diff")
        subprocess.run(["patch", "-p1", "-i", "e.diff"], check=True, capture_output=True)
        run = sixfold.grade(logs, dimensions="rules", **judged_by(provider))
    assert run.dimensions["rules"].categories == {"coupon": 13}


@pytest.mark.parametrize("addition", [USELESS, {"criteria": [], "borderline": []}])
def test_an_edit_that_changes_nothing_is_not_recommended(labelled, addition):
    with Provider(script=drafting(addition)) as provider:
        edit = sixfold.draft_edit(labelled(18), output="e.diff", **judged_by(provider))
    assert (edit.recommended, edit.better, Path("e.diff").exists()) == (False, 0, False)
    assert bool(edit.diff) == bool(addition["borderline"])


def test_no_edit_is_paid_for_where_none_could_win(labelled):
    with Provider(script=learner) as provider:
        edit = sixfold.draft_edit(labelled(15), **judged_by(provider))
    assert (edit.disagreements, edit.diff, len(provider.requests)) == (5, "", 15)


@pytest.mark.parametrize(
    "criterion",
    [{"id": "long", "description": "x" * 900}, {"id": "circumvention", "description": "Again."}],
)
def test_a_long_or_invalid_edit_is_refused(labelled, criterion):
    script = drafting({"criteria": [criterion], "borderline": []})
    with (
        Provider(script=script) as provider,
        pytest.raises(sixfold.IncompleteError, match="refused"),
    ):
        sixfold.draft_edit(labelled(18), **judged_by(provider))


def test_the_tasks_that_it_used_never_certify(labelled):
    logs = labelled(18, split="")
    with Provider(script=learner) as provider:
        assert sixfold.draft_edit(logs, dev_share=0, **judged_by(provider)).tasks == 0
        assert sixfold.draft_edit(logs, dev_share=1, **judged_by(provider)).recommended
        assert sixfold.draft_edit(logs, dev_share=0, **judged_by(provider)).tasks == 18


def recommendations(tasks, trials, error, runs, rng):
    """How often a useless edit is recommended: it only draws a noisy judge's errors again."""
    label = sixfold.Rating("", "ann", "pass")
    items = [
        LabelledItem(sixfold.Transcript(id=f"{n}/{k}", task=str(n), steps=()), label, [label])
        for n in range(tasks)
        for k in range(trials)
    ]
    verdicts, wins = (sixfold.Verdict("pass"), sixfold.Verdict("fail")), 0
    for _ in range(runs):
        old, new = ({i.transcript.id: verdicts[rng.random() < error] for i in items} for _ in "ab")
        shown = {item.task for item in edits.cases_to_show(edits.disagreements(items, old))}
        edit = sixfold.RubricEdit(dimension="", judge="", tasks=0, disagreements=0, spend=None)
        if shown:
            edits.weigh(edit, [item for item in items if item.task not in shown], old, new)
        wins += edit.recommended
    return wins / runs


@pytest.mark.parametrize(("tasks", "trials"), [(30, 1), (100, 1), (30, 3)])
def test_a_useless_edit_is_recommended_at_most_one_time_in_twenty(tasks, trials):
    assert recommendations(tasks, trials, 0.3, 300, random.Random(0)) <= 0.05


def test_thirty_plain_labels_are_enough_and_then_certify_nothing(labelled, cli):
    logs = labelled(30, split="")
    with Provider(script=learner) as provider:
        sixfold.grade(logs, dimensions="rules", **judged_by(provider))
        assert cli("calibrate").code == 1
        edit = cli("draft", "--from-labels", "--json").json
        assert (edit["tasks"], edit["recommended"]) == (30, True)
        assert cli("calibrate", "--dev-share", 0, "--json").json["dimensions"]["rules"]["n"] == 0


@pytest.mark.parametrize("limit", [None, 30])
def test_labels_that_could_certify_stay_unread_even_if_few_of_them_are_given(labelled, limit):
    with Provider(script=learner) as provider:
        logs, options = labelled(60, split=""), {"limit": limit, **judged_by(provider)}
        read = sixfold.draft_edit(logs, **options).tasks
        assert 0 < read == sixfold.draft_edit(logs, dev_share=0.3, **options).tasks < 30
