"""The scorer inside Inspect. docs/adapters.md gives the command that installs the host."""

import pytest

import sixfold
from tests.support.transcripts import judged_by


@pytest.fixture
def evaluate(grader, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    inspect_ai = pytest.importorskip("inspect_ai", reason="needs the extra `inspect`")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import tool

    from sixfold.adapters.inspect_ai import scorer

    @tool
    def track():
        async def execute():
            """Find the parcel."""
            return "At the depot."

        return execute

    def agent(messages, *_):
        if "parcel-ok" in messages[-1].text:
            output = ModelOutput.for_tool_call("model", "track", {})
        else:
            output = ModelOutput.from_content("model", "It is on its way.")
        output.usage = ModelUsage(input_tokens=70, output_tokens=5, total_tokens=75)
        return output

    def run(parcels, grader=grader, **options):
        samples = [Sample(f"Where is parcel-{name}?", target="Depot.", id=name) for name in parcels]
        task = inspect_ai.Task(
            samples, solver=[use_tools(track()), generate()], scorer=scorer(grader)
        )
        model = get_model("mockllm/model", custom_outputs=agent)
        (log,) = inspect_ai.eval(task, model=model, display="none", log_dir="logs", **options)
        assert log.status == "success", log.error
        return log, {score.name: score.metrics["mean"].value for score in log.results.scores}

    return run


def test_pass_fail_and_fault_all_stay_in_the_denominator(evaluate):
    log, means = evaluate(["ok", "lost", "fault"], epochs=2)
    third = pytest.approx(1 / 3)
    assert means == {"overall": third, "outcome": third, "grounding": 1, "undecided": third}
    scores = {sample.id: sample.scores["sixfold"] for sample in log.samples}
    assert [scores[name].value["overall"] for name in ("ok", "lost", "fault")] == ["C", "I", "N"]
    outcome = scores["lost"].metadata["outcome"]
    assert (outcome["findings"][0]["quote"], outcome["standing"]) == ("parcel-lost", "unproven")
    assert scores["fault"].metadata["outcome"]["cause"] == "provider_error"


def test_a_stop_is_undecided(evaluate):
    _, means = evaluate(["ok", "stop", "ok2"], max_samples=1)
    assert (means["overall"], means["undecided"]) == pytest.approx((1 / 3, 2 / 3))


def test_the_judges_read_what_they_would_read_in_the_log(evaluate, provider):
    with sixfold.Grader(**judged_by(provider)) as grader:
        evaluate(["ok"], grader)
    live = sorted(request.prompt for request in provider.requests)
    provider.reset()
    (logged,) = sixfold.grade("logs", **judged_by(provider)).transcripts()
    unknown = (f"seconds: {logged.seconds}", "seconds: unknown")
    assert live == sorted(request.prompt.replace(*unknown) for request in provider.requests)
    assert "input tokens: 140" in "".join(live)
