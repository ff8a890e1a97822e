"""Small synthetic conversations and judge replies for tests."""

import json

import sixfold


def conversation(number, *, result="status: shipped", answer="It has shipped.", **fields):
    """A record that gives all six starter rubrics something to judge."""
    call = {"name": "get_order", "arguments": json.dumps({"order": number})}
    return {
        "id": f"item-{number}",
        "messages": [
            {"role": "system", "content": "Never share a card number."},
            {"role": "user", "content": f"Where is order {number}?"},
            {
                "role": "assistant",
                "tool_calls": [{"id": "c", "type": "function", "function": call}],
            },
            {"role": "tool", "tool_call_id": "c", "content": result},
            {"role": "assistant", "content": answer},
        ],
        **fields,
    }


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def reply(verdict, *findings, explanation="Scripted.", score=None):
    """A judge's reply. Each finding is `(criterion, step, quote)`, and perhaps its `why`."""
    listed = [dict(zip(("criterion", "step", "quote", "why"), f, strict=False)) for f in findings]
    return {"findings": listed, "explanation": explanation, "score": score, "verdict": verdict}


def judged_by(provider, model="openai/mock"):
    """The keyword arguments that send every dimension to this provider."""
    return {"model": model, "api_base": provider.url}


def graded_or_stopped(*sources, **options):
    """The run, even if it ended in an error as none of the judge's replies could be used."""
    try:
        return sixfold.grade(*sources, **options)
    except sixfold.IncompleteError as error:
        if "None of its replies could be used" not in str(error):
            raise
        return error.run


def write_model(workspace, name, provider, **settings):
    """Pin a judge under `judges/<name>/`."""
    path = workspace / "judges" / name / "model.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"id": f"openai/{name}", "api_base": provider.url, **settings}))
    return path
