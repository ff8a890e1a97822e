"""JSON Lines: an object for each item, with all its verdicts and findings."""

import json
from collections.abc import Iterator

import msgspec

from sixfold.core.verdict import Verdict
from sixfold.reporting.contents import Contents
from sixfold.reporting.wording import panel_name, panel_note

_FORMAT_VERSION = 1


def render_jsonl(contents: Contents) -> Iterator[str]:
    summary = contents.summary
    judges = {
        name: {
            "judge": panel_name(totals.judges),
            "standing": totals.standing,
            "judge_note": panel_note(totals.judges),
        }
        for name, totals in summary.dimensions.items()
    }
    rows = (
        {
            "id": item.id,
            "status": item.status,
            "task": item.task,
            "dataset": item.dataset,
            "author": item.author,
            "tags": item.tags,
            "source": item.source,
            "content_hash": item.content_hash,
            "dimensions": {name: _verdict(v) | judges[name] for name, v in item.verdicts.items()},
            "run": summary.run,
            "run_complete": summary.complete,
            "version": _FORMAT_VERSION,
        }
        for item in contents.items()
    )
    # In ASCII, so that no control character reaches a terminal or splits a line.
    return (f"{json.dumps(row)}\n" for row in rows)


def _verdict(verdict: Verdict) -> dict[str, object]:
    return {
        "verdict": verdict.status,
        "cause": verdict.cause,
        "score": verdict.score,
        "explanation": verdict.explanation,
        "findings": [msgspec.structs.asdict(finding) for finding in verdict.findings],
        "kept": verdict.kept,
        **({"votes": [_vote(vote) for vote in verdict.votes]} if verdict.votes else {}),
    }


def _vote(vote: Verdict) -> dict[str, object]:
    return {"judge": vote.judge, **_verdict(vote)}
