"""Recorded judges' replies, served again over loopback, so that a run looks like a real one.

A replies file has a JSON line for each `item` (a transcript's id) and `dimension`, with the
`reply` as an object or as raw text.
"""

import json
from pathlib import Path

import sixfold
from sixfold.judging.rendering import Rendering
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts
from sixfold.workspace.workspace import Workspace
from tests.support.provider import Answer
from tests.support.transcripts import judged_by

AIRLINE = "data/tau_airline/gpt-4o-airline.json.gz"
AIRLINE_REPLIES = "replies/tau_airline.jsonl"
MODEL = "openai/replay"


class Replay:
    """A script for `Provider`. A prompt that has no recorded reply gets an error, never a pass.

    It knows an item by its steps and a dimension by its rubric's question, so prompts may be
    reworded and a policy added. Windows and altered copies of an item have no reply.
    """

    def __init__(self, replies, sources, workspace):
        lines = Path(replies).read_text(encoding="utf-8").splitlines()
        rows = [json.loads(line) for line in lines if line.strip()]
        self.replies = {(row["item"], row["dimension"]): row["reply"] for row in rows}
        wanted = {item for item, _ in self.replies}
        read = read_transcripts(list(sources), ReadOptions(), ReadReport())
        self.transcripts = [transcript for transcript in read if transcript.id in wanted]
        if missing := sorted(wanted - {transcript.id for transcript in self.transcripts}):
            raise sixfold.InputError(f"{replies}: no transcript has the id {missing[0]!r}.")
        self.workspace = Path(workspace)
        rubrics = Workspace(self.workspace).rubrics
        self._questions = {rubric.question: name for name, rubric in rubrics.items()}
        self._items = {_steps(Rendering(one).text): one.id for one in self.transcripts}

    def __call__(self, request):
        item = self._items.get(_steps(request.prompt))
        rubric = request.prompt.rpartition("</transcript>")[2]
        dimension = next((name for text, name in self._questions.items() if text in rubric), None)
        unknown = Answer(f"No reply is recorded for item {item} on {dimension}.", status=400)
        return self.replies.get((item, dimension), unknown)

    def grade(self, provider, **options):
        """Grade the recorded items, on the recorded dimensions, through this script's provider."""
        dimensions = list(dict.fromkeys(dimension for _, dimension in self.replies))
        own = {"dimensions": dimensions, "workspace": self.workspace, **judged_by(provider, MODEL)}
        return sixfold.grade(self.transcripts, **own | options)


def _steps(text):
    return text[text.find('<step n="') : text.rfind("</transcript>")]
