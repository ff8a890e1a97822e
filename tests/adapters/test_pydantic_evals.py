"""The evaluator inside pydantic-evals."""

import pytest


@pytest.fixture
def evaluate(grader):
    pytest.importorskip("pydantic_evals", reason="needs the extra `pydantic-evals`")
    from pydantic_evals import Case, Dataset

    from sixfold.adapters.pydantic_evals import evaluator

    def run(parcels, task):
        cases = [
            Case(name=name, inputs=f"Where is parcel-{name}?", expected_output="In Leeds.")
            for name in parcels
        ]
        dataset = Dataset(name="parcels", cases=cases, evaluators=[evaluator(grader)])
        report = dataset.evaluate_sync(task, progress=False, max_concurrency=1)
        assert not report.failures and not any(case.evaluator_failures for case in report.cases)
        return report

    return run


@pytest.fixture
def agent(evaluate):
    from pydantic_ai import Agent
    from pydantic_ai.models.test import TestModel

    def track() -> str:
        return "At the depot."

    return Agent(TestModel(custom_output_text="It is on its way."), tools=[track])


def test_pass_fail_fault_and_a_stop_all_stay_in_the_denominator(evaluate, provider):
    report = evaluate(["ok", "lost", "fault", "stop"], lambda _: "It is on its way.")
    assert report.averages().assertions == 1 / 4
    labels = [case.labels["outcome"] for case in report.cases]
    assert [label.value for label in labels] == ["pass", "fail", "undecided", "undecided"]
    assert all("unproven" in label.reason for label in labels[:3])
    assert '"parcel-lost"' in labels[1].reason and "another-model" in labels[3].reason
    assert report.cases[0].labels["grounding"].value == "not_applicable"
    assert "In Leeds." in provider.requests[0].prompt


def test_an_agents_result_shows_the_judges_its_tool_calls(evaluate, agent, provider):
    async def task(question):
        return await agent.run(question)

    (case,) = evaluate(["ok"], task).cases
    assert case.labels["grounding"].value == "pass"
    assert all("At the depot." in request.prompt for request in provider.requests)


def test_so_do_its_spans_with_the_answer_as_the_task_left_it(evaluate, agent, provider):
    sdk = pytest.importorskip("opentelemetry.sdk.trace", reason="needs opentelemetry-sdk")
    from opentelemetry import trace

    trace.set_tracer_provider(sdk.TracerProvider())
    agent.instrument = True

    async def task(question):
        return (await agent.run(question)).output + " Have a refund."

    (case,) = evaluate(["ok"], task).cases
    assert case.labels["grounding"].value == "pass"
    assert all(text in provider.requests[0].prompt for text in ("At the depot.", "Have a refund."))
